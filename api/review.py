"""The review queue."""

from typing import Annotated
from uuid import UUID

from fastapi import Query

from ..memory.review import by_capture, decide, delegation, queue
from ..memory.review.views import ProposalDetail, get_proposal
from ..schema.requests import Approval, BulkRequest, QueueFilter, QueueRequest, Rejection, Ticked
from .routing import Authenticated, rest_router

router = rest_router("review")


@router.get("/v1/proposals")
def list_proposals(caller: Authenticated, query: Annotated[QueueRequest, Query()]) -> queue.Queue:
    """What waits for this person, most valuable first."""
    return queue.list_proposals(caller, query)


@router.get("/v1/proposals/summary")
def summary(caller: Authenticated, query: Annotated[QueueFilter, Query()]) -> queue.QueueSummary:
    return queue.summary(caller, query)


@router.post("/v1/proposals/bulk")
def bulk(caller: Authenticated, body: BulkRequest) -> decide.Bulk:
    """Counts first. Send the same body again with the count's `confirm` to decide."""
    return decide.decide_in_bulk(caller, body)


@router.get("/v1/proposals/{id}")
def read_proposal(caller: Authenticated, id: str) -> ProposalDetail:
    """With the quote in context, who will be able to read the entry, and the nearest standing entries."""
    return get_proposal(caller, id)


@router.post("/v1/proposals/{id}/approve")
def approve(caller: Authenticated, id: str, body: Approval | None = None) -> decide.Approved:
    return decide.approve(caller, id, body or Approval())


@router.post("/v1/proposals/{id}/reject")
def reject(caller: Authenticated, id: str, body: Rejection) -> dict[str, str]:
    decide.reject(caller, id, body)
    return {"status": "rejected"}


@router.get("/v1/captures/{id}/proposals")
def capture_proposals(caller: Authenticated, id: str) -> by_capture.CaptureReview:
    """One meeting's or document's proposals, in the order in which they were said, with the parked ones."""
    return by_capture.review_capture(caller, id)


@router.post("/v1/captures/{id}/proposals")
def decide_ticked(caller: Authenticated, id: str, body: Ticked) -> by_capture.Decided:
    """Approves or rejects these of its proposals: all of them, or none."""
    return by_capture.decide_ticked(caller, id, body)


@router.get("/v1/delegations")
def list_delegations(caller: Authenticated) -> list[delegation.DelegationView]:
    return delegation.delegations(caller)


@router.post("/v1/delegations", status_code=201)
def delegate(caller: Authenticated, body: delegation.NewDelegation) -> dict[str, UUID]:
    return {"id": delegation.delegate(caller, body)}


@router.delete("/v1/delegations/{id}", status_code=204)
def undelegate(caller: Authenticated, id: str) -> None:
    delegation.undelegate(caller, id)


@router.put("/v1/stand-in", status_code=204)
def name_stand_in(caller: Authenticated, body: delegation.NewStandIn) -> None:
    delegation.name_stand_in(caller, body)
