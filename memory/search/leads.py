"""Finds the unreviewed sentences that answer a question."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field
from sqlalchemy import bindparam, func, select, union_all, update
from sqlalchemy.orm import aliased

from ...access.check import Viewer
from ...distill.models.highlights import ANSWERS, sentence_chances, ticket_line
from ...distill.models.windows import Window
from ...distill.sentences import is_question
from ...schema.bulk import as_array
from ...schema.requests import AskRequest
from ...schema.tables.knowledge import Entry, Evidence, Proposal
from ..entries.history import READABLE, current
from ..review.states import OPEN
from .candidates import Question
from .excerpts import Excerpt, Said, read_excerpts
from .filters import passage_conditions
from .search import Found, Hit, find_passages
from .subjects import is_about_another
from .ticket_keys import keys_in, keys_of

MOST_LEADS = 5
PASSAGES_WEIGHED = 15
CHARACTERS, BESIDE_AN_ANSWER = 2_000, 1_200  # what the model can read while the asker waits
HOPELESS = 0.45  # a passage that bears on the question less than this is not worth the model's time
CLOSE_TO_BEST = 0.4  # a further lead or sentence needs this share of the best one's chance

_quoting = Evidence.segment_id == func.any(bindparam("segments"))
_reversal = aliased(Proposal)
_RETIRED = union_all(
    select(Evidence.segment_id, Evidence.quote).join(Entry).where(_quoting, READABLE, ~current()),
    select(Evidence.segment_id, Evidence.quote)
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


class Lead(Hit):
    highlight: str = Field(description="The sentences that answer, verbatim. `at` and `url` are theirs.")
    speaker: str
    start_ms: int | None = Field(description="How far into the recording it was said.")
    replying_to: str | None = Field(description="The question that it follows.")
    segment_id: int = Field(default=0, exclude=True)


@dataclass(frozen=True, slots=True)
class _Weighed:
    chance: float
    lead: Lead


def find_leads(viewer: Viewer, question: Question, request: AskRequest, answered_by: list[Found]) -> list[Lead]:
    """Find leads, best first, without what those entries quote. Raises `Unavailable` if the model is missing."""
    named = keys_in(question.text)
    passages = [
        each
        for each in find_passages(viewer, question, PASSAGES_WEIGHED, request)
        if named & keys_of(each.hit.title) or each.bearing(question, question.text) >= HOPELESS
    ]
    if not passages:
        return []
    characters = BESIDE_AN_ANSWER if answered_by else CHARACTERS
    excerpts = read_excerpts(viewer, [each.hit.id for each in passages], characters, passage_conditions(request))
    excerpts = [each for each in excerpts if not is_about_another(question.text, " ".join(_texts(each)))]
    hits = {each.hit.capture_id: each.hit for each in passages}
    spent = _spent(viewer, excerpts, answered_by, retired=request.as_of is None)
    windows = [_with_ticket(each.window, hits[each.capture_id]) for each in excerpts]
    weighed: list[_Weighed] = []
    for excerpt, chances in zip(excerpts, sentence_chances(question.text, windows), strict=True):
        hit = hits[excerpt.capture_id]
        own = [0 if each in spent else chance for each, chance in zip(excerpt.said, chances, strict=False)]
        if hit.ticket and (not named or named & keys_of(hit.title)):
            # Its state and assignee travel with any of its sentences, and may be what was asked for.
            fields = max(chances[-1], ANSWERS if named else 0)
            weighed += _for_its_fields(excerpt, hit, fields, spent)
        weighed += _leads_in(excerpt, hit, own)
    return _best(weighed)


def raise_demand(viewer: Viewer, lead: Lead) -> None:
    """Move up the queue the proposals that would have answered. The question itself is not stored."""
    viewer.db.connection().execute(_DEMANDED, {"segments": as_array([lead.segment_id])})


def _texts(excerpt: Excerpt) -> list[str]:
    return [excerpt.title, *(each.sentence.text for each in excerpt.said)]


def _with_ticket(window: Window, hit: Hit) -> Window:
    if hit.ticket is None:
        return window
    return Window(window.title, [*window.said, ("", ticket_line(hit.ticket.state, hit.ticket.assignee))])


def _spent(viewer: Viewer, excerpts: list[Excerpt], entries: list[Found], *, retired: bool) -> list[Said]:
    """Find the sentences that the answer quotes, and those behind what has since been reversed or retired."""
    said = [each for excerpt in excerpts for each in excerpt.said]
    quotes = [(quote.segment_id, quote.quote) for entry in entries for quote in entry.evidence]
    if retired and said:
        segments = as_array({each.segment.id for each in said})
        quotes += viewer.db.connection().execute(_RETIRED, {"segments": segments}).tuples()
    return [
        each
        for each in said
        for id, quote in quotes
        if id == each.segment.id and (quote in each.sentence.text or each.sentence.text in quote)
    ]


def _leads_in(excerpt: Excerpt, hit: Hit, chances: list[float]) -> Iterator[_Weighed]:
    chances = [chance * each.may_answer for each, chance in zip(excerpt.said, chances, strict=True)]
    for index, chance in enumerate(chances):
        if chance >= ANSWERS:
            bar, said = max(ANSWERS, CLOSE_TO_BEST * chance), excerpt.said[index]
            together = [
                near
                for near in range(max(0, index - 1), min(len(chances), index + 2))
                if chances[near] >= bar
                and (excerpt.said[near].passage.id, excerpt.said[near].segment.id) == (said.passage.id, said.segment.id)
            ]
            yield _Weighed(chance, _lead(excerpt, hit, together[0], together[-1]))


def _for_its_fields(excerpt: Excerpt, hit: Hit, chance: float, spent: list[Said]) -> Iterator[_Weighed]:
    usable = (index for index, each in enumerate(excerpt.said) if not each.is_context and each not in spent)
    if chance >= ANSWERS and (index := next(usable, None)) is not None:
        yield _Weighed(chance, _lead(excerpt, hit, index, index).model_copy(update={"replying_to": None}))


def _lead(excerpt: Excerpt, hit: Hit, first: int, last: int) -> Lead:
    said = excerpt.said[first]
    passage, segment = said.passage, said.segment
    before = [each.sentence.text for each in excerpt.said[:first] if each.segment.id != segment.id][-2:]
    own = {"id": passage.id, "text": passage.text, "speakers": passage.speakers}
    return Lead(
        **dict(hit) | own | {"at": segment.at or passage.at, "url": segment.url or passage.url},
        highlight=passage.text[said.sentence.start : excerpt.said[last].sentence.end],
        speaker=segment.speaker,
        start_ms=None if segment.start_ms is None else int(segment.start_ms),
        replying_to=next(filter(is_question, reversed(before)), None),
        segment_id=segment.id,
    )


def _best(weighed: list[_Weighed]) -> list[Lead]:
    """Keep one lead for each passage, and one for the same words."""
    ranked, leads = sorted(weighed, key=lambda each: -each.chance), []
    for each in ranked:
        is_new = all(each.lead.id != lead.id and each.lead.highlight != lead.highlight for lead in leads)
        if is_new and each.chance >= CLOSE_TO_BEST * ranked[0].chance:
            leads.append(each.lead)
    return leads[:MOST_LEADS]
