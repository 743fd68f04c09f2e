"""Distils a source's captures again, as after a change to a better model."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from ...access.caller import Caller
from ...access.check import viewing
from ...distill.distiller import distill
from ...schema.database import lock, worker_session
from ...schema.drafts import Draft, Quote
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Distillation, Evidence, Gap, Proposal
from .. import jobs
from ..captures.intake import local_only
from ..captures.reading import Reading, read_for_distilling
from ..entries.upstream import drop_proposals
from ..review.distillation import file_drafts
from ..review.states import OPEN
from .live import managed_source


def redistill_source(caller: Caller, key: str, *, since: datetime | None = None, confirm: bool) -> int:
    """Queue the source's distilled captures to be distilled again, and count them. Without `confirm`, only count."""
    with viewing(caller, "source.redistill", confirm=confirm) as viewer, worker_session() as db:
        distilled = exists().where(Segment.capture_id == Capture.id, Segment.distilled)
        theirs = select(Capture.id).where(Capture.source_id == managed_source(viewer, key).id, distilled)
        if since:
            theirs = theirs.where(func.coalesce(Capture.occurred_at, Capture.created_at) >= since)
        ids = db.scalars(theirs.where(Capture.state == "stored")).all()
        if confirm:
            jobs.enqueue(db, "redistill", ids)
    return len(ids)


def redistill_captures(capture_ids: Sequence[UUID]) -> None:
    """Replace each capture's undecided proposals with new ones. They stay until the distiller has answered."""
    for capture_id in capture_ids:
        with worker_session() as db:
            if (capture := db.get(Capture, capture_id)) is None:
                continue
            reading, earlier = read_for_distilling(db, capture), _replaceable(db, capture_id)
        turns = tuple(replace(turn, fresh=True) for turn in reading.material.turns)
        reading = replace(reading, material=replace(reading.material, turns=turns))
        distilled = distill(reading.material, local_only=local_only(reading.space))
        with worker_session() as db:
            _drop_undecided(db, earlier, reading.segment_ids)
            distilled = replace(distilled, drafts=_unreviewed(db, reading, distilled.drafts))
        file_drafts([(reading, distilled)])  # if this fails, the job is still there and all of it is repeated


def _replaceable(db: Session, capture_id: UUID) -> list[UUID]:
    """List the open proposals that a distiller made of the capture, and that no person has asked for."""
    distillers = select(Distillation.distiller).where(Distillation.capture_id == capture_id)
    unasked = func.cardinality(Proposal.seconded_by) == 0, ~exists().where(Gap.proposal_id == Proposal.id)
    made = select(Proposal).where(Proposal.capture_id == capture_id, Proposal.proposed_by.in_(distillers), *unasked)
    proposals = db.scalars(made.where(OPEN)).all()
    ids = {proposal.id for proposal in proposals}
    # One that is folded into a reversal which stays was settled by it.
    return [proposal.id for proposal in proposals if proposal.status != "folded" or proposal.folded_into in ids]


def _unreviewed(db: Session, reading: Reading, drafts: Sequence[Draft]) -> tuple[Draft, ...]:
    """Leave out the drafts that only reword sentences on which a person has decided."""
    decided = Evidence.entry_id.is_not(None) | exists().where(Proposal.id == Evidence.proposal_id, ~OPEN)
    quoted = select(Evidence.segment_id, Evidence.quote).where(Evidence.segment_id == func.any(reading.segment_ids))
    reviewed = db.execute(quoted.where(decided)).all()

    def is_reviewed(quote: Quote) -> bool:
        return any(id == reading.segment_ids[quote.turn] and quote.text in text for id, text in reviewed)

    return tuple(draft for draft in drafts if not all(map(is_reviewed, draft.quotes)))


def _drop_undecided(db: Session, proposal_ids: list[UUID], segment_ids: list[int]) -> None:
    """Drop those that are still open. Other captures that repeated them are distilled afresh, so no fact is lost."""
    lock(db, "propose")
    undecided = select(Proposal.id).where(Proposal.id == func.any(proposal_ids), OPEN).order_by(Proposal.id)
    ids = list(db.scalars(undecided.with_for_update()))
    # Without this, dropping them would queue the very segments that were just read.
    db.execute(
        delete(Evidence).where(Evidence.proposal_id == func.any(ids), Evidence.segment_id == func.any(segment_ids))
    )
    drop_proposals(db, ids)
