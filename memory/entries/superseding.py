"""A person says that one entry replaces another. It holds for those who can read both."""

from uuid import UUID

from sqlalchemy import exists, func, select

from ...access.check import Viewer
from ...access.rights import clients_of
from ...schema.database import worker_session
from ...schema.errors import BadInput, Conflict, Forbidden, NotFound
from ...schema.tables.access import Audience
from ...schema.tables.knowledge import Entry, Supersession
from ..lookup import as_id
from ..review.neighbours import comparable_audiences
from ..review.reviewers import may_review
from .history import REPLACEABLE


def access_standing(viewer: Viewer, id: str | UUID) -> Entry:
    """Fetch and lock the entry that a person says is replaced or repeated."""
    named = select(Entry).where(Entry.id == as_id(id), Entry.status != "withdrawn")
    entry = viewer.db.scalar(named.with_for_update().execution_options(populate_existing=True))
    if entry is None:
        raise NotFound("No such entry.")
    if not viewer.db.scalar(select(Entry.id).where(Entry.id == entry.id, REPLACEABLE)):
        raise Conflict("That entry no longer stands: it was superseded or archived, or has ended.")
    return entry


def supersede(viewer: Viewer, old: Entry, new: Entry) -> None:
    if old.id == new.id:
        raise BadInput("An entry cannot replace itself.")
    if refusal := _refusal(viewer, old, new.audience):
        raise Forbidden(refusal)
    for id in old.id, *_still_standing_before(viewer, old, new.audience):
        viewer.db.add(Supersession(old_id=id, new_id=new.id, audience_id=new.audience_id))
    viewer.audited["supersedes"] = str(old.id)


def supersede_as_its_original(viewer: Viewer, promoted: Entry) -> None:
    """Make what a promotion's original superseded, and what was promoted from that, give way for the wider readers."""
    with worker_session() as db:  # whoever approves a promotion may be unable to read its original
        ids = list(db.scalars(select(Supersession.old_id).where(Supersession.new_id == promoted.promoted_from)))
    theirs = (Entry.id == func.any(ids)) | (Entry.promoted_from == func.any(ids))
    for old in viewer.db.scalars(select(Entry).where(theirs, Entry.status.in_(["active", "suspended"]))).all():
        is_promoted_elsewhere = old.id not in ids and old.audience_id != promoted.audience_id
        if not is_promoted_elsewhere and not _refusal(viewer, old, promoted.audience):
            supersede(viewer, old, promoted)


def is_as_wide(viewer: Viewer, entry: Entry, audience: Audience) -> bool:
    return entry.audience_id in comparable_audiences(viewer.db, audience)


def _still_standing_before(viewer: Viewer, old: Entry, audience: Audience) -> list[UUID]:
    """List the entries that the old one replaced only for its own readers, and that this audience is still served."""
    earlier = select(Supersession.old_id.label("id")).where(Supersession.new_id == old.id).cte(recursive=True)
    earlier = earlier.union(select(Supersession.old_id).join(earlier, earlier.c.id == Supersession.new_id))
    wide = func.any(comparable_audiences(viewer.db, audience))
    is_gone = exists().where(Supersession.old_id == Entry.id, Supersession.audience_id == wide)
    served = select(Entry.id).where(Entry.id.in_(select(earlier.c.id)), Entry.audience_id == wide, ~is_gone)
    return list(viewer.db.scalars(served))


def _refusal(viewer: Viewer, old: Entry, audience: Audience) -> str | None:
    """Say why an entry for this audience may not replace the old one."""
    if is_as_wide(viewer, old, audience):  # it then gives way only for the readers that this person decides for
        return None
    clients = clients_of(viewer.db, audience)
    if clients and clients_of(viewer.db, old.audience) - clients:
        return "Nothing passes from one client to another."
    if not may_review(viewer, [old.audience_id]):
        return "That entry has other readers, and only its own reviewers can retire it."
    return None
