"""Numbers the quotes behind an answer's entries."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field

from ..entries.evidence import EvidenceView
from .search import Found
from .words import terms

MOST_QUOTES = 3
FURTHER_WORDS = 2  # of the statement, which a further quote must add


class Citation(BaseModel):
    number: int
    entry_id: UUID
    quote: str | None = None  # None for an entry that a person wrote, or whose evidence is closed to the asker
    external_id: str | None = None
    url: str | None = None
    title: str | None = None
    speaker: str | None = None
    at: datetime = Field(description="When it was said, or else when it was put on record.")
    origin: str | None  # reviewed, written, promoted, or agent


def cite(entries: list[Found]) -> list[Citation]:
    """Give each entry at least one citation, numbered in order."""
    citations: list[Citation] = []
    for entry in entries:
        for quote in _supporting(entry) or [None]:
            source = quote.model_dump(include={"quote", "external_id", "url", "title", "speaker"}) if quote else {}
            at = (quote and quote.at) or entry.hit.at or entry.recorded_at
            assert at is not None
            number = len(citations) + 1
            citations.append(Citation(number=number, entry_id=entry.hit.id, origin=entry.hit.origin, at=at, **source))
    return citations


def _supporting(entry: Found) -> list[EvidenceView]:
    """Keep the quote that carries most of the statement, and others only for what they add."""
    lacking, chosen = set(terms(entry.hit.text)), []
    words = [set(terms(quote.quote)) for quote in entry.evidence]
    while words and len(chosen) < MOST_QUOTES:
        best = max(range(len(words)), key=lambda index: len(lacking & words[index]))
        if chosen and len(lacking & words[best]) < FURTHER_WORDS:
            break
        chosen.append(best)
        lacking -= words[best]
    return [entry.evidence[index] for index in sorted(chosen)]
