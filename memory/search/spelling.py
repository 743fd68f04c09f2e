"""Finds what a mistyped word may stand for, and tells when a question is nonsense.

A word is known if it is common English or stands in a text that the viewer can be served. The index's own word counts
include hidden text, so they decide nothing here.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from string import ascii_lowercase

from ...access.check import Viewer
from ...distill.embeddings import DEFAULT
from ...schema.settings import settings
from .indexes import indexes
from .words import ALL_WORDS, terms

MOST_TYPOS = 3  # each costs a few milliseconds
MOST_CORRECTIONS = 3  # for one typo

# A shorter word is one slip away from too many others.
_CORRECTABLE = re.compile(r"\b[a-z]{5,30}\b")


@dataclass(frozen=True, slots=True)
class Spelling:
    corrections: list[str]  # stems that are one slip away from an unknown word
    is_nonsense: bool  # no word is known, or has a correction


def check_spelling(viewer: Viewer, question: str) -> Spelling:
    """Look up the question's uncommon words in what the viewer can be served."""
    common, asked = _common_stems(), terms(question)
    in_use = partial(indexes().keywords.in_use, viewer.audiences, viewer.lead_audiences())
    uncommon = [term for term in asked if term not in common]
    unknown = set(uncommon).difference(in_use(uncommon))
    words = dict.fromkeys(_CORRECTABLE.findall(question.lower())) if unknown else ()
    typos = islice((word for word in words if unknown.intersection(ALL_WORDS.analyze(word))), MOST_TYPOS)
    corrections = [stem for typo in typos for stem in _corrections(typo, in_use) if stem not in asked]
    return Spelling(corrections, is_nonsense=len(unknown) == len(asked) and not corrections)


def _corrections(word: str, in_use: Callable[[list[str]], list[str]]) -> list[str]:
    """Return the stems in use of the words that differ by one dropped, added, changed or swapped letter."""
    near = set()
    for head, tail in ((word[:at], word[at:]) for at in range(len(word) + 1)):
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        near |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return in_use(terms(" ".join(sorted(near))))[:MOST_CORRECTIONS]


def _common_stems() -> frozenset[str]:
    """The embedding model's vocabulary serves as a list of common words. It is empty until that is downloaded."""
    try:
        return _stems_in(settings().cache / "models" / f"models--{DEFAULT.repository.replace('/', '--')}")
    except (StopIteration, OSError, ValueError):
        return frozenset()


@cache
def _stems_in(model_folder: Path) -> frozenset[str]:
    vocabulary = json.loads(next(model_folder.glob("snapshots/*/tokenizer.json")).read_bytes())["model"]["vocab"]
    return frozenset(ALL_WORDS.analyze(" ".join(filter(str.isalpha, vocabulary))))
