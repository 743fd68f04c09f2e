"""What goes into a distiller, and what comes out."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from .records import CaptureKind

EntryKind = Literal["decision", "rationale", "how-it-works", "fact", "open-question", "process", "risk", "policy"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """A stored segment. Withheld ones are left out."""

    text: str
    speaker: str = ""
    at: datetime | None = None
    fresh: bool = True  # not distilled before: the others are only context


@dataclass(frozen=True, slots=True, kw_only=True)
class Material:
    title: str
    kind: CaptureKind
    turns: tuple[Turn, ...]
    occurred_at: datetime | None = None
    finished: bool | None = None  # None unless it is an issue


@dataclass(frozen=True, slots=True, kw_only=True)
class Quote:
    turn: int  # index into `Material.turns`
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    kind: EntryKind
    statement: str
    quotes: tuple[Quote, ...]
    confidence: float  # 0 to 1
    topic: str = ""
    entities: tuple[str, ...] = ()
    who: str = ""
    when: datetime | None = None
    doubt: str | None = None  # why its capture may not bear it out, in words that hold no captured text


@dataclass(frozen=True, slots=True, kw_only=True)
class Distilled:
    drafts: tuple[Draft, ...]  # validated, best first
    distiller: str  # "built-in", or the model's name
    invalid: int = 0  # drafts that the validator turned down
    tokens: int = 0
    seconds: float = 0.0
