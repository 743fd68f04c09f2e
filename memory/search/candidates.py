"""Gathers the visible passages that a question's words or meaning point at."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, func, text

from ...access.check import Viewer
from ...distill.embeddings import as_text, embed
from ...schema.bulk import as_array
from ...schema.errors import Unavailable
from ...schema.tables.search import Passage
from .indexes import indexes
from .new_entries import embed_new_entries
from .periods import period_in
from .spelling import Spelling, check_spelling

DEPTH = 100
WIDE = 1000

# The subqueries spare the planner from weighing each number, so one plan serves every request.
_SCORED = text(
    """
    WITH scored AS MATERIALIZED (
        SELECT number, -(embedding <#> (SELECT CAST(:vector AS halfvec))) AS similarity FROM vectors
        WHERE number = ANY((SELECT CAST(:shortlist AS bigint[]) || CAST(:worded AS bigint[]))::bigint[])
    )
    SELECT number, capture_id::text, position, speakers, at, spoken, heading, similarity
    FROM passages LEFT JOIN scored USING (number)
    WHERE number = ANY(
        array(SELECT number FROM scored ORDER BY similarity DESC LIMIT (SELECT CAST(:depth AS int)))
        || CAST(:worded AS bigint[])
    )
    ORDER BY number
    """
)

_beside = ThreadPoolExecutor(32)


class Question:
    """It is embedded in another thread, while the access check and the keyword search run."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.model = indexes().model
        self._embedding = _beside.submit(embed, [text], self.model)
        self.period = period_in(text, datetime.now(UTC))
        self._checked: tuple[Viewer, Spelling] | None = None

    def spelling(self, viewer: Viewer) -> Spelling:
        """Check its words against what the viewer can be served, once for a request."""
        if self._checked is None or self._checked[0] is not viewer:
            self._checked = viewer, check_spelling(viewer, self.text)
        return self._checked[1]

    @cached_property
    def embedding(self) -> NDArray[np.float32] | None:
        """None when the model cannot be loaded."""
        try:
            return self._embedding.result()[0]
        except Unavailable:
            return None

    @cached_property
    def vector(self) -> str | None:
        """As pgvector reads it."""
        return None if self.embedding is None else as_text(self.embedding)


class Candidate(NamedTuple):
    number: int
    capture_id: str | None
    position: int
    speakers: list[str]
    similarity: float | None  # None until the passage is embedded
    keywords: float
    at: datetime | None = None
    spoken: bool = False
    heading: str = ""


def prepare(question: str) -> Question:
    """Does what needs no caller, before a transaction is opened."""
    prepared = Question(question)
    indexes().catch_up()
    return prepared if prepared.model == indexes().model else Question(question)


def candidates(
    viewer: Viewer,
    question: Question,
    audiences: list[int],
    *,
    entries: bool,
    depth: int = DEPTH,
    allowed: Select[Any] | None = None,
) -> list[Candidate]:
    """Gather the best `depth` by keyword and by meaning. `allowed` selects the numbers that a filter lets through."""
    if entries:
        embed_new_entries(audiences)
    hints = {"period": question.period, "corrections": question.spelling(viewer).corrections}
    by_words = partial(indexes().keywords.best, question.text, audiences, entries=entries, **hints)
    by_meaning = partial(near, question, audiences, entries=entries)
    if allowed is None:
        scores, shortlist = by_words(most=depth), by_meaning(depth=depth)
    else:
        # The indexes know nothing of a filter. A broad one leaves enough of a longer list.
        scores, shortlist = by_words(most=WIDE), by_meaning(depth=WIDE)
        kept = kept_by(viewer, allowed, [*scores, *shortlist])
        worded, nearby = [number for number in scores if number in kept], list(kept.intersection(shortlist))
        if (len(worded) < depth and len(scores) >= WIDE) or (len(nearby) < 2 * depth and len(shortlist) >= WIDE):
            # A narrow one is listed for them, so that a rare match is not crowded out.
            among = viewer.db.scalars(allowed).all()
            scores, shortlist = by_words(most=depth, among=among), by_meaning(depth=depth, among=among)
        else:
            scores, shortlist = {number: scores[number] for number in worded[:depth]}, nearby
    if not scores and not shortlist:
        return []
    values = {"shortlist": as_array(shortlist), "worded": as_array(scores), "vector": question.vector, "depth": depth}
    rows = viewer.db.connection().execute(_SCORED, values).all()
    return [
        Candidate(number, capture_id, position, speakers, similarity, scores.get(number, 0.0), at, spoken, heading)
        for number, capture_id, position, speakers, at, spoken, heading, similarity in rows
    ]


def kept_by(viewer: Viewer, allowed: Select[Any], numbers: list[int]) -> set[int]:
    """Return those of the passage numbers that a filter lets through."""
    return set(viewer.db.scalars(allowed.where(Passage.number == func.any(numbers))))


def near(
    question: Question, audiences: list[int], *, entries: bool, depth: int, among: Sequence[int] | None = None
) -> list[int]:
    sketches = indexes().entry_sketches if entries else indexes().passage_sketches
    if not audiences or sketches.is_empty or question.embedding is None:  # last, so as not to wait for it in vain
        return []
    return sketches.shortlist(question.embedding, audiences, depth, among)
