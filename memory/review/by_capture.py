"""Reviewing one meeting or document: its proposals in order, to tick and decide together."""

from typing import Any
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Select, func, select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...schema.errors import Conflict
from ...schema.requests import Ticked
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Evidence, Proposal
from ..captures.read import access_capture
from .decide import decide_together, plain_among
from .reviewers import Lane, my_lanes, require_reviewer
from .views import ProposalDetail, proposal_details, proposal_views


class CaptureProposal(ProposalDetail):
    parked: bool
    tickable: bool  # what is flagged, or would replace something, is decided by itself


class CaptureReview(BaseModel):
    capture_id: UUID
    title: str
    reviewable: bool
    proposals: list[CaptureProposal]


class Decided(BaseModel):
    count: int
    entry_ids: list[UUID]


def review_capture(caller: Caller, id: str | UUID) -> CaptureReview:
    with viewing(caller, "proposal.list") as viewer:
        capture = access_capture(viewer, id)
        caller.require_person("review")
        statuses = _in_order(viewer, capture)
        reviewable = bool(my_lanes(viewer, {Lane(capture.audience_id, capture.container_name)}))
        plain = plain_among(viewer, _undecided(capture)) if reviewable else set()
        viewer.audited["served"] = [each.hex for each in statuses]
        proposals = [
            CaptureProposal(**dict(each), parked=statuses[each.id] == "parked", tickable=each.id in plain)
            for each in proposal_details(viewer, proposal_views(viewer, list(statuses)))
        ]
        return CaptureReview(capture_id=capture.id, title=capture.title, reviewable=reviewable, proposals=proposals)


def decide_ticked(caller: Caller, id: str | UUID, ticked: Ticked) -> Decided:
    with viewing(caller, f"proposal.{ticked.action}_in_bulk") as viewer:
        capture = access_capture(viewer, id)
        require_reviewer(viewer, capture.audience_id, capture.container_name)
        ids = set(ticked.proposals)
        if not ids <= plain_among(viewer, _undecided(capture)):
            raise Conflict(
                "Nothing was decided. One of these no longer waits in this capture, or must be decided by itself."
            )
        decided = decide_together(viewer, sorted(ids), ticked.action, ticked.reason)
        return Decided(count=len(decided), entry_ids=[each.entry_id for each in decided if each.entry_id])


def _undecided(capture: Capture) -> Select[Any]:
    theirs = Proposal.capture_id == capture.id, Proposal.audience_id == capture.audience_id
    return select(Proposal.id).where(*theirs, Proposal.status.in_(["pending", "parked"]))


def _in_order(viewer: Viewer, capture: Capture) -> dict[UUID, str]:
    """Give each undecided proposal's status, in the order of their first quotes."""
    quoted = _undecided(capture).add_columns(Proposal.status).join(Evidence).join(Segment).where(~Evidence.corroborates)
    rows = viewer.db.execute(quoted.order_by(Segment.position, func.strpos(Segment.text, Evidence.quote), Proposal.id))
    return {id: status for id, status in rows}
