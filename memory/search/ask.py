"""Answers a question from approved entries alone, with citations. Unreviewed leads stand apart."""

from itertools import accumulate, combinations
from typing import Literal
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import bindparam, func, select, union_all, update
from sqlalchemy.orm import aliased

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...distill.distillers.relation import relation
from ...schema.bulk import as_array
from ...schema.requests import AskRequest
from ...schema.tables.knowledge import Entry, Evidence, Proposal
from ..entries.history import READABLE, current
from ..review.states import OPEN
from ..served import Served, shaped
from .candidates import Question, prepare
from .search import LOOSELY, Found, Hit, find_entries, find_passages, notices

MOST_ENTRIES = 5
MOST_LEADS = 5
ENTRIES_WEIGHED = 10
PASSAGES_WEIGHED = 15
CLOSE_TO_BEST = 0.8  # an entry that bears on the question much less than the best one is left out

NOTHING = "Nothing is on record for this."
ONLY_LEADS = "Nothing approved is on record for this. The leads are unreviewed passages that may help."
LOOSELY_RELATED = "Some approved entries are loosely related. A search shows them."

_quoting = Evidence.segment_id == func.any(bindparam("segments"))
_reversal = aliased(Proposal)
_RETIRED = union_all(
    select(Evidence.segment_id).join(Entry).where(_quoting, READABLE, ~current()),
    select(Evidence.segment_id)
    .join(Proposal)
    .join(_reversal, _reversal.id == Proposal.folded_into)
    .where(_quoting, _reversal.status == "approved"),
)
_waiting = select(Proposal.id).where(Proposal.id.in_(select(Evidence.proposal_id).where(_quoting)), OPEN)
_DEMANDED = (
    update(Proposal)
    .where(Proposal.id.in_(_waiting.with_for_update(skip_locked=True)))
    .values(demand=Proposal.demand + 1)
)


class Citation(BaseModel):
    number: int
    entry_id: UUID
    quote: str | None  # None for an entry that a person wrote, or whose evidence is closed to the asker
    external_id: str | None
    url: str | None
    title: str | None
    speaker: str | None
    origin: str | None  # reviewed, written, promoted, or agent


class Answer(Served):
    basis: Literal["approved", "leads", "none"]
    answer: str
    citations: list[Citation]
    leads: list[Hit]
    notices: list[str]


def ask(caller: Caller, request: AskRequest, *, trial: bool = False) -> Answer:
    """A trial is no real need, so it moves nothing up the review queue."""
    question = prepare(request.question)
    with viewing(caller, "ask", request) as viewer:
        return shaped(viewer, answer(viewer, question, request, trial=trial))


def answer(viewer: Viewer, question: Question, request: AskRequest, *, trial: bool = False) -> Answer:
    nearest = find_entries(viewer, question, ENTRIES_WEIGHED, request)
    related = [entry for entry in nearest if entry.bearing(question) >= LOOSELY]
    bar = max([1, *(CLOSE_TO_BEST * entry.bearing(question) for entry in related)])
    entries = [entry for entry in related if entry.bearing(question) >= bar][:MOST_ENTRIES]
    leads = _leads(viewer, question, request, entries)
    if leads and not entries and not trial:
        # Proposals that would have answered move up the queue. The question itself is not stored.
        viewer.db.connection().execute(_DEMANDED, _segments_of(leads))
    viewer.audited["served"] = [each.hit.id.hex for each in entries + leads]
    lines, citations = _compose(entries)
    return Answer(
        basis="approved" if entries else "leads" if leads else "none",
        answer="\n".join(lines) if entries else ONLY_LEADS if leads else NOTHING,
        citations=citations,
        leads=[lead.hit for lead in leads],
        notices=notices(viewer, question) + [LOOSELY_RELATED] * bool(related and not entries),
    )


def _leads(viewer: Viewer, question: Question, request: AskRequest, entries: list[Found]) -> list[Found]:
    """Not what the answer quotes already, nor the words behind what has since been reversed or retired."""
    passages = find_passages(viewer, question, PASSAGES_WEIGHED, request)
    around = " ".join(passage.words for passage in passages)
    leads = [passage for passage in passages if passage.bearing(question, around) >= 1]
    if not leads:
        return []
    spent = {id for entry in entries for id in entry.segment_ids}
    spent.update(() if request.as_of else viewer.db.connection().scalars(_RETIRED, _segments_of(leads)))
    return [lead for lead in leads if not spent.issuperset(lead.segment_ids)][:MOST_LEADS]


def _conflicts(entries: list[Found]) -> list[str]:
    marks = accumulate((len(entry.evidence) or 1 for entry in entries), initial=1)
    return [
        f"The entries at [{first}] and [{second}] conflict, and neither has superseded the other."
        for (first, one), (second, other) in combinations(zip(marks, entries, strict=False), 2)
        if relation(one.hit.text, other.hit.text, 1.0) == "contradiction"
    ]


def _compose(entries: list[Found]) -> tuple[list[str], list[Citation]]:
    lines, citations = [], []
    for entry in entries:
        first = len(citations) + 1
        for number, quote in enumerate(entry.evidence or [None], first):
            source = {name: getattr(quote, name, None) for name in ("quote", "external_id", "url", "title", "speaker")}
            citations.append(Citation(number=number, entry_id=entry.hit.id, origin=entry.hit.origin, **source))
        by_agent = " (written by an agent, not reviewed)" if entry.hit.origin == "agent" else ""
        lines.append(entry.hit.text + by_agent + " " + "".join(f"[{n}]" for n in range(first, len(citations) + 1)))
    return lines + _conflicts(entries), citations


def _segments_of(leads: list[Found]) -> dict[str, str]:
    return {"segments": as_array(id for lead in leads for id in lead.segment_ids)}
