"""Another ticket key or version is another thing, however alike the words around it."""

import re

from .ticket_keys import keys_in

_NUMBER = re.compile(r"\d+")
_VERSION = re.compile(r"(?<![\d.$€£])\d+(?:\.\d+)+")


def is_about_another(question: str, text: str) -> bool:
    """Tell whether the text lacks a ticket key that the question names, or names only other versions."""
    keys, versions, theirs = keys_in(question), _VERSION.findall(question), _VERSION.findall(text)
    if keys and not any(_names(text, key) for key in keys):
        return True
    return bool(versions and theirs) and not any(_is_within(one, other) for one in versions for other in theirs)


def _names(text: str, key: str) -> bool:
    """People also write "OPS 7", or the number alone."""
    number = _NUMBER.findall(key)[-1]
    namesakes = {other for other in keys_in(text) if _NUMBER.findall(other)[-1] == number}
    if namesakes:
        return any(other.endswith(key) or key.endswith(other) for other in namesakes)
    spelt = re.search(rf"{re.escape(key.removesuffix(number)[:-1])}\W?{number}\b", text, re.IGNORECASE)
    return bool(spelt) or (len(number) > 2 and number in _NUMBER.findall(text))


def _is_within(one: str, other: str) -> bool:
    """4.1 takes in 4.1.2."""
    return all(ours == theirs for ours, theirs in zip(one.split("."), other.split("."), strict=False))
