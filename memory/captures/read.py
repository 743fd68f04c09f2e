"""Reading a capture."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict
from sqlalchemy import func, select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...schema.requests import Scope
from ...schema.tables.captures import Capture, Receipt, Segment
from ..lookup import find
from ..served import Served
from .details import metadata_in
from .tickets import Ticket, ticket_of


class SegmentView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    speaker: str
    text: str
    at: datetime | None
    url: str | None
    instruction: bool
    in_passage: bool = False  # part of the passage that was asked for
    continued: bool = False  # a further part of the segment before it


class ReceiptView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    action: str
    category: str
    policy_version: str
    at: datetime


class CaptureView(Served):
    id: UUID
    external_id: str
    title: str
    url: str | None
    kind: str
    space: str
    occurred_at: datetime | None
    participants: list[str]
    tags: list[str]
    metadata: dict[str, Any]
    ticket: Ticket | None
    segments: list[SegmentView]
    receipts: list[ReceiptView]


def access_capture(viewer: Viewer, id: str | UUID) -> Capture:
    return find(viewer, Capture, id, Capture.state == "stored")


def get_capture(caller: Caller, id: str | UUID, scope: Scope | None = None) -> CaptureView:
    with viewing(caller, "capture.read", scope) as viewer:
        closed = viewer.without_leads if caller.is_agent or viewer.scope.is_outside_reply else []
        capture = find(viewer, Capture, id, Capture.state == "stored", Capture.audience_id.not_in(closed))
        return capture_view(viewer, capture)


def capture_view(viewer: Viewer, capture: Capture) -> CaptureView:
    return capture_views(viewer, [capture])[0]


def capture_views(viewer: Viewer, captures: Sequence[Capture]) -> list[CaptureView]:
    views = {capture.id: without_parts(capture) for capture in captures}
    segments = select(Segment).where(Segment.capture_id == func.any(list(views)), Segment.state != "deleted")
    for segment in viewer.db.scalars(segments.order_by(Segment.position)):
        views[segment.capture_id].segments.append(SegmentView.model_validate(segment))
    for id, receipts in receipts_of(viewer, list(views)).items():
        views[id].receipts = receipts
    return list(views.values())


def receipts_of(viewer: Viewer, capture_ids: list[UUID]) -> dict[UUID, list[ReceiptView]]:
    """List what the screen did to each capture, oldest first."""
    found: dict[UUID, list[ReceiptView]] = {id: [] for id in capture_ids}
    for receipt in viewer.db.scalars(
        select(Receipt).where(Receipt.capture_id == func.any(capture_ids)).order_by(Receipt.at)
    ):
        found[receipt.capture_id].append(ReceiptView.model_validate(receipt))
    return found


def without_parts(capture: Capture) -> CaptureView:
    """Describe a capture, leaving its segments and receipts empty."""
    return CaptureView(
        id=capture.id,
        external_id=capture.external_id,
        title=capture.title,
        url=capture.url,
        kind=capture.kind,
        space=capture.audience.space.path,
        occurred_at=capture.occurred_at,
        participants=capture.participants,
        tags=capture.tags,
        metadata=metadata_in(capture.details),
        ticket=ticket_of(capture.title, capture.finished, capture.details),
        segments=[],
        receipts=[],
    )
