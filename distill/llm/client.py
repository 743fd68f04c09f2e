"""Asks the configured language models for JSON."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ...schema.errors import Unavailable
from ...schema.settings import LanguageModel, settings
from .capacity import capacity_of, count_tokens
from .providers import Messages, TooLong, chat_ollama, chat_openai

Value = TypeVar("Value", bound=BaseModel)
Result = TypeVar("Result")

TEMPLATE_TOKENS = 16  # what a chat template puts around a message

_THOUGHT = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCED = re.compile(r"\A[^{]*?```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Prompt(Generic[Value]):
    """What stays the same from one request to the next, so that a server's prompt cache can serve it."""

    instructions: str
    schema: type[Value]
    examples: Sequence[tuple[str, Value]] = ()
    answer_tokens: int | None = None  # unset: a quarter of the context
    with_chances: bool = False

    def messages(self, text: str) -> Messages:
        schema = json.dumps(strict_schema(self.schema), separators=(",", ":"))
        said = [("system", f"{self.instructions}\nAnswer with JSON in this schema: {schema}")]
        for example, answer in self.examples:
            said += [("user", example), ("assistant", json.dumps(answer.model_dump()))]
        return [{"role": role, "content": content} for role, content in [*said, ("user", text)]]


@dataclass(frozen=True, slots=True)
class Reply(Generic[Value]):
    value: Value
    model: str
    tokens: int
    chances: tuple[dict[str, float], ...] = ()


def ask_json(system: str, user: str, schema: type[Value], *, local_only: bool) -> Reply[Value]:
    """Give the answer of the first allowed model that gives a valid one."""
    return first_answer(lambda model: ask_model(model, Prompt(system, schema), user), local_only=local_only)


def allowed_models(*, local_only: bool) -> list[LanguageModel]:
    return [model for model in settings().llms if not local_only or model.is_local]


def first_answer(attempt: Callable[[LanguageModel], Result], *, local_only: bool) -> Result:
    """Try the allowed models in order. Raises `Unavailable`, with every cause, if none answers."""
    causes = []
    for model in allowed_models(local_only=local_only):
        try:
            return attempt(model)
        except Unavailable as error:
            causes.append(f"{model.model}: {error}")
    if not causes:
        raise Unavailable(f"No {'local ' if local_only else ''}language model is configured.")
    raise Unavailable(f"No language model answered ({'; '.join(causes)}).")


def ask_model(model: LanguageModel, prompt: Prompt[Value], text: str) -> Reply[Value]:
    """Ask one model about a text. Raises `TooLong` rather than let a prompt or an answer be cut."""
    context = capacity_of(model).context_tokens
    # Ollama drops the front of an overlong prompt, instructions included, and still answers 200.
    if count_tokens(text) > room(model, prompt):
        raise TooLong(f"the prompt does not fit its {context} context tokens")
    messages, schema = prompt.messages(text), strict_schema(prompt.schema)
    if model.provider == "ollama":
        most = _answer_tokens(model, prompt)
        done = chat_ollama(model, messages, schema, context=context, most=most, chances=prompt.with_chances)
    else:
        done = chat_openai(model, messages, schema, most=prompt.answer_tokens)
    if done.stop == "length":
        raise TooLong("its answer was cut off; raise context_tokens")
    answer = _THOUGHT.sub("", done.text)
    try:
        value = prompt.schema.model_validate_json(fenced[1] if (fenced := _FENCED.match(answer)) else answer)
    except ValidationError:
        raise Unavailable("its answer is not the JSON that was asked for") from None
    return Reply(value, model.model, done.tokens, done.chances)


def room(model: LanguageModel, prompt: Prompt[Value]) -> int:
    """Count the tokens left for the text, beside the prompt and the answer."""
    fixed = sum(count_tokens(message["content"]) + TEMPLATE_TOKENS for message in prompt.messages(""))
    return capacity_of(model).context_tokens - _answer_tokens(model, prompt) - fixed


def strict_schema(schema: type[BaseModel]) -> dict[str, Any]:
    """Give the JSON Schema as OpenAI's strict mode wants it: every field required, and no other allowed."""
    whole = schema.model_json_schema()
    for each in (whole, *whole.get("$defs", {}).values()):
        each.update(required=list(each["properties"]), additionalProperties=False)
        for described in (each, *each["properties"].values()):
            described.pop("title", None)
            described.pop("default", None)
    return whole


def _answer_tokens(model: LanguageModel, prompt: Prompt[Value]) -> int:
    return prompt.answer_tokens or capacity_of(model).context_tokens // 4
