"""Distilling when someone asks: a capture again, one lead, or by an agent that acts as the distiller."""

from datetime import timedelta
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import exists, func, select, update

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.rights import require_no_glass, require_switched_on
from ...distill.builtin.lead import draft_from
from ...distill.distiller import budget
from ...distill.validator import fault, with_doubts
from ...schema.drafts import Distilled, Draft, EntryKind, Quote
from ...schema.errors import BadInput, Conflict, Forbidden, NotFound
from ...schema.requests import Name, QuestionText, Request, Scope, StatementText
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Entry, Proposal
from ...schema.tables.search import Passage
from ...schema.tables.sources import Job
from .. import jobs
from ..captures.read import access_capture
from ..captures.reading import Reading, read_for_distilling
from ..lookup import find
from ..served import Served, shaped, size_of
from .distillation import file_drafts
from .reviewers import screen_statement

AGENT_LEASE = timedelta(minutes=15)


class Filed(BaseModel):
    outcome: str  # proposed, already on record, already rejected, or why the draft is not sound
    proposal_id: UUID | None = None
    entry_id: UUID | None = None
    doubt: str | None = Field(default=None, description="Why it was flagged for its reviewer as unsupported.")


class LeadRequest(Request):
    question: QuestionText | None = Field(default=None, description="The draft is the sentence that answers this.")


class NumberedTurn(BaseModel):
    turn: int
    speaker: str
    text: str


class Claimed(Served):
    capture_id: UUID
    title: str
    budget: int
    turns: list[NumberedTurn]


class SubmittedQuote(Request):
    turn: int = Field(description="The number of the claimed turn.")
    text: str = Field(description="Word for word.")


class SubmittedDraft(Request):
    kind: EntryKind = Field(description="What sort of fact it is.")
    statement: StatementText = Field(description="One sentence that stands alone.")
    quotes: list[SubmittedQuote] = Field(max_length=12, description="What supports it.")
    confidence: float = Field(default=0.5, ge=0, le=1, description="Higher comes first in the queue.")
    topic: Name | None = Field(default=None, description="A few words.")


class Claim(Scope):
    capture_id: Name | None = Field(default=None, description="Default: the next one that waits.")


class Submission(Scope):
    capture_id: Name = Field(description="From your claim.")
    drafts: list[SubmittedDraft] = Field(max_length=100, description="At most the claim's `budget`.")


class Submitted(Served):
    outcomes: list[Filed]


def distil_again(caller: Caller, capture_id: str | UUID) -> None:
    """Any reader may ask. What was parked returns to the queue, and what was decided stays decided."""
    with viewing(caller, "capture.distill") as viewer:
        capture = access_capture(viewer, capture_id)
        require_no_glass(viewer, capture.audience.space)
        parked = update(Proposal).where(Proposal.capture_id == capture.id, Proposal.status == "parked")
        viewer.db.execute(parked.values(status="pending", created_at=func.now()))
        viewer.db.execute(update(Segment).where(Segment.capture_id == capture.id).values(distilled=False))
        jobs.enqueue(viewer.db, "distill", [capture.id])


def put_on_record(caller: Caller, passage_id: str | UUID, request: LeadRequest) -> Filed:
    """Draft a cited proposal from the sentence of a lead that answers the question."""
    with viewing(caller, "lead.propose") as viewer:
        passage = find(viewer, Passage, passage_id, Passage.capture_id.is_not(None))
        reading = read_for_distilling(viewer.db, _distillable(viewer, passage.capture_id or ""))
        turns = [index for index, id in enumerate(reading.segment_ids) if id in passage.segment_ids]
        readable = viewer.audiences
    if not turns:
        raise Conflict("This passage changed at its source. Search again.")
    draft = draft_from(reading.material, turns, passage.text, request.question or "")
    return _file(caller, reading, [draft], readable, whole=False)[0]


def claim_capture(caller: Caller, request: Claim) -> Claimed:
    """The capture named, or the newest readable one that nobody has distilled or is distilling."""
    with viewing(caller, "capture.claim", request) as viewer:
        capture_id = request.capture_id
        if capture_id is None:
            undistilled = exists().where(
                Segment.capture_id == Capture.id, Segment.state == "stored", ~Segment.distilled
            )
            leased = exists().where(
                Job.kind == "distill", Job.subject == func.text(Capture.id), Job.leased_until > func.now()
            )
            waiting = (
                select(Capture.id)
                .where(undistilled, ~leased, Capture.audience_id == func.any(viewer.lead_audiences()))
                .order_by(Capture.created_at.desc())
                .limit(1)
            )
            capture_id = viewer.db.scalar(waiting.with_for_update(skip_locked=True, key_share=True))
            if capture_id is None:
                raise NotFound("No capture that you may read waits to be distilled.")
        capture = _distillable(viewer, capture_id)
        material = read_for_distilling(viewer.db, capture).material
        turns = [NumberedTurn(turn=n, speaker=turn.speaker, text=turn.text) for n, turn in enumerate(material.turns)]
        claimed = Claimed(capture_id=capture.id, title=capture.title, budget=budget(material), turns=turns)
        # Submitting marks every turn as distilled, so none may be cut.
        if request.token_budget and (size := size_of(claimed)) > request.token_budget:
            raise BadInput(f"This capture takes about {size:,} tokens and cannot be cut. Raise `token_budget`.")
        jobs.hold(viewer.db, "distill", capture.id, AGENT_LEASE)
        return shaped(viewer, claimed)


def submit_drafts(caller: Caller, submission: Submission) -> Submitted:
    """One outcome for each draft. Sound ones join the same queue as any other."""
    with viewing(caller, "capture.submit", submission) as viewer:
        capture = _distillable(viewer, submission.capture_id)
        reading, readable = read_for_distilling(viewer.db, capture), viewer.audiences
        if len(submission.drafts) > budget(reading.material):
            raise BadInput(f"This capture's budget is {budget(reading.material)} drafts. Send only the best.")
        drafts = [
            Draft(
                kind=draft.kind,
                statement=screen_statement(viewer, capture.audience.space, draft.statement).text,
                quotes=tuple(Quote(turn=quote.turn, text=quote.text) for quote in draft.quotes),
                confidence=draft.confidence,
                topic=screen_statement(viewer, capture.audience.space, draft.topic).text if draft.topic else "",
            )
            for draft in submission.drafts
        ]
        # Turns that came after the claim were never shown to the agent, so a worker must still read them.
        saw_all = jobs.is_undisturbed(viewer.db, "distill", capture.id)
        if saw_all:
            jobs.hold(viewer.db, "distill", capture.id, timedelta(seconds=10))
    faults = [fault(draft, reading.material) for draft in drafts]
    sound = with_doubts([each for each, why in zip(drafts, faults, strict=True) if why is None], reading.material)
    filed = iter(_file(caller, reading, sound, readable, whole=saw_all and (bool(sound) or not drafts)))
    return shaped(viewer, Submitted(outcomes=[Filed(outcome=why) if why else next(filed) for why in faults]))


def _distillable(viewer: Viewer, capture_id: str | UUID) -> Capture:
    capture = access_capture(viewer, capture_id)
    require_no_glass(viewer, capture.audience.space)
    if capture.audience_id in viewer.without_leads:
        raise Forbidden("Unreviewed text is not served here: only approved entries are.")
    if viewer.caller.is_agent:
        require_switched_on(capture.audience.space, "agent_saves")
    return capture


def _file(caller: Caller, reading: Reading, drafts: list[Draft], readable: list[int], *, whole: bool) -> list[Filed]:
    filed = []
    for row in file_drafts([(reading, Distilled(drafts=tuple(drafts), distiller=caller.signature))], whole=whole):
        if row is None:
            filed.append(Filed(outcome="The quoted text changed at its source."))
        elif row.audience_id not in readable:
            filed.append(Filed(outcome="proposed"))
        elif isinstance(row, Entry):
            filed.append(Filed(outcome="already on record", entry_id=row.id))
        elif row.status == "merged":
            filed.append(Filed(outcome="already on record"))
        elif row.status == "rejected":
            filed.append(Filed(outcome="already rejected"))
        else:
            filed.append(Filed(outcome="proposed", proposal_id=row.id, doubt=row.doubt))
    return filed
