"""The inbox, and what can be settled from it."""

from typing import Literal
from uuid import UUID

from fastapi import Response

from ...access.break_glass import close_glass
from ...memory.captures.quarantine import settle
from ...memory.entries import write
from ...memory.review import gaps
from ...memory.review.inbox import count_inbox, inbox
from ...schema.requests import Edit
from .rendering import render
from .visits import Visiting, page_router

router = page_router()


@router.get("/inbox")
def show(visit: Visiting) -> Response:
    return visit.page("inbox", inbox=inbox(visit.caller))


@router.get("/inbox/counts")
def counts(visit: Visiting) -> Response:
    return render("counts", counts=count_inbox(visit.caller))


@router.post("/quarantine/{id}/{fate}")
def settle_doubt(visit: Visiting, id: str, fate: Literal["released", "discarded"]) -> Response:
    settle(visit.caller, id, fate)
    return visit.done(f"{fate.capitalize()}.")


@router.post("/withdrawn/{id}/reaffirm")
def reaffirm(visit: Visiting, id: str) -> Response:
    write.reaffirm(visit.caller, id, visit.read(Edit))
    return visit.done("It is on record again, as your own statement.")


@router.post("/withdrawn/{id}/dismiss")
def dismiss(visit: Visiting, id: str) -> Response:
    write.dismiss(visit.caller, id)
    return visit.done("Erased.")


@router.post("/gaps")
def post_gap(visit: Visiting) -> Response:
    gaps.post_gap(visit.caller, visit.read(gaps.NewGap))
    return visit.done("Posted. Colleagues will find it in their inbox.", "/inbox")


@router.post("/gaps/{id}/fill")
def fill_gap(visit: Visiting, id: str) -> Response:
    filled = gaps.fill_gap(visit.caller, id, visit.read(gaps.Filling))
    said = {"saved": "Your answer is on record.", "proposed": "Your answer waits for a reviewer."}
    return visit.done(said.get(filled.outcome, f"That answer was {filled.outcome}."))


@router.post("/gaps/{id}/close")
def close_gap(visit: Visiting, id: str) -> Response:
    gaps.close_gap(visit.caller, id)
    return visit.done("Closed.")


@router.post("/break-glass/{id}/close")
def end_opening(visit: Visiting, id: UUID) -> Response:
    close_glass(visit.caller, id)
    return visit.done("The space is closed again.")
