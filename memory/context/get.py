"""Reads whatever an id from a search or an answer names: an entry, a capture or a passage."""

from contextlib import suppress

from pydantic import Field
from sqlalchemy import select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...schema.errors import NotFound
from ...schema.requests import Name, Scope
from ...schema.tables.captures import Capture
from ...schema.tables.search import Passage
from ..captures.paging import Cursor, read_page
from ..captures.read import CaptureView, access_capture, receipts_of, without_parts
from ..entries.read import EntryView, access_entry, entry_view
from ..lookup import as_id
from ..served import Served, shaped, size_of

PAGE_TOKENS = 2000  # without a `token_budget`
CURSOR_TOKENS = 20  # what the two cursors and `omitted` take


class GetRequest(Scope):
    id: Name = Field(description="Of an entry, a passage or a capture.")
    cursor: Cursor | None = Field(default=None, description="The last reply's `next_cursor` or `previous_cursor`.")


class Got(Served):
    entry: EntryView | None = None
    capture: CaptureView | None = None
    previous_cursor: str | None = Field(default=None, description="Reads the turns before these.")
    next_cursor: str | None = Field(default=None, description="Reads the turns after these.")


def get_any(caller: Caller, request: GetRequest) -> Got:
    """Read the entry with this id, or a page of the capture that has it or holds the passage that has it."""
    with viewing(caller, "get", request) as viewer:
        with suppress(NotFound):
            return shaped(viewer, Got(entry=entry_view(viewer, access_entry(viewer, request.id))))
        passage = viewer.db.scalar(select(Passage).where(Passage.id == as_id(request.id)))
        with suppress(NotFound):
            capture = access_capture(viewer, (passage and passage.capture_id) or request.id)
            if capture.audience_id not in viewer.without_leads:
                return shaped(viewer, _page_of(viewer, capture, passage, request))
        raise NotFound("Nothing has this id. Use one from a search or an answer, with the same `place`.")


def _page_of(viewer: Viewer, capture: Capture, passage: Passage | None, request: GetRequest) -> Got:
    budget, view = request.token_budget or PAGE_TOKENS, without_parts(capture)
    view.receipts = receipts_of(viewer, [capture.id])[capture.id]
    got, dropped = Got(capture=view, place=viewer.place), 0
    for extra in view.receipts, view.metadata, view.participants, view.tags:
        if request.token_budget and size_of(got) > budget // 2:  # the turns matter more
            dropped += len(extra)
            extra.clear()
    room = budget - CURSOR_TOKENS - size_of(got) if request.token_budget else budget
    page = read_page(viewer, capture, passage, request.cursor, room)
    view.segments, got.previous_cursor, got.next_cursor = page.segments, page.previous_cursor, page.next_cursor
    if request.token_budget:
        got.omitted = page.left_out + dropped or None
    return got
