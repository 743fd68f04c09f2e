"""The statements on record, or already proposed, that a new one is compared with.

The model takes 15 ms a pair, so it sees few. A replacement often shares hardly a word with the entry that it replaces,
so the nearest entries count however far they are. Other proposals count only when they are close.
"""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import ColumnElement, Select, Text, cast, exists, func, literal, select
from sqlalchemy.orm import Session, aliased

from ...distill.embeddings import as_text
from ...distill.models.comparison import Relation
from ...schema.tables.access import Audience, Group
from ...schema.tables.knowledge import Entry, Proposal, Supersession
from ..entries.endings import NOT_ENDED
from .judging import Judge, is_same_wording, statement_mark
from .states import IS_NEW

ENTRIES, ENTRIES_FROM = 4, 0.2  # how many, and from which cosine
PROPOSALS, PROPOSALS_FROM = 2, 0.6
REVERSES = 0.9  # a reversal takes a proposal out of sight, so the model must be surer than for an entry
WORDINGS = 2  # an entry that was reworded has a vector for its draft too


@dataclass(frozen=True, slots=True)
class Neighbour:
    row: Entry | Proposal
    stands: bool  # it is on record or waits for review. A suspended entry may yet come back, so it counts
    relation: Relation = "repeats"
    replaces: float = 0.0  # the chance of that


def contained_audiences(db: Session, audience: Audience) -> list[int]:
    """List those whose groups are all among this one's. Only what they hold may absorb or suppress its drafts."""
    return list(db.scalars(select(Audience.id).where(Audience.group_ids.op("<@")(audience.group_ids))))


def comparable_audiences(db: Session, audience: Audience) -> list[int]:
    """List those whose groups are this one's or company-wide: never anything narrower, or another client's.

    A guest may not read them all, so a comparison with them is shown only to those who can read both sides.
    """
    allowed = select(Group.id).where(Group.company_wide | (Group.id == func.any(audience.group_ids)))
    needed = func.unnest(Audience.group_ids).column_valued("needed")
    within = ~exists(select(needed).where(needed.not_in(allowed)))
    return list(db.scalars(select(Audience.id).where(within)))


def neighbours(
    db: Session, audiences: list[int], statement: str, vector: NDArray[np.float32], judge: Judge
) -> list[Neighbour]:
    """Find what the statement repeats or replaces: the same wording first, then entries, then proposals."""
    same = same_wording(db, audiences, statement)
    near = [
        row
        for row in (*nearest_entries(db, audiences, vector), *_nearest_proposals(db, audiences, vector))
        if all(row is not each.row for each in same)
    ]
    judged = zip(near, judge.judge([(statement, row.statement) for row in near]), strict=True)
    return same + [
        Neighbour(row, row.status != "rejected", *how)
        for row, how in judged
        if how.relation == "repeats"
        or (how.relation == "replaces" and (isinstance(row, Entry) or how.replaces >= REVERSES))
    ]


def same_wording(db: Session, audiences: list[int], statement: str) -> list[Neighbour]:
    """Find what says this word for word, or was merged into an entry by a reviewer. What stands comes first."""
    theirs = Proposal.audience_id == func.any(audiences), Proposal.fingerprint == statement_mark(statement)
    found: dict[UUID, Neighbour] = {}
    for proposal in db.scalars(select(Proposal).where(*theirs).order_by(Proposal.created_at.desc())).all():
        if proposal.status not in ("approved", "merged"):
            found[proposal.id] = Neighbour(proposal, proposal.status in ("pending", "parked"))
            continue
        its_entry = Entry.id == proposal.entry_id, Entry.audience_id == func.any(audiences)
        for entry, stands in db.execute(select(Entry, _stands(audiences)).where(*its_entry)):
            is_unchanged_since = proposal.status == "merged" and entry.version == 1
            if is_unchanged_since or is_same_wording(statement, entry.statement):
                found[entry.id] = Neighbour(entry, stands)
    return sorted(found.values(), key=lambda each: not each.stands)


def nearest_entries(db: Session, audiences: list[int], vector: NDArray[np.float32]) -> list[Entry]:
    near = entries_by_distance(as_sql(vector), Entry, audiences=audiences).where(_stands(audiences))
    rows = sorted(db.execute(near.limit(ENTRIES * WORDINGS)), key=lambda row: row.distance)
    return list(dict.fromkeys(entry for entry, distance in rows if -distance >= ENTRIES_FROM))[:ENTRIES]


def entries_by_distance(vector: Any, *columns: Any, audiences: list[int] | None = None) -> Select[*tuple[Any, ...]]:
    """Select entries, nearest first, each with its `distance`, which is minus the cosine.

    An entry's vector is that of its approved proposal, so it is there from the moment of approval.
    """
    wording = aliased(Proposal)
    distance = wording.embedding.max_inner_product(vector).label("distance")
    query = select(*columns, distance).select_from(wording).join(Entry, Entry.id == wording.entry_id)
    query = query.where(wording.entry_id.is_not(None), wording.embedding.is_not(None))
    if audiences is not None:
        query = query.where(wording.audience_id == func.any(audiences), Entry.audience_id == func.any(audiences))
    return query.order_by(distance)


def as_sql(vector: NDArray[np.float32]) -> ColumnElement[Any]:
    return cast(literal(as_text(vector), Text), HALFVEC)


def successor_of(db: Session, audiences: list[int], row: Entry | Proposal) -> Entry | Proposal | None:
    """Find the entry that superseded this one, or the reversal that this proposal was folded into."""
    if isinstance(row, Proposal):
        reversal = db.get(Proposal, row.folded_into) if row.folded_into else None
        later = db.get(Entry, reversal.entry_id) if reversal and reversal.entry_id else reversal
        return later if later and later.audience_id in audiences else None
    later = select(Entry).join(Supersession, Supersession.new_id == Entry.id).where(Supersession.old_id == row.id)
    return db.scalar(later.where(Entry.audience_id == func.any(audiences)).order_by(Supersession.id.desc()).limit(1))


def _nearest_proposals(db: Session, audiences: list[int], vector: NDArray[np.float32]) -> list[Proposal]:
    distance = Proposal.embedding.max_inner_product(as_sql(vector))
    unapproved = Proposal.status.in_(["pending", "parked", "rejected"]), IS_NEW, Proposal.embedding.is_not(None)
    near = select(Proposal, distance).where(Proposal.audience_id == func.any(audiences), *unapproved)
    return [row for row, away in db.execute(near.order_by(distance).limit(PROPOSALS)) if -away >= PROPOSALS_FROM]


def _stands(audiences: list[int]) -> ColumnElement[bool]:
    superseded = exists().where(Supersession.old_id == Entry.id, Supersession.audience_id == func.any(audiences))
    return Entry.status.in_(["active", "suspended"]) & NOT_ENDED & ~superseded
