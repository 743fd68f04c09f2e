"""The key, state and assignee of a capture that is a Jira or GitHub issue."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import bindparam, func, select

from ...access.check import Viewer
from ...schema.tables.captures import Capture

_ISSUES = select(Capture.id, Capture.title, Capture.finished, Capture.details).where(
    Capture.id == func.any(bindparam("ids")), Capture.finished.is_not(None)
)


class Ticket(BaseModel):
    """As its source last reported it."""

    key: str  # OPS-7, or acme/app#12
    state: str
    assignee: str | None = Field(default=None, description="Absent if there is none, or the source did not say.")


def ticket_of(title: str, finished: bool | None, details: dict[str, Any]) -> Ticket | None:
    """Describe a capture as a ticket. Only an issue has `finished`, and its title starts with its key."""
    key, has_key, _ = title.partition(": ")
    if finished is None or not has_key:
        return None
    # Earlier releases stored no state, only whether the issue was finished.
    state = details.get("state") or ("closed" if finished else "open")
    return Ticket(key=key, state=state, assignee=details.get("assignee"))


def tickets_of(viewer: Viewer, capture_ids: Iterable[UUID]) -> dict[UUID, Ticket | None]:
    """Look up the tickets among these captures."""
    ids = list(capture_ids)
    rows = viewer.db.connection().execute(_ISSUES, {"ids": ids}) if ids else ()
    return {id: ticket_of(title, finished, details) for id, title, finished, details in rows}
