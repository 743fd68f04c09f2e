"""Browsing entries, newest first."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import func, select, tuple_

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...schema.errors import BadInput
from ...schema.requests import Limit, Name, Scope
from ...schema.tables.access import Audience, Space
from ...schema.tables.knowledge import Entry
from ..search.filters import Choices, Filter, choices, entry_conditions
from .endings import NOT_ENDED
from .history import current, superseded
from .read import EntrySummary


class EntryQuery(Filter):
    status: Literal["current", "superseded", "ended", "archived"] = "current"
    limit: Limit = 50
    cursor: Name | None = None


class EntryRow(EntrySummary):
    space: str


class EntryList(BaseModel):
    entries: list[EntryRow]
    next_cursor: str | None
    choices: Choices


def list_entries(caller: Caller, query: EntryQuery) -> EntryList:
    with viewing(caller, "entry.list", Scope(space=query.space)) as viewer:
        caller.require_person("browse entries")
        status = {
            "current": current(),
            "superseded": (Entry.status == "active") & superseded(),
            "ended": (Entry.status == "active") & ~NOT_ENDED & ~superseded(),
            "archived": Entry.status == "archived",
        }[query.status]
        page = select(Entry.id).where(status, *entry_conditions(query))
        if query.cursor:
            page = page.where(tuple_(Entry.created_at, Entry.id) < _parse(query.cursor))
        ids = viewer.db.scalars(page.order_by(Entry.created_at.desc(), Entry.id.desc()).limit(query.limit + 1)).all()
        rows = entry_rows(viewer, ids[: query.limit])
        viewer.audited["served"] = [row.id.hex for row in rows]
        cursor = f"{rows[-1].created_at.isoformat()}_{rows[-1].id}" if rows and len(ids) > query.limit else None
        return EntryList(entries=rows, next_cursor=cursor, choices=choices(viewer))


def entry_rows(viewer: Viewer, ids: Sequence[UUID]) -> list[EntryRow]:
    """In the order given."""
    columns = [getattr(Entry, name) for name in EntrySummary.model_fields]
    rows = select(*columns, Space.path.label("space")).join_from(Entry, Audience).join(Space)
    found = {row["id"]: row for row in viewer.db.execute(rows.where(Entry.id == func.any(list(ids)))).mappings()}
    return [EntryRow(**found[id]) for id in ids if id in found]


def _parse(cursor: str) -> tuple[datetime, UUID]:
    try:
        moment, id = cursor.split("_")
        return datetime.fromisoformat(moment), UUID(id)
    except ValueError:
        raise BadInput("cursor: give the `next_cursor` of the page before") from None
