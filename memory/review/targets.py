"""The entry that a proposal would change or supersede, as far as the viewer may know of it."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import aliased

from ...access.check import Viewer
from ...schema.tables.knowledge import Entry, Proposal, Supersession
from ..entries.history import REPLACEABLE, current


def targets_of(viewer: Viewer, ids: Sequence[UUID]) -> dict[UUID, Entry]:
    """Find each proposal's target. One whose target is hidden from the viewer, or is gone, is just a new entry."""
    earlier = aliased(Proposal)
    query = select(Proposal.id, Proposal.op, Entry, REPLACEABLE, current()).select_from(Proposal)
    query = query.outerjoin(earlier, earlier.id == Proposal.reverses_id)
    query = query.join(Entry, (Entry.id == Proposal.target_id) | (Entry.id == earlier.entry_id))
    query = query.where(Proposal.id == func.any(list(ids))).order_by(Entry.created_at)
    targets = {}
    for id, op, entry, is_replaceable, is_current in viewer.db.execute(query).all():
        if op in ("update", "archive"):
            target = entry if entry.status in ("active", "suspended") else None
        elif op == "promote":
            target = entry if is_current else None
        else:
            target = entry if is_replaceable else _standing_successor(viewer, entry.id)
        if target:
            targets[id] = target
    return targets


def _standing_successor(viewer: Viewer, id: UUID) -> Entry | None:
    """Find what took an entry's place while the proposal waited."""
    later = select(Supersession.new_id.label("id")).where(Supersession.old_id == id).cte(recursive=True)
    later = later.union(select(Supersession.new_id).join(later, later.c.id == Supersession.old_id))
    standing = select(Entry).where(Entry.id.in_(select(later.c.id)), REPLACEABLE)
    return viewer.db.scalar(standing.order_by(Entry.created_at.desc()).limit(1))
