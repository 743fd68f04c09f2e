"""Answers a question from approved entries alone, with citations. What does not answer stands apart."""

from typing import Literal

from pydantic import Field

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...schema.errors import Unavailable
from ...schema.requests import AskRequest
from ..served import Served, formatted, shaped
from .answering import Answering, answering
from .candidates import Question, prepare
from .citations import Citation, cite
from .leads import Lead, find_leads, raise_demand
from .search import LOOSELY, Found, Hit, find_entries, notices
from .subjects import is_about_another
from .written import Written, spaces_behind, write

ENTRIES_WEIGHED = 12
MOST_RELATED = 3
HOPELESS = 0.3  # an entry that bears on the question less than this is not worth the model's time

NOTHING = "Nothing is on record for this."
ONLY_LEADS = "Nothing approved is on record for this. The leads are unreviewed passages that may help."
UNCHECKED = "OnRecord cannot check now whether an entry answers this."


class Answer(Served):
    basis: Literal["approved", "leads", "none"]
    answer: str
    citations: list[Citation]
    conflicts: list[str] = Field(description="Cited entries that cannot both hold. `answer` ends with these too.")
    related: list[Hit] = Field(description="Approved entries on the subject. They do not answer the question.")
    leads: list[Lead] = Field(description="Unreviewed passages that seem to answer.")
    written: Written | None = None
    notices: list[str]
    statements: dict[int, str] = Field(default={}, exclude=True)  # by the number of their first citation
    spaces: list[str] = Field(default=[], exclude=True)  # with `compose`: those that the reply draws on


def ask(caller: Caller, request: AskRequest, *, trial: bool = False) -> Answer:
    """Answer a question. A trial is no real need, so it moves nothing up the review queue."""
    question = prepare(request.question)
    with viewing(caller, "ask", request) as viewer:
        reply = shaped(viewer, answer(viewer, question, request, trial=trial))
    return with_written(reply, request)


def answer(viewer: Viewer, question: Question, request: AskRequest, *, trial: bool = False) -> Answer:
    found = find_entries(viewer, question, ENTRIES_WEIGHED, request)
    nearest = [entry for entry in found if _may_bear(entry, question)]
    chosen, leads, missing = Answering(), [], []
    try:
        chosen = answering(question, nearest)
    except Unavailable as error:
        missing.append(f"No entry is given as an answer, as none could be checked. {error}")
    unchecked = bool(missing)
    try:
        leads = find_leads(viewer, question, request, chosen.entries + chosen.repeats)
    except Unavailable as error:
        missing.append(f"No leads are given, as none could be checked. {error}")
    if leads and not chosen.entries and not trial:
        raise_demand(viewer, leads[0])

    others = (entry for entry in nearest if entry not in chosen.entries + chosen.repeats)
    related = [entry.hit for entry in others if entry.bearing(question) >= LOOSELY][:MOST_RELATED]
    viewer.audited["served"] = [hit.id.hex for hit in (*(entry.hit for entry in chosen.entries), *related, *leads)]
    citations = cite(chosen.entries)
    first = {each.entry_id: each.number for each in reversed(citations)}
    conflicts = [
        f"The entries at [1] and [{first[entry.hit.id]}] conflict, and neither has superseded the other."
        for entry in chosen.conflicting
    ]
    lines = [*(_cited(entry, citations) for entry in chosen.entries), *conflicts]
    return Answer(
        basis="approved" if chosen.entries else "leads" if leads else "none",
        answer="\n".join(lines) or (UNCHECKED if unchecked else ONLY_LEADS if leads else NOTHING),
        citations=citations,
        conflicts=conflicts,
        related=related,
        leads=leads,
        notices=notices(viewer, question) + missing,
        statements={first[entry.hit.id]: entry.hit.text for entry in chosen.entries},
        spaces=spaces_behind(viewer, citations, leads) if request.compose else [],
    )


def with_written(reply: Answer, request: AskRequest) -> Answer:
    """Add the written answer if it was asked for. Call it with no transaction open, as a model takes seconds."""
    kept = {each.number for each in reply.citations}  # a token budget may have cut some
    statements = {number: text for number, text in reply.statements.items() if number in kept}
    if not request.compose or not (statements or reply.leads):
        return reply
    try:
        reply.written = write(request.question, statements, reply.leads, reply.spaces)
    except Unavailable as error:
        reply.notices.append(f"No answer was written. {error}")
    return formatted(reply, request)


def _may_bear(entry: Found, question: Question) -> bool:
    with_sources = " ".join([entry.hit.text, *(quote.title for quote in entry.evidence)])
    return entry.bearing(question, question.text) >= HOPELESS and not is_about_another(question.text, with_sources)


def _cited(entry: Found, citations: list[Citation]) -> str:
    by_agent = " (written by an agent, not reviewed)" if entry.hit.origin == "agent" else ""
    marks = "".join(f"[{each.number}]" for each in citations if each.entry_id == entry.hit.id)
    return f"{entry.hit.text}{by_agent} {marks}"
