"""Reads passages as runs of sentences, each with its speaker, and with the replies to a question."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Row, and_, func, select, true
from sqlalchemy.orm import aliased

from ...access.check import Viewer
from ...distill.models.windows import Window
from ...distill.passages import LONGEST
from ...distill.sentences import Sentence, is_question, sentences
from ...schema.tables.captures import Segment
from ...schema.tables.search import Passage

REPLIES = 2  # the passages after a question that are read with it

Place = tuple[UUID, int]
AnyRow = Row[*tuple[Any, ...]]


@dataclass(frozen=True, slots=True)
class Said:
    sentence: Sentence  # of the passage's text
    passage: AnyRow
    segment: AnyRow
    is_context: bool  # it only helps to understand what follows

    @property
    def may_answer(self) -> bool:
        return not (self.is_context or self.sentence.form == "heading" or is_question(self.sentence.text))


@dataclass(slots=True)
class Excerpt:
    """Passages that follow one another in a capture."""

    capture_id: UUID
    title: str
    said: list[Said] = field(default_factory=list)

    @property
    def window(self) -> Window:
        return Window(self.title, [(each.segment.speaker, each.sentence.text) for each in self.said])


def read_excerpts(
    viewer: Viewer, ids: Sequence[UUID], characters: int, conditions: Sequence[ColumnElement[bool]]
) -> list[Excerpt]:
    """Read as many of these passages as fit, first things first. A reply is read only if it meets the conditions."""
    around = _around(viewer, ids, conditions)
    split = {place: sentences(around[place].text) for place in around}
    chosen = _within_budget(ids, around, split, characters)
    shown = {(id, position - back) for id, position in chosen for back in (0, 1)} & around.keys()
    segments = _segments(viewer, [id for place in shown for id in around[place].segment_ids])
    excerpts: list[Excerpt] = []
    for place in sorted(shown):
        passage, is_context = around[place], place not in chosen
        if is_context or (place[0], place[1] - 1) not in shown:
            excerpts.append(Excerpt(passage.capture_id, passage.heading))
        theirs = [segments[id] for id in passage.segment_ids if id in segments]
        for sentence in split[place][-1 if is_context else 0 :] if theirs else ():
            segment = next((each for each in theirs if sentence.text in each.opening), theirs[0])
            excerpts[-1].said.append(Said(sentence, passage, segment, is_context))
    return [excerpt for excerpt in excerpts if excerpt.said]


def _around(viewer: Viewer, ids: Sequence[UUID], conditions: Sequence[ColumnElement[bool]]) -> dict[Place, AnyRow]:
    found = aliased(Passage)
    near = Passage.position.between(found.position - 1, found.position + REPLIES)
    columns = Passage.id, Passage.capture_id, Passage.position, Passage.text, Passage.heading, Passage.segment_ids
    query = select(*columns, Passage.speakers, Passage.at, Passage.url, and_(true(), *conditions).label("is_allowed"))
    query = query.join(found, (found.capture_id == Passage.capture_id) & near).where(found.id == func.any(list(ids)))
    return {(row.capture_id, row.position): row for row in viewer.db.connection().execute(query)}


def _within_budget(
    ids: Sequence[UUID], around: dict[Place, AnyRow], split: dict[Place, list[Sentence]], left: int
) -> set[Place]:
    places = {row.id: place for place, row in around.items()}
    chosen: set[Place] = set()
    for capture_id, position in (places[id] for id in ids if id in places):
        asks = any(is_question(sentence.text) for sentence in split[capture_id, position][-2:])
        for place in ((capture_id, position + step) for step in range(1 + REPLIES * asks)):
            if left > 0 and place not in chosen and split.get(place) and around[place].is_allowed:
                chosen.add(place)
                left -= 100 + sum(len(sentence.text) for sentence in split[place])  # with its title and context
    return chosen


def _segments(viewer: Viewer, ids: list[int]) -> dict[int, AnyRow]:
    opening = func.left(Segment.text, LONGEST).label("opening")
    query = select(Segment.id, Segment.speaker, Segment.at, Segment.start_ms, Segment.url, opening)
    return {row.id: row for row in viewer.db.connection().execute(query.where(Segment.id == func.any(ids)))}
