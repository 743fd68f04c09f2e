"""Many entries at once, as far as a viewer may read them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Integer, Text, cast, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY

from ...access.check import Viewer
from ...schema.tables.access import Audience, Space
from ...schema.tables.knowledge import Entry, Supersession
from ..entries.evidence import EvidenceView, evidence_of
from ..entries.history import READABLE
from ..entries.read import EntrySummary, shown_status


@dataclass(slots=True)
class Gathered:
    """Its links name only entries that were gathered with it."""

    entry: EntrySummary
    space: str
    status: str  # active, superseded, ended or archived
    evidence: list[EvidenceView]
    promoted_from: UUID | None
    supersedes: list[UUID] = field(default_factory=list)
    superseded_by: list[UUID] = field(default_factory=list)


def narrow(viewer: Viewer, audiences: Collection[int]) -> None:
    """For the rest of the transaction, the viewer sees only those of its audiences that are among these."""
    viewer.audiences = sorted(set(viewer.audiences).intersection(audiences))
    ids = cast(cast(literal(viewer.audiences), ARRAY(Integer)), Text)
    viewer.db.execute(select(func.set_config("onrecord.audiences", ids, True)))


def gather(viewer: Viewer, *conditions: ColumnElement[bool]) -> dict[UUID, Gathered]:
    columns: list[Any] = [getattr(Entry, name) for name in (*EntrySummary.model_fields, "status", "promoted_from")]
    query = select(*columns, Space.path).join_from(Entry, Audience).join(Space).where(READABLE, *conditions)
    rows = viewer.db.connection().execute(query.order_by(Entry.created_at, Entry.id)).mappings().all()
    evidence = evidence_of(viewer, entries=[row["id"] for row in rows])
    found = {
        row["id"]: Gathered(EntrySummary(**row), row["path"], row["status"], evidence[row["id"]], row["promoted_from"])
        for row in rows
    }
    for each in found.values():
        each.promoted_from = each.promoted_from if each.promoted_from in found else None
    superseded = set()
    for old_id, new_id in viewer.db.execute(select(Supersession.old_id, Supersession.new_id).order_by(Supersession.id)):
        old, new = found.get(old_id), found.get(new_id) if new_id else None
        superseded.add(old_id)
        if old and new:
            old.superseded_by.append(new.entry.id)
            new.supersedes.append(old_id)
    for id, each in found.items():
        each.status = shown_status(each.status, each.entry.last_day, is_superseded=id in superseded)
    viewer.audited["entries"] = len(found)
    return found
