"""The steps of `llm setup`: get the model, test it, and write it into the config."""

import os
import time
from datetime import UTC, datetime
from typing import Any

import tomlkit

from ..distill.llm import small, strong
from ..distill.llm.capacity import capacity_of
from ..distill.llm.client import ask_model
from ..schema.drafts import Material, Turn
from ..schema.errors import Unavailable
from ..schema.home import make_home, write_privately
from ..schema.settings import LanguageModel, settings
from .ollama_setup import RECOMMENDED, find_or_install, pull_if_missing
from .terminal import say

SAMPLE = "We decided to release every Tuesday, because support is fully staffed then."


def set_up(given: dict[str, Any], yes: bool) -> None:
    """Set up the model that these keys of `[[llms]]` describe. The config changes only if it passes the test."""
    settings()  # a config that cannot be read is reported before anything is downloaded
    given = {"model": RECOMMENDED} | given
    if given["provider"] == "ollama" and "url" not in given:
        given |= find_or_install(yes)
    config, entry = _config_with(given)
    model = LanguageModel.model_validate(entry)
    try:
        if model.provider == "ollama":
            pull_if_missing(model, yes)
        _test(model)
    except Unavailable as error:
        raise Unavailable(f"{model.model} at {model.url} failed: {error}. The config is unchanged.") from None
    path = make_home() / "config.toml"
    write_privately(path, config)
    settings.cache_clear()
    say(f"Saved in {path}, which only you can read. Restart `onrecord serve` if it runs.")
    if os.environ.get("ONRECORD_LLMS"):
        say("ONRECORD_LLMS is set, and overrides that file. Unset it to use this model.", fg="yellow")
    if not model.is_local:
        say(f"Screened text will be sent to {model.url}, except from personal and client spaces.", fg="yellow")
    say("It distils what arrives from now on. For what is stored already: `onrecord source redistill KEY`.")


def _test(model: LanguageModel) -> None:
    """Have the model distil one made-up sentence, with the prompt that it will really get."""
    capacity, started = capacity_of(model), time.monotonic()
    way = "a strong model: it reads whole captures" if capacity.is_strong else "a small model: it reads excerpts"
    say(f"Testing {model.model} as {way}, within {capacity.context_tokens:,} tokens.")
    if capacity.is_strong:
        turns = (Turn(text=SAMPLE, speaker="Ana"),)
        sample = Material(title="Planning", kind="message", turns=turns, occurred_at=datetime.now(UTC))
        said = " ".join(draft.statement for draft in strong.propose(sample, model, budget=1).drafts)
    else:
        said = ask_model(model, small.PROMPT, small.excerpt("chat", "Planning", "", f"Ana: {SAMPLE}", "")).value.fact
    if "tuesday" not in said.lower():
        raise Unavailable("it answered, but missed the decision in the test; choose another with --model")
    say(f"In {time.monotonic() - started:.0f} s it wrote: {said}")


def _config_with(given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Give the config's text with this model first, and the model's entry, which keeps any keys that it had."""
    path = settings().home / "config.toml"
    config = tomlkit.parse(path.read_text() if path.exists() else "")
    listed = list(config.get("llms", []))
    same = [each for each in listed if _identity(each.unwrap()) == _identity(given)]
    entry = same[0] if same else tomlkit.item({})
    entry.update(given)
    config["llms"] = [entry, *(each for each in listed if each not in same)]
    return tomlkit.dumps(config), entry.unwrap()


def _identity(entry: dict[str, Any]) -> tuple[str, str, str]:
    model = LanguageModel.model_validate(entry)
    return model.provider, model.url.rstrip("/"), model.model
