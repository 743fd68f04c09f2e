"""What an agent can find out about itself: where it may read and save, and what became of its requests."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.paths import notes_path, working_path
from ...schema.requests import Limit, Scope
from ...schema.tables.access import Space
from ...schema.tables.knowledge import Proposal
from ..entries.contribute import writes_at_once
from ..served import Served, shaped
from ..spaces.manage import readable_spaces
from .inherited import standpoint


class ScopeView(BaseModel):
    path: str
    kind: str
    save: Literal["at once", "as a proposal", "no"]


class Scopes(Served):
    scopes: list[ScopeView]


class RequestList(Scope):
    limit: Limit = Field(default=20, description="The most requests to return.")


class RequestView(BaseModel):
    id: UUID
    op: str
    statement: str
    status: Literal["pending", "approved", "rejected"]
    reason: str | None
    entry_id: UUID | None
    created_at: datetime


class Requests(Served):
    requests: list[RequestView]


def list_scopes(caller: Caller, scope: Scope) -> Scopes:
    with viewing(caller, "scope.list", scope) as viewer:
        me = caller.person_id if caller.is_agent and not caller.is_bot else None
        spaces = readable_spaces(viewer, *([working_path(me), notes_path(me, caller.app)] if me else []))
        scopes = [ScopeView(path=space.path, kind=space.kind, save=_saving(viewer, space)) for space in spaces]
        return shaped(viewer, Scopes(scopes=scopes, place=standpoint(viewer).place))


def list_requests(caller: Caller, request: RequestList) -> Requests:
    """This app's own, newest first."""
    with viewing(caller, "request.list", request) as viewer:
        mine = select(Proposal).where(
            (Proposal.proposed_by == caller.signature) | Proposal.seconded_by.contains([caller.signature]),
            Proposal.statement != "",
        )
        views = [
            RequestView(
                **{name: getattr(row, name) for name in ("id", "op", "statement", "reason", "entry_id", "created_at")},
                status=row.status if row.status in ("approved", "rejected") else "pending",
            )
            for row in viewer.db.scalars(mine.order_by(Proposal.created_at.desc()).limit(request.limit))
            if not request.is_outside_reply
        ]
        return shaped(viewer, Requests(requests=views))


def _saving(viewer: Viewer, space: Space) -> Literal["at once", "as a proposal", "no"]:
    if space.state != "open" or (viewer.caller.is_agent and "agent_saves" in space.switched_off):
        return "no"
    return "at once" if writes_at_once(viewer, space) else "as a proposal"
