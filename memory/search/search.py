"""Search over approved entries and unreviewed passages."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Row, Select, bindparam, func, select, text

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...schema.bulk import as_array
from ...schema.requests import Retrieval, SearchRequest
from ...schema.tables.knowledge import Entry
from ...schema.tables.search import Passage
from ..captures.tickets import Ticket, ticket_of, tickets_of
from ..entries.evidence import EvidenceView, evidence_of
from ..entries.history import as_it_was, current
from ..entries.servable import for_purpose
from ..served import Served, shaped
from .candidates import DEPTH, Candidate, Question, candidates, kept_by, prepare
from .filters import entry_conditions, passage_conditions
from .indexes import indexes
from .ranking import MEANING, MEANING_TO_ASK, fused, rank_places
from .relevance import bearing
from .ticket_keys import keys_in, keys_of, spellings
from .words import terms

ENTRY_DEPTH = 30
LOOSELY = 0.7  # an entry that bears on the question this much is still found, after the best passages
SURELY_MEANT = 0.5  # the similarity at which a text is found for a word that is otherwise unknown
SHORTEST_MEANT = 20  # characters. "zzz" and "lgtm" are close to any nonsense

RankedEntry = tuple[Row[Any], Candidate]


class Hit(BaseModel):
    type: Literal["entry", "passage"]
    id: UUID
    text: str
    external_id: str | None
    url: str | None
    title: str
    capture_id: UUID | None
    speakers: list[str]
    at: datetime | None
    kind: str | None = None
    origin: str | None = None  # of an entry. `agent`: an agent wrote it, and no person reviewed it
    ticket: Ticket | None = None  # the issue that it comes from. Absent with `as_of`, as only its latest state is known


class SearchReply(Served):
    hits: list[Hit]
    notices: list[str]


@dataclass(frozen=True, slots=True)
class Found:
    hit: Hit
    similarity: float | None
    segment_ids: list[int]
    evidence: list[EvidenceView]
    recorded_at: datetime | None = None  # of an entry

    def bearing(self, question: Question, context: str = "") -> float:
        sources = (f"{quote.title} {quote.speaker} {quote.quote}" for quote in self.evidence)
        return bearing(question.text, self.words, self.similarity, " ".join([*sources, context]))

    @property
    def words(self) -> str:
        return " ".join([self.hit.text, self.hit.title, *self.hit.speakers])


_AT_PLACES = text(
    """
    SELECT * FROM (
        -- Two sources can hold the same note.
        SELECT DISTINCT ON (external_key, position, text)
            passages.id, number, text, external_id, passages.url, heading, capture_id, speakers, at, segment_ids, rank,
            finished, CASE WHEN finished IS NOT NULL THEN details END AS details
        FROM unnest((SELECT CAST(:captures AS uuid[])), (SELECT CAST(:positions AS int[])))
            WITH ORDINALITY AS place (capture_id, position, rank)
        JOIN passages USING (capture_id, position) JOIN captures ON captures.id = capture_id
        ORDER BY external_key, position, text, rank
    ) AS once
    ORDER BY rank LIMIT (SELECT CAST(:most AS int))
    """
)


def search(caller: Caller, request: SearchRequest) -> SearchReply:
    question = prepare(request.query)
    with viewing(caller, "search", request) as viewer:
        # A reviewed entry that bears on the question comes before any raw passage.
        entries = matching_entries(viewer, question, request)
        passages = matching_passages(viewer, question, request)
        close = [entry for entry in entries if entry.bearing(question) >= 1]
        loose = [entry for entry in entries if entry.bearing(question) < 1]
        ranked, keys = close + passages[:3] + loose + passages[3:], keys_in(question.text)
        hits = sorted((each.hit for each in ranked), key=lambda hit: not _is_about(hit, keys))[: request.limit]
        viewer.audited["served"] = [hit.id.hex for hit in hits]
        return shaped(viewer, SearchReply(hits=hits, notices=notices(viewer, question)))


def _is_about(hit: Hit, keys: set[str]) -> bool:
    """Tell whether the hit comes from one of these tickets, or is an entry that names one."""
    if not keys:
        return False
    named = keys_in(hit.text) if hit.type == "entry" else keys_of(hit.title)
    return bool(keys & (named | spellings(hit.ticket.key) if hit.ticket else named))


def notices(viewer: Viewer, question: Question) -> list[str]:
    stale = [
        f"The source '{key}' is stale, so its content is hidden until it refreshes." for key in viewer.stale_sources
    ]
    building = ["The search indexes are still being built, so some results may be missing."] * indexes().is_building
    behind = bool(question.vector and not building and indexes().unembedded_entries(viewer.audiences))
    return (
        stale
        + building
        + ["Some entries are still being indexed, so they were matched by keyword only."] * behind
        + ([] if question.vector else ["The embedding model is missing, so only keywords were matched."])
    )


def matching_passages(viewer: Viewer, question: Question, request: SearchRequest) -> list[Found]:
    """Find the passages that a plain search lists, best first."""
    passages = find_passages(viewer, question, request.limit, request)
    return [] if _means_nothing(viewer, question, ((each.hit.text, each.similarity) for each in passages)) else passages


def matching_entries(viewer: Viewer, question: Question, request: SearchRequest) -> list[Found]:
    """Find the standing entries that bear on the question at least loosely, best first."""
    ranked = _ranked_entries(viewer, question, request.limit, request)
    if _means_nothing(viewer, question, ((row.text, each.similarity) for row, each in ranked)):
        return []
    corrections = set(question.spelling(viewer).corrections)
    corrected = {row.id for row, _ in ranked if corrections and corrections.intersection(terms(row.text))}
    nearest = [
        (row, each)
        for row, each in ranked
        if row.id in corrected
        or bearing(question.text, f"{row.text} {row.topic}", each.similarity, question.text) >= LOOSELY
    ]
    # Names are weighed afterwards, as one may stand in the evidence and not in the statement.
    entries = _with_evidence(viewer, nearest[: 2 * request.limit], request)
    return [each for each in entries if each.hit.id in corrected or each.bearing(question) >= LOOSELY][: request.limit]


def _means_nothing(viewer: Viewer, question: Question, nearest: Iterable[tuple[str, float | None]]) -> bool:
    """Tell whether the question is nonsense, given the nearest texts and their similarities. Even nonsense has some."""
    return question.spelling(viewer).is_nonsense and not any(
        len(words) >= SHORTEST_MEANT and (similarity or 0) >= SURELY_MEANT for words, similarity in nearest
    )


def find_passages(viewer: Viewer, question: Question, most: int, request: Retrieval) -> list[Found]:
    """Find the `most` best passages within the request's filters, however little they bear on the question."""
    if request.kind:  # only entries have one
        return []
    conditions = passage_conditions(request)
    allowed = select(Passage.number).where(Passage.entry_id.is_(None), *conditions) if conditions else None
    found = candidates(
        viewer, question, viewer.lead_audiences(), entries=False, depth=max(DEPTH, most), allowed=allowed
    )
    places = rank_places(found, question, 1000 if conditions else 2 * most + 20)
    if not places:
        return []
    captures, positions = map(as_array, zip(*places, strict=True))
    values = {"captures": captures, "positions": positions, "most": None if conditions else most}
    rows = viewer.db.connection().execute(_AT_PLACES, values).all()
    if allowed is not None:  # a candidate's neighbours have not been through the filter
        kept = kept_by(viewer, allowed, [row.number for row in rows])
        rows = [row for row in rows if row.number in kept][:most]
    similarity = {candidate.number: candidate.similarity for candidate in found}
    return [Found(_passage_hit(row, request), similarity.get(row.number, 0.0), row.segment_ids, []) for row in rows]


def _passage_hit(row: Row[Any], request: Retrieval) -> Hit:
    return Hit(
        type="passage",
        id=row.id,
        text=row.text,
        external_id=row.external_id,
        url=row.url,
        title=row.heading,
        capture_id=row.capture_id,
        speakers=row.speakers,
        at=row.at,
        ticket=None if request.as_of else ticket_of(row.heading, row.finished, row.details),
    )


def find_entries(viewer: Viewer, question: Question, most: int, request: Retrieval) -> list[Found]:
    """Find the `most` nearest standing entries within the request's filters, however little they bear on it."""
    meaning = MEANING if keys_in(question.text) else MEANING_TO_ASK  # to an embedding, all keys look alike
    return _with_evidence(viewer, _ranked_entries(viewer, question, most, request, meaning)[:most], request)


def _ranked_entries(
    viewer: Viewer, question: Question, most: int, request: Retrieval, meaning: float = MEANING
) -> list[RankedEntry]:
    conditions = entry_conditions(request)
    allowed = select(Passage.number).join(Entry).where(current(request.as_of), *conditions) if conditions else None
    found = candidates(viewer, question, viewer.audiences, entries=True, depth=max(ENTRY_DEPTH, most), allowed=allowed)
    if not found:
        return []
    standing, numbers = for_purpose(viewer, _standing(request.as_of)), as_array(each.number for each in found)
    rows = {row.number: row for row in viewer.db.connection().execute(standing, {"numbers": numbers})}
    ranked = (found[index] for index in (-fused(found, meaning)).argsort(kind="stable"))
    return [(rows[each.number], each) for each in ranked if each.number in rows]


def _with_evidence(viewer: Viewer, ranked: list[RankedEntry], request: Retrieval) -> list[Found]:
    evidence = evidence_of(viewer, entries=[row.id for row, _ in ranked])
    quoted = {quote.capture_id for row, _ in ranked for quote in evidence[row.id]}
    tickets = {} if request.as_of else tickets_of(viewer, quoted)
    results = []
    for row, each in ranked:
        basis = [quote for quote in evidence[row.id] if not quote.corroborates]
        first = basis[0] if basis else None
        hit = Hit(
            type="entry",
            id=row.id,
            text=row.text,
            external_id=first and first.external_id,
            url=first and first.url,
            title="" if viewer.scope.is_outside_reply else row.topic,  # only the statement was cleared
            capture_id=first and first.capture_id,
            speakers=[] if viewer.scope.is_outside_reply else each.speakers,
            at=row.happened_at,
            kind=row.kind,
            origin=row.origin,
            ticket=first and tickets.get(first.capture_id),
        )
        results.append(Found(hit, each.similarity, [quote.segment_id for quote in basis], basis, row.created_at))
    return results


@lru_cache(maxsize=2)
def _standing(as_of: datetime | None) -> Select[*tuple[Any, ...]]:
    statement = as_it_was("statement", as_of) if as_of else Entry.statement
    columns = Passage.number, Entry.id, statement.label("text"), Entry.kind, Entry.origin, Entry.topic
    standing = select(*columns, Entry.happened_at, Entry.created_at).join(Entry)
    return standing.where(Passage.number == func.any(bindparam("numbers")), current(as_of))
