"""A statement that a person or an agent offers: an entry where they may write, and a proposal otherwise."""

import re
from collections.abc import Collection
from typing import Literal
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from rapidfuzz import fuzz
from sqlalchemy import func, select

from ...access.check import Viewer
from ...access.paths import is_agent_area
from ...access.rights import audience_for_writing, require_switched_on, require_takes_more, writes
from ...access.write_grants import is_granted
from ...distill.embeddings import embed
from ...schema.database import lock
from ...schema.errors import BadInput
from ...schema.tables.access import Audience, Space
from ...schema.tables.knowledge import Entry, Proposal
from ...schema.tables.search import Passage
from ..review.judging import Judge, statement_mark
from ..review.neighbours import comparable_audiences, neighbours
from ..review.reviewers import screen_statement
from ..review.states import INSTRUCTION
from ..search.indexes import indexes
from .history import add_entry, remember

Outcome = Literal["saved", "proposed", "already on record", "already proposed", "already rejected", "already captured"]

SAME_WORDS = 92  # percent
_CITATION_MARKS = re.compile(r" (\[\d{1,3}\]){1,20}(?=\s|$)")


class Contributed(BaseModel):
    outcome: Outcome
    space: str
    entry_id: UUID | None = None
    proposal_id: UUID | None = None
    passage_id: UUID | None = None


def writes_at_once(viewer: Viewer, space: Space, groups: Collection[int] = ()) -> bool:
    """A person who writes the space; an agent in its own areas, or under a grant from someone in these groups."""
    if not viewer.caller.is_agent:
        return writes(viewer, space)
    return (is_agent_area(space.path) and writes(viewer, space)) or is_granted(viewer, space, groups)


def contribute(viewer: Viewer, space: Space, statement: str, kind: str, *, flags: tuple[str, ...] = ()) -> Contributed:
    """With any `flags`, it waits for a person even where the caller could write."""
    db, caller = viewer.db, viewer.caller
    require_takes_more(viewer, space)
    if caller.is_agent:
        require_switched_on(space, "agent_saves")
        statement = _CITATION_MARKS.sub("", statement).strip()
    verdict = screen_statement(viewer, space, statement)
    if not verdict.text.strip():
        raise BadInput("The statement is empty.")
    audience = db.get_one(Audience, audience_for_writing(viewer, space))
    flags += (INSTRUCTION,) if verdict.instruction and (caller.is_agent or not writes(viewer, space)) else ()
    at_once = writes_at_once(viewer, space, audience.group_ids) and not flags
    vector = embed([verdict.text])[0]
    lock(db, f"contribute to {audience.id}")
    known, contradicted = compare(viewer, audience, verdict.text, vector, at_once=at_once)
    if known:
        return known

    fields = {"audience_id": audience.id, "kind": kind, "statement": verdict.text}
    if at_once:
        entry = Entry(**fields, origin="agent" if caller.is_agent else "written", author_id=caller.signature)
        remember(db, add_entry(db, entry, "written"), vector)
        viewer.audited["id"] = str(entry.id)
        return Contributed(outcome="saved", space=space.path, entry_id=entry.id)
    proposal = Proposal(**fields, embedding=vector, flags=list(flags), proposed_by=caller.signature)
    proposal.confidence, proposal.fingerprint = 0.7, statement_mark(verdict.text)
    if contradicted and not is_agent_area(space.path):  # a note must not hide the company's entry from its person
        proposal.op, proposal.target_id = "supersede", contradicted
    db.add(proposal)
    db.flush()
    viewer.audited["id"] = str(proposal.id)
    return Contributed(outcome="proposed", space=space.path, proposal_id=proposal.id)


def compare(
    viewer: Viewer,
    audience: Audience,
    statement: str,
    vector: NDArray[np.float32],
    *,
    at_once: bool,
    besides: UUID | None = None,
) -> tuple[Contributed | None, UUID | None]:
    """What a statement for this audience repeats, or else the standing entry that it contradicts."""
    is_agent, path = viewer.caller.is_agent, audience.space.path
    comparable = set(comparable_audiences(viewer.db, audience)).intersection(viewer.audiences)
    # An agent must not bring back what it was served, even from a narrower space, as new knowledge.
    served = set(viewer.audiences) - _own_areas(viewer) if is_agent else set()
    near = neighbours(viewer.db, list(comparable | served), statement, vector, Judge())
    overrules = at_once and (not is_agent or is_agent_area(path))  # a colleague's proposal does not hold these up
    for each in near:
        row = each.row
        if each.relation != "repeats" or row.id == besides:
            continue
        if row.status == "active" and (is_agent or each.stands):
            return Contributed(outcome="already on record", space=row.audience.space.path, entry_id=row.id), None
        in_the_way = row.audience_id == audience.id if is_agent_area(path) else row.audience_id in comparable
        if isinstance(row, Proposal) and in_the_way and not overrules:
            outcome = "already rejected" if row.status == "rejected" else "already proposed"
            return Contributed(outcome=outcome, space=row.audience.space.path, proposal_id=row.id), None
    if is_agent and (passage_id := _captured(viewer, statement)):
        return Contributed(outcome="already captured", space=path, passage_id=passage_id), None
    replaced = [each for each in near if each.relation == "replaces" and isinstance(each.row, Entry)]
    replaced = [each for each in replaced if each.row.audience_id in comparable]
    return None, max(replaced, key=lambda each: each.replaces).row.id if replaced else None


def _own_areas(viewer: Viewer) -> set[int]:
    """An agent may propose to colleagues what it first noted for itself."""
    personal = (
        select(Audience.id, Space.path)
        .join(Space)
        .where(Space.kind == "person", Audience.id == func.any(viewer.audiences))
    )
    return {id for id, path in viewer.db.execute(personal) if is_agent_area(path)}


def _captured(viewer: Viewer, statement: str) -> UUID | None:
    indexes().catch_up()
    numbers = indexes().keywords.best(statement, viewer.lead_audiences(), entries=False, most=5)
    passages = viewer.db.execute(select(Passage.id, Passage.text).where(Passage.number == func.any(list(numbers))))
    return next((id for id, text in passages if statement in text or fuzz.ratio(statement, text) >= SAME_WORDS), None)
