"""Turns validated drafts into proposals: a repeat corroborates, and a contradiction asks to supersede."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from ...distill.screen.instructions import is_instruction
from ...schema.drafts import Draft
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Entry, Evidence, Proposal
from .gaps import demand_of_gaps
from .judging import Judge, is_later, is_same_wording, statement_mark
from .neighbours import Neighbour, comparable_audiences, contained_audiences, neighbours, successor_of
from .states import INSTRUCTION, OPEN, SOURCE_CHANGED, UNSUPPORTED, fold

Quotes = Sequence[tuple[Segment, str]]


class Proposer:
    """For one capture, in a worker's transaction that holds the capture and the "propose" lock."""

    def __init__(self, db: Session, capture: Capture, segments: Mapping[int, Segment], by: str, judge: Judge) -> None:
        self.db, self.capture, self.segments, self.by, self.judge = db, capture, segments, by, judge
        self.comparable = comparable_audiences(db, capture.audience)
        self.contained = set(contained_audiences(db, capture.audience))
        self.made: set[UUID] = set()

    def add(self, draft: Draft, vector: NDArray[np.float32]) -> Entry | Proposal:
        """Return the new proposal, or what the draft turned out to repeat."""
        quotes = [(self.segments[quote.turn], quote.text) for quote in draft.quotes]
        if known := self._same_quote(draft, quotes):
            return known
        when = draft.when or quotes[0][0].at or self.capture.occurred_at
        near = neighbours(self.db, self.comparable, draft.statement, vector, self.judge)
        for each in near:
            if each.relation == "repeats" and self._absorbs(each, draft, quotes, when):
                self._corroborate(each.row, draft, quotes)
                return each.row
        proposal = self._store(draft, vector, quotes, when)
        replaced = self._replaced(near)
        if entry := next((row for row in replaced if isinstance(row, Entry)), None):
            proposal.op, proposal.target_id = "supersede", entry.id
        if other := next((row for row in replaced if isinstance(row, Proposal)), None):
            _reverse(proposal, other)
        self.db.flush()
        return proposal

    def keep_within(self, budget: int) -> None:
        """Keep the capture's best proposals pending, and park the rest. A change to what was said is never parked."""
        theirs = Proposal.capture_id == self.capture.id, Proposal.status == "pending"
        extra = select(Proposal.id).where(*theirs, Proposal.op == "create", Proposal.reverses_id.is_(None))
        extra = extra.order_by(Proposal.doubt.is_not(None), Proposal.confidence.desc(), Proposal.id).offset(budget)
        self.db.execute(update(Proposal).where(Proposal.id.in_(extra)).values(status="parked"))

    def unpark(self, rows: Iterable[Entry | Proposal]) -> None:
        for row in rows:
            if row.status == "parked" and row.audience_id == self.capture.audience_id:
                row.status, row.created_at = "pending", datetime.now(UTC)

    def _absorbs(self, repeated: Neighbour, draft: Draft, quotes: Quotes, when: datetime | None) -> bool:
        """Say whether the draft needs no proposal of its own, as it repeats this entry or proposal."""
        row = repeated.row
        if row.audience_id not in self.contained or row.status in ("withdrawn", "suspended"):
            return False
        if draft.doubt or (isinstance(row, Proposal) and row.doubt):
            # The statement of a rejection may have been erased, and then its wording is how it was found.
            return row.status == "rejected" and (not row.statement or is_same_wording(draft.statement, row.statement))
        if repeated.stands or row.status == "rejected" or self._is_sighting(row, quotes[0][0]):
            return True
        # It was archived, ended or reversed. To say it again after that is a new decision.
        return not is_later(when, (successor_of(self.db, self.comparable, row) or row).happened_at)

    def _replaced(self, near: Sequence[Neighbour]) -> list[Entry | Proposal]:
        """List what the draft seems to replace, likeliest first. Going back to a wording replaces its successor."""
        retired = (each.row for each in near if each.relation == "repeats" and not each.stands)
        successors = (successor_of(self.db, self.comparable, row) for row in retired)
        guessed = [each for each in near if each.relation == "replaces" and each.stands]
        return [
            *(each.row for each in sorted(guessed, key=lambda each: -each.replaces)),
            *(row for row in successors if row and row.status in ("active", "suspended", "pending", "parked")),
        ]

    def _store(self, draft: Draft, vector: NDArray[np.float32], quotes: Quotes, when: datetime | None) -> Proposal:
        mark = statement_mark(draft.statement)
        taken = select(Proposal.id).where(Proposal.capture_id == self.capture.id, Proposal.fingerprint == mark)
        proposal = Proposal(
            audience_id=self.capture.audience_id,
            capture_id=self.capture.id,
            fingerprint=None if self.db.scalar(taken) else mark,
            kind=draft.kind,
            statement=draft.statement,
            topic=draft.topic,
            entities=list(draft.entities),
            who=draft.who,
            happened_at=when,
            confidence=draft.confidence,
            flags=_flags(draft, quotes),
            doubt=draft.doubt,
            demand=demand_of_gaps(self.db, self.comparable, draft.statement, vector),
            proposed_by=self.by,
            embedding=vector,
        )
        self.db.add(proposal)
        self.db.flush()
        self.db.add_all(
            Evidence(proposal_id=proposal.id, segment_id=segment.id, quote=text) for segment, text in quotes
        )
        self.made.add(proposal.id)
        return proposal

    def _same_quote(self, draft: Draft, quotes: Quotes) -> Entry | Proposal | None:
        """Find what an earlier run made of these words. Distilling them again must not propose it anew."""
        on_these = Evidence.segment_id == func.any([segment.id for segment, _ in quotes]), ~Evidence.corroborates
        for evidence in self.db.scalars(select(Evidence).where(*on_these)).all():
            owner = (
                self.db.get(Entry, evidence.entry_id)
                if evidence.entry_id
                else self.db.get(Proposal, evidence.proposal_id)
            )
            if owner is None or fuzz.token_set_ratio(draft.statement, owner.statement) < 60:
                continue
            if owner.status == "suspended":
                return self._reword(owner.id, draft, evidence, quotes) or owner
            # One sentence can hold two facts, and a draft in doubt is not the same as one that is sound.
            may_differ = owner.id in self.made or draft.doubt or (isinstance(owner, Proposal) and owner.doubt)
            if may_differ and not is_same_wording(draft.statement, owner.statement):
                continue
            if (evidence.segment_id, evidence.quote) == (quotes[0][0].id, quotes[0][1]):
                return owner
        return None

    def _reword(self, entry_id: UUID, draft: Draft, evidence: Evidence, quotes: Quotes) -> Proposal | None:
        """The reviewer of an entry whose source was edited is offered the new wording."""
        asked = Proposal.target_id == entry_id, Proposal.flags.contains([SOURCE_CHANGED]), OPEN
        if proposal := self.db.scalar(select(Proposal).where(*asked)):
            evidence.quote = next(text for segment, text in quotes if segment.id == evidence.segment_id)
            proposal.statement = draft.statement
            proposal.flags, proposal.doubt = [SOURCE_CHANGED, *_flags(draft, quotes)], draft.doubt
        return proposal

    def _corroborate(self, row: Entry | Proposal, draft: Draft, quotes: Quotes) -> None:
        segment, text = quotes[0]
        if row.status == "rejected" or segment.instruction or self._is_sighting(row, segment):
            return
        self.db.add(Evidence(segment_id=segment.id, quote=text, corroborates=True, **_owner(row)))
        if isinstance(row, Proposal) and row.audience_id == self.capture.audience_id:
            row.confidence = max(row.confidence, draft.confidence)
            if row.capture_id != self.capture.id:  # another capture's budget must not hide what this one says
                self.unpark([row])

    def _is_sighting(self, row: Entry | Proposal, segment: Segment) -> bool:
        return self.db.scalar(select(Evidence.id).filter_by(segment_id=segment.id, **_owner(row))) is not None


def _owner(row: Entry | Proposal) -> dict[str, UUID]:
    return {"entry_id" if isinstance(row, Entry) else "proposal_id": row.id}


def _reverse(proposal: Proposal, other: Proposal) -> None:
    """Link two waiting proposals that cannot both hold, so that the later one is decided first."""
    old, new = (other, proposal) if is_later(proposal.happened_at, other.happened_at) else (proposal, other)
    if new is other and other.audience_id != proposal.audience_id:
        return  # a narrower capture changes nothing in a wider proposal
    new.reverses_id = new.reverses_id or old.id
    if new.status == "pending":
        fold(old, new)
    if old.status == "folded" and old.target_id and not new.target_id:
        new.op, new.target_id = "supersede", old.target_id


def _flags(draft: Draft, quotes: Quotes) -> list[str]:
    # A model or an agent words the statement and its topic, so they can hold an order that the source does not.
    quoted = any(segment.instruction for segment, _ in quotes)
    is_order = quoted or is_instruction(draft.statement) or is_instruction(draft.topic)
    return [flag for flag, applies in ((INSTRUCTION, is_order), (UNSUPPORTED, draft.doubt)) if applies]
