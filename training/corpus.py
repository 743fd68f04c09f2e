"""The labelled text. Labels are in `labels/`, and the text itself is read from clones of its repositories."""

import importlib
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from onrecord.connectors.files.reader import read_file
from onrecord.distill.sentences import sentences
from onrecord.schema.drafts import Material, Turn
from onrecord.schema.records import Capture
from onrecord.schema.settings import settings

LABELS = Path(__file__).parent / "labels"
# At least one of each genre.
HELD_OUT = {"arachne-framework", "eslint", "loomio", "publiccodenet", "richsalz", "rust-lang", "w3c", "wasmcloud"}


class Span(NamedTuple):
    turn: int
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.turn == other.turn and self.start < other.end and other.start < self.end


class Contrasts(NamedTuple):
    """Texts that a model made up around a real fact."""

    answers: list[str]  # a statement for each unanswered question
    replaces: str
    repeats: str
    beside: str  # a new fact, true beside it
    chatter: str  # on its subject, with no lasting fact
    wrong: str  # the statement, wrong in one respect


@dataclass(frozen=True, eq=False)
class Fact:
    spans: list[Span]  # the sentence that states it, then those that support it
    major: bool
    kind: str
    alone: bool  # the first sentence is clear as it stands
    statement: str
    answered: list[str]  # questions that the statement answers
    unanswered: list[str]  # questions on its subject that nothing in the excerpt answers
    contrasts: Contrasts | None


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A stretch of one capture that was read in full, so a sentence with no fact is not worth proposing."""

    repository: str
    commit: str
    licence: str
    genre: str
    format: str
    path: str
    capture: int
    first: Span
    last: Span
    organisation: str
    facts: list[Fact]

    @property
    def is_held_out(self) -> bool:
        return self.organisation in HELD_OUT

    @cached_property
    def material(self) -> Material:
        return material_of(_captures(self.repository, self.commit, self.path, self.format)[self.capture])

    @cached_property
    def lines(self) -> list[Span]:
        """Its sentences, as the product splits them."""
        turns = range(self.first.turn, self.last.turn + 1)
        spans = (Span(n, each.start, each.end) for n in turns for each in sentences(self.material.turns[n].text))
        return [span for span in spans if self.first[:2] <= span[:2] <= self.last[:2]]

    def text(self, span: Span) -> str:
        return self.material.turns[span.turn].text[span.start : span.end]


def material_of(capture: Capture) -> Material:
    turns = tuple(Turn(text=each.text, speaker=each.speaker, at=each.at) for each in capture.segments)
    about = {name: getattr(capture, name) for name in ("title", "kind", "occurred_at", "finished")}
    return Material(turns=turns, **about)


def excerpts(*, held_out: bool) -> list[Excerpt]:
    """Read the excerpts to train on, or those of the organisations that are kept apart for measuring."""
    return [each for each in _all_excerpts() if each.is_held_out == held_out]


def _all_excerpts() -> Iterator[Excerpt]:
    for file in sorted(LABELS.glob("*.jsonl")):
        for row in map(json.loads, file.read_text().splitlines()):
            facts = [_fact(**fact) for fact in row["facts"]]
            yield Excerpt(**row | {"facts": facts, "first": Span(*row["first"]), "last": Span(*row["last"])})


def _fact(spans: list[list[int]], contrasts: dict[str, Any] | None = None, **labels: Any) -> Fact:
    return Fact([Span(*span) for span in spans], contrasts=Contrasts(**contrasts) if contrasts else None, **labels)


@cache
def _captures(repository: str, commit: str, path: str, format: str) -> list[Capture]:
    clone = settings().cache / "training" / repository
    if not clone.exists():
        address = f"https://github.com/{repository}"
        subprocess.run(["git", "clone", "--bare", "--filter=blob:none", address, clone], check=True)
    data = subprocess.check_output(["git", "--git-dir", clone, "show", f"{commit}:{path}"])
    if format != "file":
        return list(importlib.import_module(f"training.formats.{format}").captures(data.decode(errors="replace"), path))
    with TemporaryDirectory() as folder:
        (file := Path(folder) / Path(path).name).write_bytes(data)
        return [record for record in read_file(file) if isinstance(record, Capture)]
