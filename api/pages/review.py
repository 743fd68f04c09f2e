"""Review."""

from fastapi import Response

from ...memory.review import by_capture, decide
from ...memory.review.queue import Desk, review_desk
from ...memory.review.undo import undo_decision
from ...memory.review.views import get_proposal
from ...memory.spaces.promotion import Promotion, approve_and_share
from ...schema.errors import BadInput
from ...schema.requests import Approval, BulkRequest, QueueFilter, QueueRequest, Rejection, Ticked
from .rendering import plural
from .visits import Visit, Visiting, page_router

router = page_router()


def _decided(visit: Visit, message: str, to: str) -> Response:
    """The review page's script has already moved on, and needs only to hear that it went through."""
    return Response(message, media_type="text/plain") if "x-desk" in visit.request.headers else visit.done(message, to)


def _verdict(visit: Visit) -> dict[str, str | bool | None]:
    """Read what the reviewer says of the related entry that they chose."""
    verdict, entry = visit.fields.get("verdict"), visit.fields.get("entry")
    if "both_hold" in (verdict, entry):
        return {"both_hold": True}
    return {verdict: entry} if verdict in ("supersedes", "same_as") else {}


def _filter(visit: Visit) -> dict[str, str]:
    return {name: value for name, value in visit.fields.items() if name in QueueFilter.model_fields}


@router.get("/review")
def queue(visit: Visiting) -> Response:
    desk = review_desk(visit.caller, visit.read(QueueRequest))
    is_more = "cursor" in visit.fields and "hx-request" in visit.request.headers
    return visit.page("review_more" if is_more else "review", desk=desk, filter=_filter(visit))


@router.post("/review/bulk")
def bulk(visit: Visiting) -> Response:
    request = visit.read(BulkRequest)
    counted = decide.decide_in_bulk(visit.caller, request)
    if not counted.done:
        return visit.page("review_bulk", bulk=counted, action=request.action, filter=_filter(visit))
    return visit.done(f"{plural(counted.count, 'proposal')} {request.action.removesuffix('e')}ed.", "/review")


@router.get("/captures/{id}/review")
def capture(visit: Visiting, id: str) -> Response:
    return visit.page("review_capture", review=by_capture.review_capture(visit.caller, id))


@router.post("/captures/{id}/review")
def decide_ticked(visit: Visiting, id: str) -> Response:
    ids = [value for name, value in visit.fields.items() if name.startswith("tick-")]
    if not ids:
        raise BadInput("Tick at least one proposal.")
    ticked = visit.read(Ticked, proposals=ids)
    count = by_capture.decide_ticked(visit.caller, id, ticked).count
    return visit.done(f"{plural(count, 'proposal')} {ticked.action.removesuffix('e')}ed.", f"/captures/{id}/review")


@router.get("/review/{id}")
def one(visit: Visiting, id: str) -> Response:
    return visit.page(
        "review",
        desk=Desk(proposals=[get_proposal(visit.caller, id)], next_cursor=None, total=1, choices=None),
        filter={},
    )


@router.post("/review/{id}/approve")
def approve(visit: Visiting, id: str) -> Response:
    approval = visit.read(Approval, **_verdict(visit))
    approved = decide.approve(visit.caller, id, approval)
    message = " ".join(filter(None, ["Merged." if approval.same_as else "Approved.", approved.notice]))
    return _decided(visit, message, visit.back if "stay" in visit.fields else f"/entries/{approved.entry_id}")


@router.post("/review/{id}/share")
def share(visit: Visiting, id: str) -> Response:
    shared = approve_and_share(visit.caller, id, visit.read(Promotion))
    message = (
        "Approved and shared." if shared.shared.entry_id else "Approved. Sharing waits for a writer of that space."
    )
    return _decided(visit, message, f"/entries/{shared.entry_id}")


@router.post("/review/{id}/reject")
def reject(visit: Visiting, id: str) -> Response:
    decide.reject(visit.caller, id, visit.read(Rejection))
    return _decided(visit, "Rejected.", visit.back if "stay" in visit.fields else "/review")


@router.post("/review/{id}/undo")
def undo(visit: Visiting, id: str) -> Response:
    undo_decision(visit.caller, id)
    return _decided(visit, "Undone.", "/review")
