"""The only way to widen: a new statement, approved by a writer of the wider space. Its evidence stays closed."""

from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.groups import audience_of
from ...access.membership import people_in
from ...access.rights import (
    clients_of,
    readable_audience,
    readable_space,
    require_switched_on,
    require_takes_more,
    writes,
)
from ...distill.embeddings import embed
from ...schema.database import worker_session
from ...schema.errors import BadInput, Conflict, Forbidden
from ...schema.requests import Approval, Name, Request, StatementText
from ...schema.tables.access import Space
from ...schema.tables.knowledge import Entry, Proposal
from ..entries.endings import ending_of, has_ended
from ..entries.history import current
from ..entries.read import access_entry
from ..lookup import find
from ..review.decide import approve
from ..review.states import INSTRUCTION, OPEN
from .wording import widened_statement


class Promotion(Request):
    statement: StatementText = Field(description="Written for the wider readers.")
    space: Name | None = Field(
        default=None, description="Default: the entry's own space, beyond its evidence's readers."
    )
    approve: bool = Field(default=False, description="If you write that space, approve it at once.")


class Promoted(BaseModel):
    proposal_id: UUID
    entry_id: UUID | None = None  # once approved


class SharedApproval(BaseModel):
    entry_id: UUID
    shared: Promoted


def promote(caller: Caller, id: str | UUID, promotion: Promotion) -> Promoted:
    with viewing(caller, "entry.promote") as viewer:
        entry = access_entry(viewer, id)
        if not viewer.db.scalar(select(current()).select_from(Entry).where(Entry.id == entry.id)):
            raise Conflict("Only an entry that stands can be promoted.")
        target = _target(viewer, entry, promotion)
        verdict = widened_statement(viewer, target, promotion.statement)
        # Until it is approved, only the target's writers may read the new statement.
        audience = audience_of(viewer.db, target, [target.writers_id])
        is_writer, viewer.audited["space"] = writes(viewer, target), target.path
    vector = embed([verdict.text])[0]  # to show its reviewer the nearest entries
    with worker_session() as db:
        as_read = select(Entry.id).filter_by(id=entry.id, status="active", audience_id=entry.audience_id)
        if not db.scalar(as_read.with_for_update()):
            raise Conflict("The entry changed meanwhile.")
        fields = {"op": "promote", "target_id": entry.id, "audience_id": audience.id, "statement": verdict.text}
        proposal = db.scalar(select(Proposal).filter_by(**fields).where(OPEN))
        if proposal is None:
            flags = [INSTRUCTION] if verdict.instruction else []
            proposal = Proposal(**fields, kind=entry.kind, flags=flags, proposed_by=caller.signature, embedding=vector)
            db.add(proposal)
    if promotion.approve and is_writer:
        return Promoted(proposal_id=proposal.id, entry_id=approve(caller, proposal.id, Approval()).entry_id)
    return Promoted(proposal_id=proposal.id)


def approve_and_share(caller: Caller, proposal_id: str | UUID, promotion: Promotion) -> SharedApproval:
    """Approves a proposal for its evidence's readers, and promotes it. A refused promotion approves nothing."""
    with viewing(caller, "proposal.share") as viewer:
        proposal = find(viewer, Proposal, proposal_id, OPEN)
        if proposal.op in ("archive", "promote"):
            raise BadInput("Only a new or reworded entry can be shared as it is approved.")
        if has_ended(ending_of(proposal)):
            raise Conflict("This has ended already, and only an entry that stands can be shared.")
        widened_statement(viewer, _target(viewer, proposal, promotion), promotion.statement)
    entry_id = approve(caller, proposal_id, Approval()).entry_id
    shared = promote(caller, entry_id, promotion.model_copy(update={"approve": True}))
    return SharedApproval(entry_id=entry_id, shared=shared)


def _target(viewer: Viewer, origin: Entry | Proposal, promotion: Promotion) -> Space:
    person_id, home = viewer.caller.require_person("promote an entry"), origin.audience.space
    if home.kind == "person" and home.path.split("/")[1] != person_id:
        raise Forbidden("Nobody promotes another person's personal entry.")
    target = require_takes_more(viewer, readable_space(viewer, promotion.space or home.path))
    for space in home, target:
        require_switched_on(space, "promotion")
    if readable_audience(viewer, target) == origin.audience_id:
        raise BadInput(f"All readers of {target.path} can read this already. Name a wider space.")
    if target.client_id and clients_of(viewer.db, origin.audience) - {target.client_id}:
        raise Forbidden("Nothing passes from one client to another.")
    if not set.intersection(*people_in(viewer.db, [target.readers_id, target.writers_id]).values()):
        raise BadInput(f"Nobody writes {target.path}, so nobody could approve this.")
    return target
