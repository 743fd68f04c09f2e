"""Every change to an entry goes through here, and leaves a version."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Date, DateTime, cast, exists, func, literal, select, update
from sqlalchemy.orm import Session, aliased

from ...distill.embeddings import embed
from ...schema.tables.knowledge import Entry, EntryVersion, Proposal, Supersession
from ..review.judging import statement_mark
from ..review.states import CONFIRM, OPEN
from ..search.passages import add_entry_passages, rebuild_entry_passage
from .endings import NOT_ENDED, ending_of, ending_once_reworded

WRITTEN = "as written"


def add_entry(db: Session, entry: Entry, change: str) -> Entry:
    add_entries(db, [entry], change)
    return entry


def add_entries(db: Session, entries: Sequence[Entry], change: str) -> None:
    for entry in entries:
        entry.last_day = ending_of(entry)
    db.add_all(entries)
    db.flush()
    db.add_all(_version(entry, change, entry.author_id) for entry in entries)
    add_entry_passages(db, entries)


def remember(db: Session, entry: Entry, vector: NDArray[np.float32] | None = None) -> None:
    """Duplicate checks look among proposals, so an entry that was written or reworded gets an approved one."""
    same = Proposal.entry_id == entry.id, Proposal.op == "create", Proposal.proposed_by == WRITTEN
    proposal = db.scalar(select(Proposal).where(*same)) or Proposal(entry_id=entry.id, proposed_by=WRITTEN)
    proposal.audience_id, proposal.kind, proposal.statement = entry.audience_id, entry.kind, entry.statement
    proposal.status, proposal.fingerprint = "approved", statement_mark(entry.statement)
    proposal.embedding = embed([entry.statement])[0] if vector is None else vector
    db.add(proposal)


def revise(
    db: Session, entry: Entry, change: str, by: str | None, *, status: str | None = None, statement: str | None = None
) -> None:
    if statement and statement != entry.statement:
        entry.external_ok = False  # a lead cleared the old wording, not this one
        entry.last_day = ending_once_reworded(entry, statement)
        # These only repeat the wording, and approving one must not bring the old one back.
        repeating = Proposal.target_id == entry.id, (Proposal.op == "archive") | Proposal.flags.contains([CONFIRM])
        db.execute(update(Proposal).where(*repeating, OPEN).values(statement=statement))
    entry.status, entry.statement = status or entry.status, statement or entry.statement
    entry.version += 1
    db.flush()
    db.add(_version(entry, change, by))
    rebuild_entry_passage(db, entry)


def _version(entry: Entry, change: str, by: str | None) -> EntryVersion:
    version = EntryVersion(entry_id=entry.id, version=entry.version, change=change, by=by)
    version.status, version.statement, version.last_day = entry.status, entry.statement, entry.last_day
    return version


READABLE = Entry.status.in_(["active", "archived"])  # the others wait for a reviewer, and nobody else sees them


def superseded(as_of: datetime | None = None) -> ColumnElement[bool]:
    """Row-level security hides a supersession from those who cannot read the successor."""
    return exists().where(Supersession.old_id == Entry.id, *([Supersession.at <= as_of] if as_of else []))


def current(as_of: datetime | None = None) -> ColumnElement[bool]:
    """The entries that stand now, or stood then and have not lost their evidence since."""
    if as_of is None:
        return (Entry.status == "active") & NOT_ENDED & ~superseded()
    had_not_ended = func.coalesce(as_it_was("last_day", as_of) >= cast(literal(as_of, DateTime(True)), Date), True)
    return READABLE & (as_it_was("status", as_of) == "active") & had_not_ended & ~superseded(as_of)


# A suspended entry may come back, and must then stay behind what replaced it meanwhile.
REPLACEABLE = Entry.status.in_(["active", "suspended"]) & NOT_ENDED & ~superseded()


def as_it_was(column: str, as_of: datetime) -> ColumnElement[Any]:
    version = aliased(EntryVersion)
    then = select(getattr(version, column)).where(version.entry_id == Entry.id, version.at <= as_of)
    return then.order_by(version.version.desc()).limit(1).correlate(Entry).scalar_subquery()
