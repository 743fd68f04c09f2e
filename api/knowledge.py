"""Searching, asking, and entries."""

from typing import Annotated

from fastapi import Query
from fastapi.concurrency import run_in_threadpool

from ..memory.entries import write
from ..memory.entries.read import EntrySummary, EntryView, get_entry
from ..memory.entries.related import Related, find_related
from ..memory.search.ask import Answer, ask
from ..memory.search.search import SearchReply, search
from ..schema.requests import AskRequest, Edit, NewEntry, RelatedRequest, Replacement, Scope, SearchRequest
from .routing import Authenticated, rest_router
from .searching import in_turn

router = rest_router("knowledge")


@router.post("/v1/search")
async def post_search(caller: Authenticated, body: SearchRequest) -> SearchReply:
    """Approved entries and unreviewed passages, best first."""
    return await in_turn(search, caller, body)


@router.post("/v1/ask")
async def post_ask(caller: Authenticated, body: AskRequest) -> Answer:
    """An answer made of approved entries, with numbered citations. Related entries and leads are listed apart."""
    # A language model takes seconds, and must not hold up other people's searches.
    return await (run_in_threadpool if body.compose else in_turn)(ask, caller, body)


@router.post("/v1/entries", status_code=201)
def write_entry(caller: Authenticated, body: NewEntry) -> write.Written:
    """A writer of the space puts a statement on record as their own."""
    return write.write_entry(caller, body)


@router.post("/v1/entries/related")
def related_entries(caller: Authenticated, body: RelatedRequest) -> list[Related]:
    """The nearest standing entries to a statement that is yet to be written."""
    return find_related(caller, body)


@router.post("/v1/entries/{id}/supersede", status_code=204)
def supersede_entry(caller: Authenticated, id: str, body: Replacement) -> None:
    """Says that this entry replaces another."""
    write.supersede_entry(caller, id, body)


@router.get("/v1/entries/{id}")
def read_entry(caller: Authenticated, id: str, scope: Annotated[Scope, Query()]) -> EntryView:
    return get_entry(caller, id, scope)


@router.patch("/v1/entries/{id}")
def edit_entry(caller: Authenticated, id: str, body: Edit) -> EntryView:
    write.edit_entry(caller, id, body)
    return get_entry(caller, id)


@router.post("/v1/entries/{id}/archive", status_code=204)
def archive_entry(caller: Authenticated, id: str) -> None:
    write.archive_entry(caller, id)


@router.get("/v1/withdrawn")
def list_withdrawn(caller: Authenticated) -> list[EntrySummary]:
    """Entries whose evidence was deleted, for their reviewers alone."""
    return write.withdrawn_entries(caller)


@router.post("/v1/withdrawn/{id}/reaffirm", status_code=204)
def reaffirm(caller: Authenticated, id: str, body: Edit | None = None) -> None:
    write.reaffirm(caller, id, body or Edit())


@router.delete("/v1/withdrawn/{id}", status_code=204)
def dismiss(caller: Authenticated, id: str) -> None:
    write.dismiss(caller, id)
