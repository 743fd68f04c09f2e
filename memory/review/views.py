"""What a reviewer is shown of a proposal."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import func, select, text
from sqlalchemy.orm import selectinload

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.groups import audience_of
from ...access.membership import readers_of
from ...access.readers import Readers, describe_audiences, name_people
from ...schema.tables.access import Audience
from ...schema.tables.captures import Capture
from ...schema.tables.knowledge import Entry, Proposal
from ..entries.evidence import EvidenceView, evidence_of
from ..entries.read import EntryLink
from ..entries.related import Related, including, related_to_proposals
from ..lookup import find
from .judging import is_later
from .reviewers import Lane, my_lanes
from .states import NEW_OPS, OLDER, OPEN
from .targets import targets_of

CONTEXT = 2  # segments on each side of a quote

Place = tuple[UUID, int]  # a capture and a position in it

_AT_PLACES = text(
    """
    SELECT id, capture_id, position, speaker, text, at FROM segments
    WHERE capture_id = ANY(CAST(:captures AS uuid[])) AND state <> 'deleted'
    AND (capture_id, position) IN (SELECT * FROM unnest(CAST(:captures AS uuid[]), CAST(:positions AS int[])))
    """
)


class Target(EntryLink):
    evidence: list[EvidenceView]


class ProposalView(BaseModel):
    id: UUID
    op: str
    kind: str
    statement: str
    flags: list[str]
    doubt: str | None  # why it is flagged as unsupported
    evidence: list[EvidenceView]
    corroboration: list[EvidenceView]
    topic: str
    entities: list[str]
    who: str
    happened_at: datetime | None
    space: str
    proposed_by: str
    reason: str | None
    created_at: datetime
    target: Target | None  # the entry that it changes or supersedes
    replaces: list[EntryLink]  # earlier proposals that it reverses, which need no decision of their own


class ContextLine(BaseModel):
    speaker: str
    text: str
    quotes: list[str]
    at: datetime | None


class ProposalDetail(ProposalView):
    context: list[ContextLine]
    readers: Readers
    gaining: Readers | None  # for a promotion whose original the reviewer can read: those who cannot
    narrower_than_space: bool  # so it could be shared with the rest of the space
    reviewable: bool
    related: list[Related]  # the nearest standing entries that this person can read, nearest first


def get_proposal(caller: Caller, id: str | UUID) -> ProposalDetail:
    with viewing(caller, "proposal.read") as viewer:
        proposal = find(viewer, Proposal, id, OPEN)
        caller.require_person("review")
        return proposal_detail(viewer, proposal)


def proposal_detail(viewer: Viewer, proposal: Proposal) -> ProposalDetail:
    return proposal_details(viewer, proposal_views(viewer, [proposal.id]))[0]


def proposal_details(viewer: Viewer, views: Sequence[ProposalView]) -> list[ProposalDetail]:
    db = viewer.db
    placed = select(Proposal.id, Audience, Capture.container_name).join_from(Proposal, Audience)
    placed = placed.outerjoin(Capture, Capture.id == Proposal.capture_id)
    rows = db.execute(placed.where(Proposal.id == func.any([view.id for view in views]))).all()
    lanes = {id: Lane(audience.id, container) for id, audience, container in rows}
    audiences = {audience.id: audience for _, audience, _ in rows}
    readers = describe_audiences(db, audiences.values())
    mine, threads = my_lanes(viewer, set(lanes.values())), _threads(viewer, views)
    related = _related(viewer, views)
    return [
        ProposalDetail(
            **dict(view),
            context=_context(view, threads),
            readers=readers[lane.audience_id].readers,
            gaining=_gaining(viewer, view, audiences[lane.audience_id]),
            narrower_than_space=readers[lane.audience_id].narrowed,
            reviewable=lane in mine,
            related=related.get(view.id, []),
        )
        for view in views
        if (lane := lanes.get(view.id))
    ]


def _related(viewer: Viewer, views: Sequence[ProposalView]) -> dict[UUID, list[Related]]:
    related = related_to_proposals(viewer, [view.id for view in views if view.op in (*NEW_OPS, "promote")])
    for view in views:
        if view.op == "supersede" and view.target and (entry := viewer.db.get(Entry, view.target.id)):
            related[view.id] = including(related[view.id], entry)
    return related


def _threads(viewer: Viewer, views: Sequence[ProposalView]) -> dict[Place, Any]:
    places = {place for view in views for place in _places(view)}
    values = {"captures": [id for id, _ in places], "positions": [position for _, position in places]}
    return {(row.capture_id, row.position): row for row in viewer.db.connection().execute(_AT_PLACES, values)}


def _places(view: ProposalView) -> list[Place]:
    offsets = range(-CONTEXT, CONTEXT + 1)
    return sorted({(quote.capture_id, quote.position + offset) for quote in view.evidence for offset in offsets})


def _context(view: ProposalView, threads: dict[Place, Any]) -> list[ContextLine]:
    return [
        ContextLine(
            speaker=row.speaker,
            text=row.text,
            at=row.at,
            quotes=[quote.quote for quote in view.evidence if quote.segment_id == row.id],
        )
        for place in _places(view)
        if (row := threads.get(place))
    ]


def _gaining(viewer: Viewer, view: ProposalView, waiting_in: Audience) -> Readers | None:
    if view.op != "promote" or view.target is None:
        return None
    wide, narrow = audience_of(viewer.db, waiting_in.space), viewer.db.get_one(Entry, view.target.id).audience
    readers = readers_of(viewer.db, [wide, narrow])
    return name_people(viewer.db, "Will gain access", readers[wide.id] - readers[narrow.id])


def proposal_views(viewer: Viewer, ids: Sequence[UUID]) -> list[ProposalView]:
    if not ids:
        return []
    rows = select(Proposal).where(Proposal.id == func.any(list(ids))).options(selectinload(Proposal.audience))
    proposals = {proposal.id: proposal for proposal in viewer.db.scalars(rows)}
    changing = [proposal.id for proposal in proposals.values() if proposal.target_id or proposal.reverses_id]
    targets = targets_of(viewer, changing) if changing else {}
    evidence = evidence_of(viewer, proposals=ids, entries=[entry.id for entry in targets.values()])
    folded = viewer.db.scalars(select(Proposal).where(Proposal.folded_into == func.any(list(ids)))).all()
    views = []
    for proposal in (proposals[id] for id in ids if id in proposals):
        entry, quotes = targets.get(proposal.id), evidence[proposal.id]
        target = entry and Target(id=entry.id, statement=entry.statement, evidence=evidence[entry.id])
        is_new = proposal.op in NEW_OPS
        is_older = is_new and entry and not is_later(proposal.happened_at, entry.happened_at)
        if target and not is_new:
            quotes = target.evidence
        views.append(
            ProposalView(
                id=proposal.id,
                op=("supersede" if target else "create") if is_new else proposal.op,
                kind=proposal.kind,
                statement=proposal.statement,
                flags=[*proposal.flags, OLDER] if is_older else proposal.flags,
                doubt=proposal.doubt,
                evidence=[quote for quote in quotes if not quote.corroborates],
                corroboration=[quote for quote in quotes if quote.corroborates],
                topic=proposal.topic,
                entities=proposal.entities,
                who=proposal.who,
                happened_at=proposal.happened_at,
                space=proposal.audience.space.path,
                proposed_by=proposal.proposed_by,
                reason=proposal.reason,
                created_at=proposal.created_at,
                target=target,
                replaces=[EntryLink.model_validate(old) for old in folded if old.folded_into == proposal.id],
            )
        )
    return views
