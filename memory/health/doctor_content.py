"""Findings about entries and notes. The session decides which are seen, so a finding rests only on those."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from ...access.caller import SHELL, Caller
from ...access.membership import groups_of, people_in, readers_of
from ...schema.errors import Unavailable
from ...schema.tables.access import Audience, Space
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Entry, Proposal
from ...schema.tables.search import Passage, Vector
from ..entries.history import current
from ..review.judging import Judge, is_same_wording
from ..review.neighbours import comparable_audiences
from ..spaces.restricted_names import named_in, restricted_spaces
from .doctor_findings import Finding, Subject
from .doctor_policy import RECENT

NEWEST = 5_000  # the entries that are compared with all others, which keeps the work linear
NEAREST = 4
NEAR = 0.6  # the cosine from which two entries are worth judging
MOST_JUDGED = 500  # pairs, at 15 ms each
COMPARED_AT_ONCE = 250
BLOCK = 100


@dataclass(frozen=True, slots=True)
class Content:
    db: Session
    caller: Caller

    def subject(self, id: UUID, text: str, type: str = "entry") -> Subject:
        return Subject(type=type, id=id, text=None if self.caller is SHELL else text)


def content_findings(content: Content) -> Iterator[Finding]:
    for check in _restricted_names, _alike, _overdue, _delegated:
        yield from check(content)


def _restricted_names(content: Content) -> Iterator[Finding]:
    """Only for those who know of the named space: to anyone else, the finding would say what the word is."""
    db, mine = content.db, groups_of(content.db, content.caller.person_id)
    entries = select(Entry.id, Entry.statement, Entry.statement).where(current())
    notes = select(Capture.id, Segment.text, Capture.title).join(Segment).where(Segment.state == "stored")
    notes = notes.where(Capture.kind.in_(["document", "note"]))
    in_use = select(Entry.audience_id).union(select(Capture.audience_id).where(Capture.kind.in_(["document", "note"])))
    audiences = db.scalars(select(Audience).join(Space).where(Audience.id.in_(in_use), Space.kind != "person")).all()
    readers, may_know = readers_of(db, audiences), people_in(db, db.scalars(select(Space.readers_id)).all())
    for audience in audiences:
        spaces = [
            space
            for space in restricted_spaces(db, audience.space)
            if (content.caller.is_admin or space.readers_id in mine)
            and readers[audience.id] - may_know.get(space.readers_id, set())
        ]
        for type, texts, table in (("entry", entries, Entry), ("capture", notes, Capture)) if spaces else ():
            for id, shown, space in _naming(db.execute(texts.where(table.audience_id == audience.id)).all(), spaces):
                yield Finding(
                    check="restricted-name",
                    severity="warning",
                    message=f"This {type} in {audience.space.path} names {space.path}, which not all its readers read.",
                    fix=f"Reword it with `onrecord entry edit {id}`." if type == "entry" else "Edit it at its source.",
                    subjects=[content.subject(id, shown, type)],
                )


def _naming(rows: Sequence[Row[UUID, str, str]], spaces: Sequence[Space]) -> list[tuple[UUID, str, Space]]:
    """Most texts name nothing, so they are tried a block at a time."""
    found = []
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        if named := named_in("\n".join(text for _, text, _ in block), spaces):
            found += [(id, shown, space) for id, text, shown in block for space in named_in(text, named)]
    return list(dict.fromkeys(found))


def _alike(content: Content) -> Iterator[Finding]:
    db = content.db
    vector = func.halfvec_send(Vector.embedding).label("vector")
    standing = select(Entry.id, Entry.statement, Entry.audience_id, Entry.promoted_from, vector).where(current())
    standing = standing.outerjoin(Passage, Passage.entry_id == Entry.id)
    standing = standing.outerjoin(Vector, Vector.number == Passage.number)
    every = db.execute(standing.order_by(Entry.created_at.desc(), Entry.id)).all()
    rows = [row for row in every if row.vector]
    if len(rows) < len(every):
        message = f"Entries that are not indexed yet, and so were not compared: {len(every) - len(rows):,}."
        yield Finding(check="not-compared", severity="note", message=message, fix="Run `onrecord process`.")
    if len(rows) > NEWEST:
        message = f"The newest {NEWEST:,} entries were compared with all others, but older ones not with each other."
        yield Finding(check="not-compared", severity="note", message=message, fix="Run the doctor regularly.")

    peers = _peers(db, {row.audience_id for row in rows})
    near = sorted(_near_pairs(rows, peers), key=lambda pair: (-pair[2], pair))
    pairs = [(rows[new], rows[old]) for new, old, _ in near if rows[new].promoted_from != rows[old].id]
    try:
        yield from _judged(content, pairs)
    except Unavailable as error:
        message = f"Entries that differ in wording were not compared. {error}"
        yield Finding(check="not-compared", severity="note", message=message, fix="Run the doctor again later.")


def _judged(content: Content, pairs: Sequence[tuple[Any, Any]]) -> Iterator[Finding]:
    """Report all pairs that have the same wording, and have the model judge the first of the others."""
    differing = []
    for new, old in pairs:
        if is_same_wording(new.statement, old.statement):
            yield _both_stand(content, new, old, "repeats")
        else:
            differing.append((new, old))
    if len(differing) > MOST_JUDGED:
        message = f"Of {len(differing):,} pairs of similar entries, the {MOST_JUDGED:,} most alike were compared."
        yield Finding(check="not-compared", severity="note", message=message, fix="An entry's page lists its nearest.")
    judgements = Judge().judge([(new.statement, old.statement) for new, old in differing[:MOST_JUDGED]])
    for (new, old), how in zip(differing, judgements, strict=False):
        if how.relation != "apart":
            yield _both_stand(content, new, old, how.relation)


def _both_stand(content: Content, new: Any, old: Any, relation: str) -> Finding:
    return Finding(
        check="duplicate" if relation == "repeats" else "conflict",
        severity="warning",
        message=f"These entries {'say the same' if relation == 'repeats' else 'seem to disagree'}, and both stand.",
        fix="Retire one with `onrecord entry supersede` or `archive`, or reword them to show how they differ.",
        subjects=[content.subject(row.id, row.statement) for row in (new, old)],
    )


def _peers(db: Session, ids: set[int]) -> dict[int, set[int]]:
    """For each audience, those that are within it or that it is within."""
    peers = defaultdict(set)
    for audience in db.scalars(select(Audience).where(Audience.id == func.any(list(ids)))).all():
        for other in comparable_audiences(db, audience):
            peers[audience.id].add(other)
            peers[other].add(audience.id)
    return peers


def _near_pairs(rows: Sequence[Any], peers: dict[int, set[int]]) -> Iterator[tuple[int, int, float]]:
    """Each of the first rows with its nearest later ones among its peers'. pgvector sends a header of four bytes."""
    vectors = np.array([np.frombuffer(row.vector, ">f2", offset=4) for row in rows], np.float32)
    audiences = np.array([row.audience_id for row in rows])
    newest = np.argsort(audiences[:NEWEST])  # a block then has few audiences, and so fewer rows to be compared with
    for start in range(0, len(newest), COMPARED_AT_ONCE):
        block = newest[start : start + COMPARED_AT_ONCE]
        comparable = {id: np.isin(audiences, list(peers[id])) for id in set(audiences[block].tolist())}
        others = np.flatnonzero(np.any(list(comparable.values()), axis=0))
        for first, scores in zip(block.tolist(), vectors[block] @ vectors[others].T, strict=True):
            near = np.flatnonzero(scores >= NEAR)
            near = near[(others[near] > first) & comparable[rows[first].audience_id][others[near]]]
            nearest = near[np.argpartition(-scores[near], NEAREST)[:NEAREST]] if len(near) > NEAREST else near
            yield from ((first, int(others[n]), float(scores[n])) for n in nearest)


def _overdue(content: Content) -> Iterator[Finding]:
    late = select(Entry).where(current(), Entry.confirm_on < datetime.now(UTC).date()).order_by(Entry.confirm_on)
    for entry in content.db.scalars(late):
        yield Finding(
            check="overdue",
            severity="warning",
            message=f"This entry in {entry.audience.space.path} was to be confirmed on {entry.confirm_on}.",
            fix="Its reviewer confirms or archives it in `onrecord review`.",
            subjects=[content.subject(entry.id, entry.statement)],
        )


def _delegated(content: Content) -> Iterator[Finding]:
    """Decisions of delegates, stand-ins and the readers of private evidence."""
    lately = select(Proposal.decided_by, Proposal.status, Space.path, Space.writers_id).select_from(Proposal)
    lately = lately.join(Audience).join(Space).where(Proposal.decided_at > func.now() - RECENT, Space.state == "open")
    rows = content.db.execute(lately).all()
    writers = people_in(content.db, {row.writers_id for row in rows})
    decided = Counter((path, by, status) for by, status, path, group in rows if by not in writers[group])
    for (path, by, status), number in sorted(decided.items()):
        yield Finding(
            check="delegated-decision",
            severity="note",
            message=f"Proposals in {path} that {by}, who does not write it, {status} lately: {number:,}.",
            fix="If that was not meant, end the delegation, and archive the entries with `onrecord entry archive`.",
        )
