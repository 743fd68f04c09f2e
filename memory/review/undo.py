"""Taking back a decision that was only just made. The proposal waits for review again."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from ...access.caller import Caller
from ...access.check import viewing
from ...access.spaces import require_open
from ...schema.database import worker_session
from ...schema.errors import Conflict, Forbidden
from ...schema.tables.captures import Capture
from ...schema.tables.knowledge import Entry, EntryVersion, Evidence, Proposal, Supersession
from ..entries.history import remember, revise
from ..entries.quotes import check_quotes
from ..entries.upstream import withdraw
from ..lookup import find
from .states import CONFIRM, OPEN, SOURCE_CHANGED, fold

WINDOW = timedelta(minutes=2)
_CHANGED = "The entry has changed or been built on since. Edit or archive it instead."


def undo_decision(caller: Caller, id: str | UUID) -> None:
    with viewing(caller, "proposal.undo") as viewer:
        reviewer, seen = caller.require_person("undo a decision"), find(viewer, Proposal, id, Proposal.statement != "")
        require_open(seen.audience.space)
        if seen.decided_at is None:
            raise Conflict("This proposal has not been decided.")
        if seen.decided_by != reviewer:
            raise Forbidden("Only whoever decided this can undo it.")
        if seen.decided_at < datetime.now(UTC) - WINDOW:
            raise Conflict("It is too late to undo this.")
        # Only what the reviewer can see may stand in the way, or a refusal would tell of something hidden.
        built_on = (
            exists().where(Supersession.old_id == seen.entry_id)
            | exists().where(Entry.promoted_from == seen.entry_id)
            | exists().where(Proposal.target_id == seen.entry_id, Proposal.op != "supersede", OPEN)
        )
        if _made_an_entry(seen) and viewer.db.scalar(select(built_on)):
            raise Conflict(_CHANGED)
        with worker_session() as db:  # sightings that the reviewer cannot read must move back too
            _undo(db, seen, reviewer)


def _made_an_entry(proposal: Proposal) -> bool:
    return proposal.status == "approved" and proposal.op not in ("update", "archive")


def _undo(db: Session, seen: Proposal, reviewer: str) -> None:
    db.execute(select(Capture.id).where(Capture.id == seen.capture_id).with_for_update(read=True))
    proposal = db.get(Proposal, seen.id, with_for_update=True)
    if proposal is None or (proposal.decided_at, proposal.statement) != (seen.decided_at, seen.statement):
        raise Conflict("This proposal changed meanwhile.")
    if proposal.op == "promote" and db.scalar(select(Entry.status).filter_by(id=proposal.target_id)) != "active":
        raise Conflict(_CHANGED)
    if _made_an_entry(proposal):
        _unmake(db, proposal)
    elif proposal.status == "approved" or {SOURCE_CHANGED, CONFIRM}.intersection(proposal.flags):
        _restore(db, proposal, reviewer)
    if proposal.status == "rejected" and proposal.op not in ("update", "archive"):
        proposal.reason = None
    proposal.status, proposal.entry_id, proposal.decided_by, proposal.decided_at = "pending", None, None, None
    if proposal.reverses_id and (earlier := db.get(Proposal, proposal.reverses_id, with_for_update=True)):
        fold(earlier, proposal)  # the decision may have brought it back


def _unmake(db: Session, proposal: Proposal) -> None:
    entry = db.get(Entry, proposal.entry_id, with_for_update=True) if proposal.entry_id else None
    if entry is None or entry.version != 1:
        raise Conflict(_CHANGED)
    db.execute(update(Evidence).where(Evidence.entry_id == entry.id).values(entry_id=None, proposal_id=proposal.id))
    for supersession in db.scalars(select(Supersession).where(Supersession.new_id == entry.id)):
        db.delete(supersession)
    proposal.entry_id = None
    db.flush()
    withdraw(db, entry)
    db.flush()
    db.delete(entry)


def _restore(db: Session, proposal: Proposal, reviewer: str) -> None:
    entry = db.get_one(Entry, proposal.target_id, with_for_update=True)
    versions = select(EntryVersion).where(EntryVersion.entry_id == entry.id).order_by(EntryVersion.version.desc())
    last, before = db.scalars(versions.limit(2)).all()
    later = select(func.count()).where(EntryVersion.entry_id == entry.id, EntryVersion.at > proposal.decided_at)
    if last.by != reviewer or db.scalar(later):
        raise Conflict(_CHANGED)
    revise(db, entry, "decision undone", reviewer, status=before.status, statement=before.statement)
    if before.statement != last.statement:
        remember(db, entry)
        check_quotes(db, entry, reviewer)
