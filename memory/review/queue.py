"""The review queue: which proposals wait for this person, most valuable first."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Float, Select, case, cast, exists, func, select, tuple_

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...schema.errors import BadInput
from ...schema.requests import QueueFilter, QueueRequest, Scope
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Delegation, Entry, Evidence, Proposal
from ...schema.tables.sources import Source
from ..search.filters import Choices, choices
from .reviewers import Lane, container_name, my_lanes
from .states import OPEN
from .views import ProposalDetail, ProposalView, proposal_details, proposal_views

DAILY = 20

KIND_VALUE = {"decision": 1.0, "policy": 1.0, "process": 0.9, "risk": 0.85, "open-question": 0.7}
OTHER_KINDS = 0.85
CHANGE_VALUE = 0.3  # an entry that may be wrong matters more than one that is missing
DOUBT_COST = 0.5
# What a proposal loses for each better one from its source, and from its import, so that sources take turns.
SOURCE_TURN = IMPORT_TURN = 0.025
SIGHTING_VALUE = 0.2
DEMAND_VALUE = 0.2
LEARNT_VALUE = 0.8
LEARNT_FROM = 500  # the latest decisions
PRIOR_DECISIONS = 3  # as if each source and kind began with this many approvals and as many rejections


class Queue(BaseModel):
    proposals: list[ProposalView]
    next_cursor: str | None
    total: int


class Desk(BaseModel):
    """A page of the queue, with all that deciding needs."""

    proposals: list[ProposalDetail]
    next_cursor: str | None
    total: int
    choices: Choices | None  # on the first page
    imports: list[str] = []  # likewise


class SummaryRow(BaseModel):
    source: str | None
    imported: str | None  # the file or folder
    kind: str
    pending: int
    flagged: int
    oldest: datetime


class QueueSummary(BaseModel):
    pending: int
    parked: int
    decided_today: int
    left_today: int  # of the day's top twenty
    rows: list[SummaryRow]


def list_proposals(caller: Caller, request: QueueRequest) -> Queue:
    with viewing(caller, "proposal.list", Scope(space=request.space)) as viewer:
        return queue_page(viewer, request)


def review_desk(caller: Caller, request: QueueRequest) -> Desk:
    with viewing(caller, "proposal.list", Scope(space=request.space)) as viewer:
        page = queue_page(viewer, request)
        details, offered = proposal_details(viewer, page.proposals), None if request.cursor else choices(viewer)
        desk = Desk(proposals=details, next_cursor=page.next_cursor, total=page.total, choices=offered)
        if offered:
            named = select(Capture.imported).join(Proposal).where(OPEN, Capture.imported.is_not(None)).distinct()
            desk.imports = sorted(filter(None, viewer.db.scalars(named)))
        return desk


def queue_page(viewer: Viewer, request: QueueRequest) -> Queue:
    # The cursor keeps the moment of the first page, so deciding on one page does not reorder the next.
    moment, after = _parse(request.cursor) if request.cursor else (datetime.now(UTC), None)
    query, total = _waiting(viewer, request, moment if after else None)
    ranked = _in_turns(_valued(query, moment)).subquery()
    page = select(ranked).where(ranked.c.decided_at.is_(None))
    page = page.order_by(ranked.c.value.desc(), ranked.c.id.desc()).limit(request.limit + 1)
    rows = viewer.db.execute(page.where(tuple_(ranked.c.value, ranked.c.id) < after) if after else page).all()
    shown = rows[: request.limit]
    viewer.audited["served"] = [row.id.hex for row in shown]
    return Queue(
        proposals=proposal_views(viewer, [row.id for row in shown]),
        next_cursor=f"{moment.timestamp()!r}_{shown[-1].value!r}_{shown[-1].id}" if len(rows) > len(shown) else None,
        total=total,
    )


def summary(caller: Caller, wanted: QueueFilter) -> QueueSummary:
    with viewing(caller, "proposal.summary", Scope(space=wanted.space)) as viewer:
        return summarise(viewer, wanted)


def summarise(viewer: Viewer, wanted: QueueFilter) -> QueueSummary:
    counts = (
        Source.key.label("source"),
        Capture.imported,
        Proposal.kind,
        func.count().label("pending"),
        func.count().filter(func.cardinality(Proposal.flags) > 0).label("flagged"),
        func.min(Proposal.created_at).label("oldest"),
    )
    pending = waiting(viewer, wanted.model_copy(update={"parked": False})).with_only_columns(*counts)
    pending = pending.outerjoin(Source, Source.id == Capture.source_id)
    pending = pending.group_by(Source.key, Capture.imported, Proposal.kind)
    rows = [SummaryRow(**row) for row in viewer.db.execute(pending.order_by(func.count().desc())).mappings()]
    parked = waiting(viewer, wanted.model_copy(update={"parked": True})).with_only_columns(func.count())
    today = Proposal.decided_by == viewer.caller.person_id, Proposal.decided_at >= func.current_date()
    decided = viewer.db.scalars(select(func.count()).where(*today)).one()
    total = sum(row.pending for row in rows)
    return QueueSummary(
        pending=total,
        parked=viewer.db.scalars(parked).one(),
        decided_today=decided,
        left_today=min(total, max(0, DAILY - decided)),
        rows=rows,
    )


def waiting(viewer: Viewer, wanted: QueueFilter) -> Select[Any]:
    """The ids of the proposals that fit the filter and that this person may decide."""
    return _waiting(viewer, wanted)[0]


def _waiting(viewer: Viewer, wanted: QueueFilter, moment: datetime | None = None) -> tuple[Select[Any], int]:
    """Select what waits, or waited at that moment, and count what still does."""
    viewer.caller.require_person("review")
    query = select(Proposal.id).select_from(Proposal).outerjoin(Capture, Capture.id == Proposal.capture_id)
    waits = Proposal.status == ("parked" if wanted.parked else "pending")
    query = query.where(waits | (Proposal.decided_at > moment) if moment else waits)
    if wanted.imported:
        query = query.where(Capture.imported == wanted.imported)
    if wanted.source:
        query = query.where(Capture.source_id.in_(select(Source.id).where(Source.key == wanted.source).correlate(None)))
    if wanted.container:
        query = query.where(func.lower(func.ltrim(Capture.container_name, "#")) == container_name(wanted.container))
    if wanted.kind:
        query = query.where(Proposal.kind == wanted.kind)
    if wanted.issues:
        query = query.where(Capture.finished == (wanted.issues == "finished"))
    # A proposal's channel says who reviews it only where some review was handed over by channel.
    by_container = viewer.db.scalar(select(exists().where(Delegation.container.is_not(None))))
    place = [Proposal.audience_id, *([Capture.container_name] if by_container else [])]
    counted = viewer.db.execute(query.with_only_columns(func.count().filter(waits), *place).group_by(*place))
    lanes = {Lane(row[1], row[2] if by_container else None): row[0] for row in counted}
    mine = my_lanes(viewer, lanes, first=wanted.mine)
    total = sum(lanes[lane] for lane in mine)
    if not by_container or len(mine) == len(lanes):
        return query.where(Proposal.audience_id == func.any(list({lane.audience_id for lane in mine}))), total
    lane = func.concat(Proposal.audience_id, ":", Capture.container_name)
    return query.where(lane == func.any([f"{audience_id}:{container or ''}" for audience_id, container in mine])), total


def _valued(query: Select[Any], moment: datetime) -> Select[Any]:
    """Sightings and past decisions count only where this reviewer can read them."""
    sightings = (
        select(Evidence.proposal_id, func.count(Segment.capture_id.distinct()).label("count"))
        .join(Segment)
        .where(Evidence.corroborates, Evidence.proposal_id.is_not(None), Evidence.created_at <= moment)
        .group_by(Evidence.proposal_id)
        .subquery()
    )
    source_id = select(Capture.source_id).where(Capture.id == Proposal.capture_id).scalar_subquery().label("source_id")
    decided = select(source_id, Proposal.kind, Proposal.status).where(Proposal.decided_at <= moment)
    recent = decided.order_by(Proposal.decided_at.desc()).limit(LEARNT_FROM).subquery()
    approved = cast(func.count().filter(recent.c.status != "rejected") + PRIOR_DECISIONS, Float)
    rate = (approved / (func.count() + 2 * PRIOR_DECISIONS)).label("rate")
    learnt = select(recent.c.source_id, recent.c.kind, rate).group_by(recent.c.source_id, recent.c.kind).subquery()
    target = select(Entry.id).where(Entry.id == Proposal.target_id).scalar_subquery()  # null if it is hidden
    changes_an_entry = Proposal.target_id.is_not(None) & ((Proposal.op != "supersede") | target.is_not(None))
    value: ColumnElement[Any] = (
        Proposal.confidence * case(KIND_VALUE, value=Proposal.kind, else_=OTHER_KINDS)
        + case((changes_an_entry, CHANGE_VALUE), else_=0.0)
        - case((Proposal.doubt.is_not(None), DOUBT_COST), else_=0.0)
        + SIGHTING_VALUE * func.ln(cast(1 + func.coalesce(sightings.c.count, 0), Float))
        + DEMAND_VALUE * func.ln(cast(1 + Proposal.demand, Float))
        + LEARNT_VALUE * func.coalesce(learnt.c.rate, 0.5)
    )
    query = query.outerjoin(sightings, sightings.c.proposal_id == Proposal.id)
    query = query.outerjoin(learnt, (learnt.c.source_id == Capture.source_id) & (learnt.c.kind == Proposal.kind))
    is_newcomer = (Proposal.created_at > moment).label("is_newcomer")
    return query.add_columns(
        value.label("value"), Capture.source_id, Capture.imported, Proposal.decided_at, is_newcomer
    )


def _in_turns(valued: Select[Any]) -> Select[Any, Any, Any]:
    """Lower each proposal's value by its place within its source and its import.

    What was decided since the first page keeps its place, and what came since takes none, so later pages do not shift.
    """
    rows = valued.subquery().c

    def place(*within: ColumnElement[Any]) -> ColumnElement[Any]:
        best_first = rows.value.desc(), rows.id.desc()
        return cast(func.row_number().over(partition_by=(rows.is_newcomer, *within), order_by=best_first) - 1, Float)

    value = rows.value - SOURCE_TURN * place(rows.source_id) - IMPORT_TURN * place(rows.source_id, rows.imported)
    return select(rows.id, rows.decided_at, value.label("value"))


def _parse(cursor: str) -> tuple[datetime, tuple[float, UUID]]:
    try:
        moment, value, id = cursor.split("_")
        return datetime.fromtimestamp(float(moment), UTC), (float(value), UUID(id))
    except (ValueError, OverflowError, OSError):
        raise BadInput("cursor: give the `next_cursor` of the page before") from None
