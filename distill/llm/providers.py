"""Speaks to Ollama and to OpenAI-compatible servers.

Errors are in our own words, since a server's or a parser's may repeat the prompt or the key.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

import httpx

from ...schema.errors import Unavailable
from ...schema.settings import LanguageModel, is_loopback
from . import private_ollama

if TYPE_CHECKING:
    import ollama

Messages = list[dict[str, str]]
Schema = dict[str, Any]

_HINTS = {401: "check api_key", 403: "check api_key", 404: "check url and model", 429: "rate limited"}
_OVERFLOW = re.compile(r"context.(?:length|size|window)|too (?:long|large)|too many tokens", re.IGNORECASE)


class TooLong(Unavailable):
    """The prompt or its answer does not fit. A shorter prompt may."""


class TooSlow(Unavailable):
    """No answer came in time."""


class Completion(NamedTuple):
    text: str
    stop: str | None
    tokens: int
    chances: tuple[dict[str, float], ...] = ()  # for each token, those that the model might have written there


@contextmanager
def ollama_client(model: LanguageModel) -> Iterator["ollama.Client"]:
    """Connect to the model's Ollama, starting it if it is OnRecord's own."""
    import ollama

    if model.managed:
        private_ollama.start(model.url)
    with _own_words(model):
        try:
            with ollama.Client(model.url, **_connection(model)) as client:
                yield client
        except ollama.ResponseError as error:
            raise _refused(error.status_code, error.error) from None


def chat_ollama(
    model: LanguageModel, messages: Messages, schema: Schema, *, context: int, most: int, chances: bool
) -> Completion:
    """Ask Ollama for at most `most` tokens. `context` must not vary, as a change reloads the model."""
    options = {"num_ctx": context, "num_predict": most, "temperature": 0}
    wanted: dict[str, Any] = {"logprobs": True, "top_logprobs": 20} if chances else {}
    with ollama_client(model) as client:
        reply = client.chat(model.model, messages, format=schema, think=False, options=options, **wanted)
    tokens = (reply.prompt_eval_count or 0) + (reply.eval_count or 0)
    tops = ({top.token: math.exp(top.logprob) for top in each.top_logprobs or ()} for each in reply.logprobs or ())
    return Completion(reply.message.content or "", reply.done_reason, tokens, tuple(tops))


def chat_openai(model: LanguageModel, messages: Messages, schema: Schema, *, most: int | None) -> Completion:
    """Ask an OpenAI-compatible server, again without each optional parameter that it refuses by name."""
    base = model.url.rstrip("/")
    url = f"{base}{'' if urlsplit(base).path else '/v1'}/chat/completions"
    shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
    # Reasoning models take no temperature, and some servers no schema. The prompt holds the schema too.
    optional = {"temperature": 0, "response_format": shape} | ({"max_tokens": most} if most else {})
    with _own_words(model), httpx.Client(**_connection(model)) as client:
        while not (
            response := client.post(url, json={"model": model.model, "messages": messages} | optional)
        ).is_success:
            error = _refused(response.status_code, response.text)
            named = next((name for name in optional if name in response.text), None)
            if response.status_code != 400 or named is None or isinstance(error, TooLong):
                raise error
            del optional[named]
        reply = response.json()
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        tokens = int(usage.get("total_tokens") or 0)
        return Completion(str(choice["message"]["content"] or ""), choice.get("finish_reason"), tokens)


@contextmanager
def _own_words(model: LanguageModel) -> Iterator[None]:
    try:
        yield
    except httpx.TimeoutException:
        raise TooSlow(f"no answer in {model.timeout_seconds:g} seconds") from None
    except (httpx.HTTPError, httpx.InvalidURL, ConnectionError):
        raise Unavailable("its server cannot be reached") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unavailable("its server's reply is not what this provider sends; check provider and url") from None


def _connection(model: LanguageModel) -> dict[str, Any]:
    key = model.api_key.get_secret_value() if model.api_key else None
    return {
        "timeout": model.timeout_seconds,
        "headers": {"authorization": f"Bearer {key}"} if key else {},
        # A redirect or a proxy from the environment would carry a local prompt off the machine.
        "follow_redirects": False,
        "trust_env": not (model.local or is_loopback(model.url)),
    }


def _refused(status: int, said: object) -> Unavailable:
    if status == 413 or (status == 400 and _OVERFLOW.search(str(said))):
        return TooLong("the prompt is too long for its server; lower context_tokens")
    return Unavailable(f"HTTP {status}" + (f", {_HINTS[status]}" if status in _HINTS else ""))
