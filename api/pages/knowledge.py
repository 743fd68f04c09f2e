"""Entries, and the captures that they rest on."""

from pathlib import PurePath

from fastapi import Response

from ...connectors.files.content import decode
from ...memory.captures import notes
from ...memory.entries import write
from ...memory.entries.listing import EntryQuery, list_entries
from ...memory.entries.quotes import OWN_STATEMENT
from ...memory.entries.related import find_related
from ...memory.entries.standing import standing
from ...memory.review.on_request import distil_again
from ...memory.spaces.manage import list_spaces
from ...memory.spaces.promotion import Promotion, promote
from ...schema.errors import BadInput
from ...schema.requests import ChangeRequest, Edit, Marks, NewEntry, RelatedRequest, Replacement
from ..inbox import NewNote, add_note
from .visits import Visiting, page_router

router = page_router()


@router.get("/knowledge")
def browse(visit: Visiting) -> Response:
    return visit.page("knowledge", listed=list_entries(visit.caller, visit.read(EntryQuery)))


@router.get("/knowledge/new")
def new(visit: Visiting) -> Response:
    spaces = [space for space in list_spaces(visit.caller) if space.can_read and space.state == "open"]
    return visit.page("new", spaces=sorted(spaces, key=lambda space: space.kind != "company"))


@router.post("/entries")
def write_entry(visit: Visiting) -> Response:
    written = write.write_entry(visit.caller, visit.read(NewEntry))
    return visit.done("It is on record.", f"/entries/{written.entry_id}")


@router.post("/entries/related")
def related(visit: Visiting) -> Response:
    found = find_related(visit.caller, visit.read(RelatedRequest)) if "statement" in visit.fields else []
    return visit.page("new_related", related=found)


@router.post("/entries/{id}/supersede")
def supersede(visit: Visiting, id: str) -> Response:
    write.supersede_entry(visit.caller, id, visit.read(Replacement))
    return visit.done("It replaces that entry now.")


@router.get("/entries/{id}")
def entry(visit: Visiting, id: str) -> Response:
    return visit.page("entry", standing=standing(visit.caller, id))


@router.post("/entries/{id}/edit")
def edit(visit: Visiting, id: str) -> Response:
    edited = visit.read(Edit)
    change = Edit(statement=edited.statement, quote=edited.quote, confirm_on=edited.confirm_on)
    return visit.done(f"Saved. {OWN_STATEMENT}" if write.edit_entry(visit.caller, id, change) else "Saved.")


@router.post("/entries/{id}/archive")
def archive(visit: Visiting, id: str) -> Response:
    write.archive_entry(visit.caller, id)
    return visit.done("Archived.")


@router.post("/entries/{id}/request")
def request_change(visit: Visiting, id: str) -> Response:
    write.request_change(visit.caller, id, visit.read(ChangeRequest))
    return visit.done("Sent to its reviewers. Your inbox shows what becomes of it.")


@router.post("/entries/{id}/marks")
def mark(visit: Visiting, id: str) -> Response:
    write.mark_entry(visit.caller, id, Marks(**{name: name in visit.fields for name in Marks.model_fields}))
    return visit.done("Saved.")


@router.post("/entries/{id}/promote")
def share(visit: Visiting, id: str) -> Response:
    promotion = visit.read(Promotion, approve=False)
    promoted = promote(visit.caller, id, promotion)
    if any(space.path == promotion.space and space.can_write for space in list_spaces(visit.caller)):
        return visit.done("See who will gain access, then approve it.", f"/review/{promoted.proposal_id}")
    return visit.done("Proposed. It waits for a writer of that space.")


@router.post("/notes")
def post_note(visit: Visiting) -> Response:
    if ("text" in visit.fields) == bool(visit.upload):
        raise BadInput("Paste some text or choose a file, but not both.")
    name, text = (PurePath(visit.upload[0]).stem, decode(visit.upload[1])) if visit.upload else (None, None)
    note = visit.read(NewNote, title=visit.fields.get("title", name), text=visit.fields.get("text", text))
    return visit.done("Added. What it proposes will show in Review.", f"/captures/{add_note(visit.caller, note)}")


@router.get("/captures/{id}")
def capture(visit: Visiting, id: str) -> Response:
    return visit.page("capture", opened=notes.open_capture(visit.caller, id))


@router.post("/captures/{id}/distill")
def distil(visit: Visiting, id: str) -> Response:
    distil_again(visit.caller, id)
    return visit.done("Queued. What it proposes will show in Review.")


@router.post("/captures/{id}/remove")
def remove_note(visit: Visiting, id: str) -> Response:
    notes.remove_note(visit.caller, id)
    return visit.done("Removed.", "/knowledge")
