"""A stored capture as the distillers read it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ...schema.drafts import Material, Turn
from ...schema.records import CaptureKind
from ...schema.tables.captures import Capture, Segment


@dataclass(frozen=True, slots=True)
class Reading:
    """A capture as a distiller saw it: its turns, and the segment behind each."""

    capture_id: UUID
    space: str
    material: Material
    segment_ids: list[int]


def read_for_distilling(db: Session, capture: Capture) -> Reading:
    return reading_of(capture, stored_segments(db, [capture.id])[capture.id])


def reading_of(capture: Capture, segments: Sequence[Segment]) -> Reading:
    turns = (Turn(text=s.text, speaker=s.speaker, at=s.at, fresh=not s.distilled) for s in segments)
    material = Material(
        title=capture.title,
        kind=cast(CaptureKind, capture.kind),
        turns=tuple(turns),
        occurred_at=capture.occurred_at,
        finished=capture.finished,
    )
    return Reading(capture.id, capture.audience.space.path, material, [segment.id for segment in segments])


def stored_segments(db: Session, capture_ids: Sequence[UUID]) -> dict[UUID, list[Segment]]:
    stored = select(Segment).where(Segment.capture_id == func.any(list(capture_ids)), Segment.state == "stored")
    segments: dict[UUID, list[Segment]] = defaultdict(list)
    for segment in db.scalars(stored.order_by(Segment.position)):
        segments[segment.capture_id].append(segment)
    return segments
