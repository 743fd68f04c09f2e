"""Posting and reading captures, and what the screen holds back."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Query
from pydantic import BaseModel

from ..connectors.webhook import CaptureBody
from ..memory.captures import quarantine
from ..memory.captures.posted import Posted, post_capture, post_deletion
from ..memory.captures.read import CaptureView, get_capture
from ..memory.captures.store import Status
from ..memory.review import on_request
from ..memory.sources.registry import authenticate_webhook, refuse_webhook
from ..schema.requests import Scope
from ..schema.tables.sources import Source
from .routing import Authenticated, Bearer, rest_router

router = rest_router("captures")


class Stored(BaseModel):
    id: UUID | None
    status: Status


def webhook(token: Bearer) -> Source:
    return authenticate_webhook(token)


Webhook = Annotated[Source, Depends(webhook)]


def _post(source: Source, body: CaptureBody) -> Posted:
    if body.source_key != source.key:
        refuse_webhook(source)
    if body.deleted:
        return post_deletion(source, body.external_id)
    return post_capture(source, body.to_capture(), body.audience, body.attendee_emails())


@router.post("/v1/captures")
def post(source: Webhook, body: CaptureBody) -> Stored:
    """Screens and stores a capture, with an ingest token. The same `externalId` replaces it."""
    outcome = _post(source, body).outcome
    return Stored(id=outcome.id, status=outcome.status)


@router.post("/api/_agent-native/brain/ingest")
def post_as_brain(source: Webhook, body: CaptureBody) -> dict[str, Any]:
    """The same, at the path and with the reply of the Agent-Native Brain template."""
    posted = _post(source, body)
    id, status = posted.outcome.id, posted.outcome.status
    reply: dict[str, Any] = {"ok": True, "sourceId": source.key, "id": id, "status": status}
    if status == "withheld":
        return reply | {"capture": None, "sensitivityReceipt": {"disposition": status, "categories": posted.categories}}
    distillation = {"status": "queued" if status == "stored" else "skipped"}
    return reply | {"capture": id and {"id": id, "status": status}, "distillation": distillation}


@router.get("/v1/captures/{id}")
def read(caller: Authenticated, id: str, scope: Annotated[Scope, Query()]) -> CaptureView:
    return get_capture(caller, id, scope)


@router.post("/v1/captures/{id}/distill", status_code=202)
def distil_again(caller: Authenticated, id: str) -> dict[str, str]:
    """Asks for the capture to be distilled, or distilled again."""
    on_request.distil_again(caller, id)
    return {"status": "queued"}


@router.post("/v1/distillation/claim")
def claim(caller: Authenticated, body: on_request.Claim | None = None) -> on_request.Claimed:
    """For an agent that acts as the distiller: a capture's numbered turns."""
    return on_request.claim_capture(caller, body or on_request.Claim())


@router.post("/v1/distillation/drafts")
def submit(caller: Authenticated, body: on_request.Submission) -> on_request.Submitted:
    return on_request.submit_drafts(caller, body)


@router.post("/v1/leads/{id}/propose")
def put_on_record(caller: Authenticated, id: str, body: on_request.LeadRequest | None = None) -> on_request.Filed:
    """Drafts a cited proposal from a passage."""
    return on_request.put_on_record(caller, id, body or on_request.LeadRequest())


@router.get("/v1/quarantine")
def list_quarantine(caller: Authenticated) -> list[quarantine.Doubt]:
    return quarantine.list_quarantine(caller)


@router.post("/v1/quarantine/{id}/release", status_code=204)
def release(caller: Authenticated, id: str) -> None:
    quarantine.settle(caller, id, "released")


@router.post("/v1/quarantine/{id}/discard", status_code=204)
def discard(caller: Authenticated, id: str) -> None:
    quarantine.settle(caller, id, "discarded")
