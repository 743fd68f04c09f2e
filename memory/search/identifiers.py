"""Rewrites the names that engineers type, so that a text and a query that spell one differently share a word."""

import re

SHORT_HASH = 7

_DOTTED = re.compile(r"(?<![\w.])[A-Za-z](?:\.[A-Za-z])+\b(?!\.\w)")
_SHARP = re.compile(r"\b([A-Za-z])#(?!\w)")
_PLUSES = re.compile(r"\b([A-Za-z])\+\+")
_HASH = re.compile(r"\b(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{8,64}\b", re.IGNORECASE)
_HUMPED = re.compile(r"(?<![^\W_])[^\W_]*?(?:[a-z][0-9]*[A-Z]|[A-Z]{2}[a-z]{2})[^\W_]*")
# "HTTPServer" has two words, and "URLs" one.
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

# Most texts have none of these, and looking for a sign of one is several times quicker than rewriting.
_DOT_SIGN = re.compile(r"\.[A-Za-z]\b")
_HASH_SIGN = re.compile(r"[0-9a-fA-F]{8}")
_HUMP_SIGN = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z]{2})")


def as_words(text: str) -> str:
    """Turn "S.L.A.", "C#" and "C++" into one word each, as the tokenizer drops their punctuation."""
    if _DOT_SIGN.search(text):
        text = _DOTTED.sub(lambda letters: letters[0].replace(".", ""), text)
    if "#" in text:
        text = _SHARP.sub(r"\1sharp", text)
    return _PLUSES.sub(r"\1plusplus ", text) if "++" in text else text


def with_parts(text: str) -> str:
    """Follow each commit hash with its short form, and each camelCase name with its words."""
    if _HASH_SIGN.search(text):
        text = _HASH.sub(lambda commit: f"{commit[0]} {commit[0][:SHORT_HASH]}", text)
    if _HUMP_SIGN.search(text):
        text = _HUMPED.sub(lambda name: f"{name[0]} {_HUMP.sub(' ', name[0])}", text)
    return text
