"""Judges which lines of a capture are worth putting on record. `training/worth.py` fits the model."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, get_args

from ...schema.drafts import EntryKind, Material
from ..lines import Line
from .encoder import Logits, probability
from .windows import Window, score_sentences

NAME = "worth"
KINDS: tuple[EntryKind, ...] = get_args(EntryKind)
HEADING_CHARACTERS = 100


class Worth(NamedTuple):
    fact: float  # the chance that the line states a lasting fact. The others take it that it does
    major: float
    alone: float  # it is clear as it stands
    follows: float  # it needs the line before it
    kind: EntryKind


def judge_lines(material: Material, lines: Sequence[Line]) -> list[Worth]:
    """Judge each line, reading it among its neighbours."""
    scored = score_sentences(NAME, list(sections(material, lines))) if lines else []
    return [_worth(row) for rows in scored for row in rows]


def sections(material: Material, lines: Sequence[Line]) -> Iterator[tuple[str, Window]]:
    """Lay out the lines under each heading, after a word on what kind of text they are."""
    genre = {"transcript": "call", "message": "chat"}.get(material.kind, "document")
    genre = genre if material.finished is None else "closed ticket" if material.finished else "open ticket"
    title = "" if genre in ("chat", "call") else material.title  # a channel's name and a date would only mislead
    for headings, theirs in groupby(lines, key=lambda line: line.headings):
        under = " > ".join(heading for heading in headings if heading != material.title)[-HEADING_CHARACTERS:]
        said = [(line.speaker, f"- {line.text}" if line.form == "item" else line.text) for line in theirs]
        yield f"{genre}: {under}", Window(title, said)


def _worth(logits: Logits) -> Worth:
    fact, major, alone, follows = map(probability, logits[:4])
    return Worth(fact, major, alone, follows, KINDS[int(logits[4:].argmax())])
