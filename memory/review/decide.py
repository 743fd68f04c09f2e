"""Approving and rejecting. This is the only place where a proposal becomes an entry, and only a person gets here."""

from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import func, select, update

from ...access import audit
from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.rights import readable_audience, require_switched_on
from ...access.spaces import require_open
from ...schema.crypto import digest
from ...schema.errors import BadInput, Conflict
from ...schema.requests import Approval, BulkRequest, Rejection, Scope
from ...schema.tables.captures import Capture
from ...schema.tables.knowledge import Entry, Evidence, Proposal, Supersession
from ..entries.history import add_entries, add_entry, remember, revise
from ..entries.quotes import OWN_STATEMENT, check_quotes, is_drawn_from_a_source
from ..entries.write import restate
from ..lookup import find
from ..spaces.wording import widened_statement
from ..typed import screen_remark
from .queue import waiting
from .reviewers import require_reviewer, screen_statement
from .states import CONFIRM, OPEN, SOURCE_CHANGED, unfold
from .views import targets_of


class Approved(BaseModel):
    entry_id: UUID
    notice: str | None = None


class Bulk(BaseModel):
    count: int
    left_out: int  # flagged proposals and changes to entries, which are decided one at a time
    confirm: str
    done: bool


def approve(caller: Caller, id: str | UUID, approval: Approval) -> Approved:
    with viewing(caller, "proposal.approve") as viewer:
        entry = _approve(viewer, _claim(viewer, id), approval)
        viewer.audited.update(entry=str(entry.id), edited=approval.statement is not None)
        is_own = entry.origin == "written" and is_drawn_from_a_source(viewer.db, entry)
        return Approved(entry_id=entry.id, notice=OWN_STATEMENT if is_own else None)


def reject(caller: Caller, id: str | UUID, rejection: Rejection) -> None:
    with viewing(caller, "proposal.reject") as viewer:
        _reject(viewer, _claim(viewer, id), screen_remark(rejection.reason))


def decide_in_bulk(caller: Caller, request: BulkRequest) -> Bulk:
    """Without `confirm` it only counts. With it, it decides exactly the proposals that were counted."""
    with viewing(caller, f"proposal.{request.action}_in_bulk", Scope(space=request.space)) as viewer:
        plain = (func.cardinality(Proposal.flags) == 0) & (Proposal.op == "create")
        rows = viewer.db.execute(waiting(viewer, request).add_columns(plain, Proposal.reverses_id)).all()
        superseding = targets_of(viewer, [id for id, _, reverses in rows if reverses])
        ids = sorted(id for id, is_plain, _ in rows if is_plain and id not in superseding)
        bulk = Bulk(count=len(ids), left_out=len(rows) - len(ids), confirm=digest(*map(str, ids)), done=False)
        if request.confirm is None:
            return bulk
        if request.action == "reject" and request.reason is None:
            raise BadInput("reason: rejecting needs one")
        reason = screen_remark(request.reason) if request.reason else ""
        _hold_captures(viewer, ids)
        still_open = select(Proposal).where(Proposal.id == func.any(ids), OPEN).order_by(Proposal.id)
        proposals = viewer.db.scalars(still_open.with_for_update()).all()
        if request.confirm != bulk.confirm or len(proposals) != len(ids):
            raise Conflict("The queue changed since it was counted, and nothing was decided. Count again.")
        for proposal in proposals:
            require_open(proposal.audience.space)
        if request.action == "approve":
            _approve_plain(viewer, proposals)
        else:
            for proposal in proposals:
                _reject(viewer, proposal, reason)
        for proposal in proposals:
            audit.record(viewer.db, caller, f"proposal.{request.action}", id=str(proposal.id), bulk=True)
        return bulk.model_copy(update={"done": True})


def _claim(viewer: Viewer, id: str | UUID) -> Proposal:
    proposal = find(viewer, Proposal, id, Proposal.statement != "")
    container = viewer.db.scalar(select(Capture.container_name).where(Capture.id == proposal.capture_id))
    require_reviewer(viewer, proposal.audience_id, container)
    _hold_captures(viewer, [proposal.id])
    proposal = find(viewer, Proposal, id, lock=True)
    if proposal.status in ("approved", "rejected"):
        raise Conflict(f"{proposal.decided_by} has already {proposal.status} this proposal.")
    return proposal


def _hold_captures(viewer: Viewer, ids: list[UUID]) -> None:
    """A deletion at the source then comes wholly before the decision or wholly after it."""
    theirs = select(Proposal.capture_id).where(Proposal.id == func.any(ids))
    viewer.db.execute(select(Capture.id).where(Capture.id.in_(theirs)).order_by(Capture.id).with_for_update(read=True))


def _approve(viewer: Viewer, proposal: Proposal, approval: Approval) -> Entry:
    db, reviewer = viewer.db, viewer.caller.require_person("approve")
    target = targets_of(viewer, [proposal.id]).get(proposal.id) if proposal.target_id or proposal.reverses_id else None
    if proposal.op in ("create", "supersede"):
        entry = _new_entry(viewer, proposal, approval, reviewer)
        if target:
            db.add(Supersession(old_id=target.id, new_id=entry.id, audience_id=entry.audience_id))
    elif proposal.op == "promote":
        entry = _promoted_entry(viewer, proposal, approval, reviewer)
    else:
        entry = _still_standing(viewer, proposal, target)
        if proposal.op == "archive":
            revise(db, entry, "archived", reviewer, status="archived")
        else:
            wording = approval.statement or (proposal.statement if proposal.statement != entry.statement else None)
            if CONFIRM in proposal.flags and entry.confirm_on and entry.confirm_on <= datetime.now(UTC).date():
                entry.confirm_on = None
            restate(
                viewer, entry, approval.model_copy(update={"statement": wording}), "updated" if wording else "confirmed"
            )
    proposal.entry_id = entry.id
    _close(viewer, proposal, "approved")
    return entry


def _approve_plain(viewer: Viewer, proposals: Sequence[Proposal]) -> None:
    """New entries that replace none, in a few statements however many there are."""
    reviewer = viewer.caller.require_person("approve")
    entries = [_as_proposed(proposal, reviewer) for proposal in proposals]
    add_entries(viewer.db, entries, "approved")
    for proposal, entry in zip(proposals, entries, strict=True):
        proposal.entry_id = entry.id
        _close(viewer, proposal, "approved")
    _hand_over_quotes(viewer, proposals)


def _still_standing(viewer: Viewer, proposal: Proposal, target: Entry | None) -> Entry:
    if target is not None:
        viewer.db.refresh(target, with_for_update=True)
    if target is None or target.status not in ("active", "suspended"):
        raise Conflict("The entry that this would change is no longer on record. Reject the proposal.")
    if target.status == "suspended" and SOURCE_CHANGED not in proposal.flags:
        raise Conflict("This entry's evidence changed. Decide that proposal first.")
    return target


def _as_proposed(proposal: Proposal, reviewer: str) -> Entry:
    carried = ("audience_id", "kind", "statement", "topic", "entities", "who", "happened_at")
    return Entry(**{name: getattr(proposal, name) for name in carried}, origin="reviewed", author_id=reviewer)


def _new_entry(viewer: Viewer, proposal: Proposal, approval: Approval, reviewer: str) -> Entry:
    entry = _as_proposed(proposal, reviewer)
    entry.confirm_on = approval.confirm_on
    if approval.statement:
        entry.statement = screen_statement(viewer, proposal.audience.space, approval.statement).text
    add_entry(viewer.db, entry, "approved" if entry.statement == proposal.statement else "edited and approved")
    if entry.statement != proposal.statement:
        remember(viewer.db, entry)
    proposal.entry_id = entry.id
    _hand_over_quotes(viewer, [proposal])
    if entry.statement != proposal.statement or approval.quote:
        check_quotes(viewer.db, entry, reviewer, approval.quote)
    if approval.quote:  # a second version, as undoing could not bring the first quotes back
        revise(viewer.db, entry, "given another quote", reviewer)
    return entry


def _hand_over_quotes(viewer: Viewer, proposals: Sequence[Proposal]) -> None:
    """Sightings that this reviewer cannot read stay with the proposal, which now points at the entry."""
    theirs = Evidence.proposal_id == Proposal.id, Proposal.id == func.any([proposal.id for proposal in proposals])
    quotes = update(Evidence).where(*theirs, ~Evidence.corroborates)
    viewer.db.execute(quotes.values(entry_id=Proposal.entry_id, proposal_id=None))


def _promoted_entry(viewer: Viewer, proposal: Proposal, approval: Approval, reviewer: str) -> Entry:
    """It carries the statement alone: who said it, when and where stay with the original's readers."""
    space = proposal.audience.space
    require_switched_on(space, "promotion")
    entry = Entry(kind=proposal.kind, origin="promoted", author_id=reviewer)
    entry.audience_id = readable_audience(viewer, space)
    entry.statement = widened_statement(viewer, space, approval.statement or proposal.statement).text
    entry.promoted_from, entry.confirm_on = proposal.target_id, approval.confirm_on
    remember(viewer.db, add_entry(viewer.db, entry, "promoted"))
    # What the original superseded for its own readers now gives way for the wider ones.
    reversed_here = select(Supersession.old_id).join(Entry, Entry.id == Supersession.old_id)
    reversed_here = reversed_here.where(
        Supersession.new_id == entry.promoted_from, Entry.audience_id == entry.audience_id
    )
    for old_id in viewer.db.scalars(reversed_here).all():
        viewer.db.add(Supersession(old_id=old_id, new_id=entry.id, audience_id=entry.audience_id))
    return entry


def _reject(viewer: Viewer, proposal: Proposal, reason: str) -> None:
    if {SOURCE_CHANGED, CONFIRM}.intersection(proposal.flags):
        entry = viewer.db.get_one(Entry, proposal.target_id, with_for_update=True)
        revise(viewer.db, entry, "no longer holds", viewer.caller.person_id, status="archived")
    proposal.reason = reason
    unfold(viewer.db, [proposal.id])
    _close(viewer, proposal, "rejected")


def _close(viewer: Viewer, proposal: Proposal, status: str) -> None:
    proposal.status, proposal.decided_by, proposal.decided_at = status, viewer.caller.person_id, datetime.now(UTC)
