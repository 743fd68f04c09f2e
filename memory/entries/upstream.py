"""The source stays in charge: what an edit, a deletion or a change of readers does to entries and proposals."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from uuid import UUID

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session

from ...access.groups import NOBODY, audience_of, group_ids
from ...schema.tables.access import Audience
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Entry, Evidence, Proposal, Supersession
from ...schema.tables.search import Passage
from .. import jobs
from ..review.states import OPEN, SOURCE_CHANGED, ask_reviewer, unfold
from .history import revise


def follow_segments(db: Session, edited: Sequence[Segment], gone: Sequence[Segment]) -> None:
    segments = {segment.id: segment for segment in (*edited, *gone)}
    if not segments:
        return
    lost, changed, proposals = set(), set(), set()
    for evidence in db.scalars(select(Evidence).where(Evidence.segment_id == func.any(list(segments)))).all():
        segment = segments[evidence.segment_id]
        if evidence.entry_id and not evidence.corroborates and segment.state == "stored":
            # The reviewer is shown what the source says now; the old wording is not kept.
            evidence.quote = evidence.quote if evidence.quote in segment.text else segment.text.strip() or "[empty]"
            changed.add(evidence.entry_id)
            continue
        if not evidence.corroborates:
            (lost if evidence.entry_id else proposals).add(evidence.entry_id or evidence.proposal_id)
        db.delete(evidence)
    db.flush()
    drop_proposals(db, proposals)
    for entry in db.scalars(select(Entry).where(Entry.id == func.any(list(lost | changed))).with_for_update()).all():
        if entry.id in lost:
            withdraw(db, entry)
        else:
            _suspend(db, entry)


def _suspend(db: Session, entry: Entry) -> None:
    """Its promotions may still stand when it does not, so they are suspended whatever its own state."""
    if entry.status == "active":
        revise(db, entry, "evidence changed", None, status="suspended")
    if entry.status == "suspended":  # a further edit takes back the wording that the last one offered
        ask_reviewer(db, entry, SOURCE_CHANGED)
    db.execute(delete(Proposal).where(Proposal.target_id == entry.id, Proposal.op == "promote", OPEN))
    for promoted in _promotions(db, entry):
        _suspend(db, promoted)


def _promotions(db: Session, entry: Entry) -> Sequence[Entry]:
    return db.scalars(select(Entry).where(Entry.promoted_from == entry.id).with_for_update()).all()


def withdraw(db: Session, entry: Entry) -> None:
    """The entry leaves every read path. Only its reviewers still see the statement, to reaffirm or dismiss it."""
    origins = select(Proposal.id).where(Proposal.entry_id == entry.id)
    _distil_again(db, (Evidence.entry_id == entry.id) | Evidence.proposal_id.in_(origins))
    db.execute(delete(Evidence).where(Evidence.entry_id == entry.id))
    about_it = Proposal.target_id == entry.id
    db.execute(update(Proposal).where(about_it, Proposal.op == "supersede").values(op="create", target_id=None))
    unfold(db, db.scalars(origins).all())
    db.execute(delete(Proposal).where(about_it | (Proposal.entry_id == entry.id)))
    revise(db, entry, "evidence removed", None, status="withdrawn")
    for promoted in _promotions(db, entry):
        promoted.promoted_from = None
        withdraw(db, promoted)


def follow_audiences(db: Session, capture_ids: Collection[UUID]) -> None:
    """Gives what rests on these captures the audience that they have now."""
    basis = select(Evidence).join(Segment).where(~Evidence.corroborates)
    theirs = basis.where(Segment.capture_id == func.any(list(capture_ids)))
    for table, owner in (Entry, Evidence.entry_id), (Proposal, Evidence.proposal_id):
        resting = basis.with_only_columns(owner, Audience).join(Capture).join(Audience)
        audiences: dict[UUID | None, list[Audience]] = defaultdict(list)
        for id, audience in db.execute(resting.where(owner.in_(theirs.with_only_columns(owner))).order_by(Evidence.id)):
            audiences[id].append(audience)
        for row in db.scalars(select(table).where(table.id == func.any(list(audiences)))).all():
            groups = {group for audience in audiences[row.id] for group in audience.group_ids}
            audience_id = audience_of(db, audiences[row.id][0].space, groups).id
            if isinstance(row, Entry):
                move_entry(db, row, audience_id)
            else:
                row.audience_id = audience_id
    decided = Proposal.capture_id == Capture.id, Capture.id == func.any(list(capture_ids)), ~OPEN
    db.flush()
    db.connection().execute(update(Proposal).where(*decided).values(audience_id=Capture.audience_id))


def move_entry(db: Session, entry: Entry, audience_id: int) -> None:
    if entry.audience_id == audience_id:
        return
    entry.audience_id = audience_id
    changes = (Proposal.target_id == entry.id) & Proposal.op.in_(["update", "archive"])
    its_own = (Proposal.entry_id == entry.id) & (Proposal.op != "promote") & (Proposal.status != "merged")
    for table, rows in (
        (Passage, Passage.entry_id == entry.id),
        (Proposal, changes | its_own),
    ):
        db.execute(update(table).where(rows).values(audience_id=audience_id))
    # While its capture is hidden as missing, so is what was promoted from it. What it superseded stays superseded.
    audience = db.get_one(Audience, audience_id)
    hidden = set(group_ids(db, [NOBODY]).values()).intersection(audience.group_ids)
    unhidden = audience_of(db, audience.space, set(audience.group_ids) - hidden) if hidden else audience
    db.execute(update(Supersession).where(Supersession.new_id == entry.id).values(audience_id=unhidden.id))
    for promoted in _promotions(db, entry):
        move_entry(db, promoted, audience_of(db, db.get_one(Audience, promoted.audience_id).space, hidden).id)
    for offered in db.scalars(select(Proposal).where(Proposal.target_id == entry.id, Proposal.op == "promote")):
        space = db.get_one(Audience, offered.audience_id).space
        offered.audience_id = audience_of(db, space, {space.writers_id, *hidden}).id


def drop_proposals(db: Session, ids: Collection[UUID]) -> None:
    if not ids:
        return
    dropped = Proposal.id == func.any(list(ids))
    _distil_again(db, Evidence.proposal_id == func.any(list(ids)))
    unfold(db, ids)
    db.execute(delete(Proposal).where(dropped, Proposal.status != "rejected"))
    # A rejection is remembered by its fingerprint alone.
    db.execute(delete(Evidence).where(Evidence.proposal_id == func.any(list(ids))))
    blank = {"statement": "", "topic": "", "entities": [], "who": "", "reason": None, "embedding": None}
    db.execute(update(Proposal).where(dropped).values(blank))


def _distil_again(db: Session, evidence: ColumnElement[bool]) -> None:
    """Surviving quotes are distilled afresh, so a new proposal owes nothing to the words that went."""
    surviving = update(Segment).where(Segment.id.in_(select(Evidence.segment_id).where(evidence)))
    jobs.enqueue(db, "distill", db.scalars(surviving.values(distilled=False).returning(Segment.capture_id)).all())
