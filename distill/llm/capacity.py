"""Works out how strong a model is and how much it can read, where the settings do not say."""

import re
from functools import cache
from typing import NamedTuple

from ...schema.errors import Unavailable
from ...schema.settings import LanguageModel
from .providers import ollama_client

STRONG_PARAMETERS = 20e9
SMALL_CONTEXT = 8_192
OLLAMA_CONTEXT = 32_768  # more costs much memory
HOSTED_CONTEXT = 128_000

_BILLIONS = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z\d])", re.IGNORECASE)
_PIECE = re.compile(r"[A-Za-z]{1,4}|\S|\s{2,4}")


class Capacity(NamedTuple):
    is_strong: bool
    context_tokens: int


@cache
def capacity_of(model: LanguageModel) -> Capacity:
    """Go by the settings, then by what Ollama says, then by a size in the name. A model of unknown size is strong."""
    is_ollama = model.provider == "ollama" and not model.is_ollama_cloud
    facts = _ollama_facts(model) if is_ollama and not (model.strength and model.context_tokens) else {}
    named = _BILLIONS.search(model.model)
    parameters = facts.get("parameter_count") or (float(named[1]) * 1e9 if named else STRONG_PARAMETERS)
    is_strong = model.strength == "strong" if model.strength else parameters >= STRONG_PARAMETERS
    # Only Ollama can be told the context size, and other local servers may cut a long prompt without a word.
    usual = OLLAMA_CONTEXT if is_ollama else SMALL_CONTEXT if model.is_local else HOSTED_CONTEXT
    context = min(usual if is_strong else SMALL_CONTEXT, facts.get("context_length") or usual)
    return Capacity(is_strong, model.context_tokens or context)


def count_tokens(text: str) -> int:
    """Estimate on the high side: four letters, one digit or one mark to a token, and more outside ASCII."""
    return len(_PIECE.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 2


def _ollama_facts(model: LanguageModel) -> dict[str, int]:
    """Read the model's figures, such as `general.parameter_count`, without their prefixes."""
    import ollama

    with ollama_client(model) as client:
        try:
            facts = client.show(model.model).modelinfo or {}
        except ollama.ResponseError as error:
            if "not found" in str(error.error) and model.model in str(error.error):
                raise Unavailable("Ollama does not have it; `onrecord llm setup` pulls it") from None
            if error.status_code not in (403, 404, 405, 501):  # a gateway may pass on nothing but chats
                raise
            return {}
    return {name.partition(".")[2]: value for name, value in facts.items() if isinstance(value, int)}
