"""Cuts a capture into pages for an agent: from its start, around a passage, or on from a cursor."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import StringConstraints
from sqlalchemy import func, select

from ...access.check import Viewer
from ...distill.passages import LONGEST, cut
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.search import Passage
from ..served import size_of
from .read import SegmentView

# A place between two parts, and the way to read from it.
Cursor = Annotated[str, StringConstraints(pattern=r"^(next|previous):[0-9]{1,9}$")]


@dataclass(frozen=True, slots=True)
class Page:
    segments: list[SegmentView]
    previous_cursor: str | None
    next_cursor: str | None
    left_out: int


def read_page(viewer: Viewer, capture: Capture, passage: Passage | None, cursor: str | None, room: int) -> Page:
    """Fill `room` tokens. Whatever the room, a page holds the whole passage or, without one, at least one part."""
    parts, marked = _parts(viewer, capture, passage)
    way, _, place = (cursor or "").partition(":")
    if cursor:
        start = end = min(int(place), len(parts))
    else:
        start, end = marked.start, marked.stop
    room -= sum(map(size_of, parts[start:end]))
    onward, back = way != "previous", way != "next"
    while onward or back:  # by turns, so that a passage ends up in the middle
        if onward := onward and end < len(parts) and (start == end or size_of(parts[end]) <= room):
            room, end = room - size_of(parts[end]), end + 1
        if back := back and start > 0 and (start == end or size_of(parts[start - 1]) <= room):
            room, start = room - size_of(parts[start - 1]), start - 1
    return Page(
        parts[start:end],
        previous_cursor=f"previous:{start}" if start else None,
        next_cursor=f"next:{end}" if end < len(parts) else None,
        left_out=len(parts) - (end - start),
    )


def _parts(viewer: Viewer, capture: Capture, passage: Passage | None) -> tuple[list[SegmentView], range]:
    """Return the segments, with long ones cut as passages are, and which of these parts are the passage."""
    segments = select(Segment).where(Segment.capture_id == capture.id, Segment.state != "deleted")
    parts: list[SegmentView] = []
    marked = range(0)
    for segment in viewer.db.scalars(segments.order_by(Segment.position)):
        if passage and segment.id == passage.segment_ids[0]:
            first = len(parts) + _parts_before(viewer, passage)
            marked = range(first, first + len(passage.segment_ids))
        whole = SegmentView.model_validate(segment)
        texts = [piece.text for piece in cut("message", [whole.text])] if len(whole.text) > LONGEST else [whole.text]
        for index, text in enumerate(texts):
            changes = {"text": text, "continued": index > 0, "in_passage": len(parts) in marked}
            parts.append(whole.model_copy(update=changes))
    return parts, marked


def _parts_before(viewer: Viewer, passage: Passage) -> int:
    """Count the parts of the passage's first segment that belong to earlier passages."""
    earlier = Passage.capture_id == passage.capture_id, Passage.position < passage.position
    sharing = Passage.segment_ids.contains(passage.segment_ids[:1])
    return viewer.db.scalars(select(func.count()).where(*earlier, sharing)).one()
