"""The states and flags of proposals, and the moves between them that need no person."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from ...schema.database import worker_session
from ...schema.tables.knowledge import Entry, Proposal

INSTRUCTION = "instruction"
SOURCE_CHANGED = "source-changed"
CONFIRM = "confirm"
UNSUPPORTED = "unsupported"
OLDER = "older-than-entry"  # never stored, as it tells of an entry that not every reader may see

NEW_OPS = ("create", "supersede")
IS_NEW = Proposal.op.in_(NEW_OPS)
OPEN = Proposal.status.in_(["pending", "parked", "folded"])

PARK_AFTER = timedelta(days=30)


def ask_reviewer(db: Session, entry: Entry, flag: str) -> None:
    """Approving keeps the entry, with any edit. Rejecting archives it."""
    asked = select(Proposal).where(Proposal.target_id == entry.id, Proposal.flags.overlap([SOURCE_CHANGED, CONFIRM]))
    proposal = db.scalar(asked.where(OPEN)) or Proposal(op="update", target_id=entry.id, proposed_by="onrecord")
    proposal.audience_id, proposal.kind, proposal.statement = entry.audience_id, entry.kind, entry.statement
    proposal.topic, proposal.status, proposal.flags = entry.topic, "pending", [flag]
    db.add(proposal)


def fold(earlier: Proposal, reversal: Proposal) -> None:
    """Put a proposal behind its reversal. That takes it out of sight, so narrower or flagged text may never do it."""
    if earlier.status in ("pending", "parked") and earlier.audience_id == reversal.audience_id and not reversal.flags:
        earlier.status, earlier.folded_into = "folded", reversal.id


def unfold(db: Session, reversal_ids: Collection[UUID]) -> None:
    """What was folded into a reversal that fell through needs a decision of its own again."""
    folded = update(Proposal).where(Proposal.folded_into == func.any(list(reversal_ids)), Proposal.status == "folded")
    db.execute(folded.values(status="pending", folded_into=None))


def park_aged(db: Session) -> int:
    aged = Proposal.status == "pending", Proposal.op == "create", Proposal.created_at < func.now() - PARK_AFTER
    return len(db.scalars(update(Proposal).where(*aged).values(status="parked").returning(Proposal.id)).all())


def ask_for_confirmations(db: Session) -> int:
    asked = exists().where(Proposal.target_id == Entry.id, Proposal.op == "update", OPEN)
    due = select(Entry).where(Entry.status == "active", Entry.confirm_on <= datetime.now(UTC).date(), ~asked)
    entries = db.scalars(due).all()
    for entry in entries:
        ask_reviewer(db, entry, CONFIRM)
    return len(entries)


def count_pending() -> int:
    """Across all audiences, so for the shell only."""
    with worker_session() as db:
        return db.scalars(select(func.count()).where(Proposal.status == "pending")).one()
