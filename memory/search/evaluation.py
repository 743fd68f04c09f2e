"""Scores a team's own questions, so that they can check a change of settings or model."""

import re
import time
from pathlib import Path
from statistics import mean, median
from typing import Annotated, Self

from pydantic import BaseModel, Field, RootModel, model_validator

from ...access.caller import Caller
from ...access.policy_files import Names, Strict, read_yaml
from ...schema.requests import AskRequest, QuestionText, SearchRequest
from .ask import Answer, ask
from .citations import Citation
from .search import Hit, search

ONLY_A_LEAD = "The first lead is right, but no entry answers."


class Case(Strict):
    question: QuestionText
    expect: Names | None = None  # external ids, URLs or file names. An empty list means that nothing should answer
    words: tuple[str | int | float, ...] = ()  # what the answer must hold. `a|b` takes either

    @model_validator(mode="after")
    def _says_what_is_right(self) -> Self:
        if self.expect is None and not self.words:
            raise ValueError("give `words`, `expect`, or `expect: []` if nothing should answer")
        return self


class Cases(RootModel[Annotated[list[Case], Field(min_length=1)]]):
    pass


class Miss(BaseModel):
    number: int
    question: str
    why: str


class Scores(BaseModel):
    questions: int
    recall: float | None  # the share of the expected sources that are among the hits
    mean_reciprocal_rank: float | None
    answered_rightly: float | None  # of the questions that have an answer: the first cited entry is right
    right_lead_first: float | None  # of the same: no entry answered, but the first lead is right
    approved_replies_right: float | None  # of all replies whose basis is `approved`
    abstained_rightly: float | None  # of the questions that have no answer: no entry was given as one
    unchecked: int  # cases with no `words`, in which anything from the expected source counts as right
    median_search_ms: float
    misses: list[Miss]


def read_cases(path: Path) -> list[Case]:
    return read_yaml(path, Cases)[0].root


def evaluate(caller: Caller, cases: list[Case], limit: int) -> Scores:
    """Score search by the sources that it finds, and `ask` by what it says first."""
    recalls, ranks, times, misses = [], [], [], []
    outcomes: list[tuple[bool, str, bool]] = []  # whether there is an answer, the basis, and whether it is right
    for number, case in enumerate(cases, 1):
        reply = ask(caller, AskRequest(question=case.question), trial=True)
        started = time.perf_counter()
        hits = search(caller, SearchRequest(query=case.question, limit=limit)).hits
        times.append(1000 * (time.perf_counter() - started))
        wrong = _fault(case, reply)
        outcomes.append((bool(case.expect or case.words), reply.basis, not wrong))
        causes = [wrong or (ONLY_A_LEAD if reply.basis == "leads" and (case.expect or case.words) else "")]
        if case.expect:
            lacking = [source for source in case.expect if not any(_is(hit, source) for hit in hits)]
            right = (rank for rank, hit in enumerate(hits, 1) if any(_is(hit, source) for source in case.expect or ()))
            recalls.append(1 - len(lacking) / len(case.expect))
            ranks.append(next((1 / rank for rank in right), 0))
            causes += [f"Search did not find: {', '.join(lacking)}"] * bool(lacking)
        if why := " ".join(filter(None, causes)):
            misses.append(Miss(number=number, question=case.question, why=why))
    answerable = [(basis, is_right) for has_answer, basis, is_right in outcomes if has_answer]
    return Scores(
        questions=len(cases),
        recall=_share(recalls),
        mean_reciprocal_rank=_share(ranks),
        answered_rightly=_share([each == ("approved", True) for each in answerable]),
        right_lead_first=_share([each == ("leads", True) for each in answerable]),
        approved_replies_right=_share([is_right for _, basis, is_right in outcomes if basis == "approved"]),
        abstained_rightly=_share([is_right for has_answer, _, is_right in outcomes if not has_answer]),
        unchecked=sum(bool(case.expect) and not case.words for case in cases),
        median_search_ms=round(median(times), 1),
        misses=misses,
    )


def _fault(case: Case, reply: Answer) -> str:
    """Say what is wrong with the first entry or, lacking one, the first lead."""
    if not (case.expect or case.words):
        return "An entry was given as the answer, though none was expected." * (reply.basis == "approved")
    if reply.basis == "none":
        return "`ask` gave no answer and no lead."
    if reply.basis == "approved":
        what, text = "entry", reply.statements[1]
        sources = [each for each in reply.citations if each.entry_id == reply.citations[0].entry_id]
    else:
        lead = reply.leads[0]
        fields = [lead.ticket.state, lead.ticket.assignee or ""] if lead.ticket else []
        what, text, sources = "lead", " ".join([lead.highlight, *fields]), [lead]
    if case.expect and not any(_is(each, source) for each in sources for source in case.expect):
        return f"The first {what} is from another source: “{text}”"
    if lacking := [str(word) for word in case.words if not _holds(text, str(word))]:
        return f"The first {what} lacks {', '.join(lacking)}: “{text}”"
    return ""


def _holds(text: str, word: str) -> bool:
    """A word may go on ("approv" for "approval"), and a number may not ("50" is not in "500")."""
    spellings = (re.escape(each.strip()) + r"(?![.,]?\d)" * each.strip()[-1:].isdigit() for each in word.split("|"))
    return re.search(rf"(?<!\w)(?<!\d[.,])(?:{'|'.join(filter(None, spellings))})", text, re.IGNORECASE) is not None


def _is(hit: Hit | Citation, source: str) -> bool:
    """A link to an issue also stands for its comments, and a file's name for the file."""
    external_id, url = hit.external_id or "", hit.url or ""
    return (
        source in (external_id, url)
        or external_id.startswith(f"file:{source}#")
        or url.startswith((f"{source}#", f"{source}?"))
    )


def _share(values: list[float]) -> float | None:
    return round(mean(values), 3) if values else None
