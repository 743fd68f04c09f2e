"""Recognises ticket keys in a question, and in the title of a capture."""

import re

_KEY = r"[a-z][a-z0-9_]*-[0-9]+|(?:[\w.-]+/)?[\w.-]+#[0-9]+"
_IN_TITLE = re.compile(rf"({_KEY}): ", re.IGNORECASE)
_IN_QUESTION = re.compile(rf"(?<![\w-])(?:{_KEY})\b", re.IGNORECASE)
# A number alone can be a rank, as in "our #1 priority".
_NUMBER = re.compile(r"(?:^|\b(?:issue|ticket|bug|pr|request|of|owns) )(#[0-9]+)\b", re.IGNORECASE)


def keys_in(question: str) -> set[str]:
    """Return the ticket keys that a question names, in lower case."""
    return {key.lower() for key in _IN_QUESTION.findall(question) + _NUMBER.findall(question)}


def keys_of(title: str) -> set[str]:
    """Return each way to name the ticket with this title, or none if the title starts with no key."""
    return spellings(start[1]) if (start := _IN_TITLE.match(title)) else set()


def spellings(key: str) -> set[str]:
    """Return each way to write a key, in lower case: "ops-7", or "acme/app#12", "app#12" and "#12"."""
    key = key.lower()
    return {key, key.rpartition("/")[2], key[key.index("#") :]} if "#" in key else {key}
