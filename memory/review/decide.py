"""Approving and rejecting. This is the only place where a proposal becomes an entry, and only a person gets here."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Select, exists, func, select, update
from sqlalchemy.orm import aliased

from ...access import audit
from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.rights import readable_audience, require_switched_on
from ...access.spaces import require_open
from ...schema.crypto import digest
from ...schema.errors import BadInput, Conflict
from ...schema.requests import Approval, BulkRequest, Rejection, Scope
from ...schema.tables.captures import Capture
from ...schema.tables.knowledge import Entry, Evidence, Proposal
from ..entries.history import add_entries, add_entry, remember, revise
from ..entries.quotes import OWN_STATEMENT, check_quotes, is_drawn_from_a_source
from ..entries.superseding import access_standing, is_as_wide, supersede, supersede_as_its_original
from ..entries.write import restate
from ..lookup import find
from ..spaces.wording import widened_statement
from ..typed import screen_remark
from .queue import waiting
from .reviewers import require_reviewer, screen_statement
from .states import CONFIRM, IS_NEW, NEW_OPS, OPEN, SOURCE_CHANGED, fold, unfold
from .targets import targets_of

_QUEUE_CHANGED = "The queue changed since it was counted, and nothing was decided. Count again."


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
        is_own = not approval.same_as and entry.origin == "written" and is_drawn_from_a_source(viewer.db, entry)
        return Approved(entry_id=entry.id, notice=OWN_STATEMENT if is_own else None)


def reject(caller: Caller, id: str | UUID, rejection: Rejection) -> None:
    with viewing(caller, "proposal.reject") as viewer:
        _reject(viewer, _claim(viewer, id), screen_remark(rejection.reason))


def decide_in_bulk(caller: Caller, request: BulkRequest) -> Bulk:
    """Without `confirm` it only counts. With it, it decides exactly the proposals that were counted."""
    with viewing(caller, f"proposal.{request.action}_in_bulk", Scope(space=request.space)) as viewer:
        counted = waiting(viewer, request)
        ids = sorted(plain_among(viewer, counted))
        left_out = viewer.db.scalars(counted.with_only_columns(func.count())).one() - len(ids)
        bulk = Bulk(count=len(ids), left_out=left_out, confirm=digest(*map(str, ids)), done=False)
        if request.confirm is None:
            return bulk
        if request.confirm != bulk.confirm:
            raise Conflict(_QUEUE_CHANGED)
        decide_together(viewer, ids, request.action, request.reason)
        return bulk.model_copy(update={"done": True})


def plain_among(viewer: Viewer, proposals: Select[Any]) -> set[UUID]:
    """Pick the proposals that may be decided together: unflagged, and replacing nothing that this person can see."""
    earlier, later = aliased(Proposal), aliased(Proposal)
    reverses = exists().where(earlier.id == Proposal.reverses_id, earlier.status.in_(["pending", "parked"]))
    has_folded = exists().where(earlier.folded_into == Proposal.id)
    # A reversal for other readers folds nothing, so what it reversed still waits.
    is_reversed = exists().where(
        later.reverses_id == Proposal.id, later.status == "approved", later.audience_id != Proposal.audience_id
    )
    may_replace = Proposal.target_id.is_not(None) | Proposal.reverses_id.is_not(None)
    unflagged = proposals.where(func.cardinality(Proposal.flags) == 0, IS_NEW, ~reverses, ~has_folded, ~is_reversed)
    rows = viewer.db.execute(unflagged.with_only_columns(Proposal.id, may_replace)).all()
    return {id for id, _ in rows} - targets_of(viewer, [id for id, replaces in rows if replaces]).keys()


def decide_together(viewer: Viewer, ids: list[UUID], action: str, reason: str | None) -> Sequence[Proposal]:
    """Approve or reject plain proposals that this person reviews: all of them, or none."""
    if action == "reject" and reason is None:
        raise BadInput("reason: rejecting needs one")
    remark = screen_remark(reason) if reason else ""
    _hold_captures(viewer, ids)
    still_open = select(Proposal).where(Proposal.id == func.any(ids), OPEN).order_by(Proposal.id)
    proposals = viewer.db.scalars(still_open.with_for_update()).all()
    if len(proposals) != len(ids):
        raise Conflict(_QUEUE_CHANGED)
    for proposal in proposals:
        require_open(proposal.audience.space)
    if action == "approve":
        _approve_plain(viewer, proposals)
    else:
        for proposal in proposals:
            _reject(viewer, proposal, remark)
    for proposal in proposals:
        audit.record(viewer.db, viewer.caller, f"proposal.{action}", id=str(proposal.id), bulk=True)
    return proposals


def _claim(viewer: Viewer, id: str | UUID) -> Proposal:
    proposal = find(viewer, Proposal, id, Proposal.statement != "")
    container = viewer.db.scalar(select(Capture.container_name).where(Capture.id == proposal.capture_id))
    require_reviewer(viewer, proposal.audience_id, container)
    _hold_captures(viewer, [proposal.id])
    proposal = find(viewer, Proposal, id, lock=True)
    if proposal.status in ("approved", "rejected", "merged"):
        raise Conflict(f"{proposal.decided_by} has already {proposal.status} this proposal.")
    return proposal


def _hold_captures(viewer: Viewer, ids: list[UUID]) -> None:
    """A deletion at the source then comes wholly before the decision or wholly after it."""
    theirs = select(Proposal.capture_id).where(Proposal.id == func.any(ids))
    viewer.db.execute(select(Capture.id).where(Capture.id.in_(theirs)).order_by(Capture.id).with_for_update(read=True))


def _approve(viewer: Viewer, proposal: Proposal, approval: Approval) -> Entry:
    db, reviewer = viewer.db, viewer.caller.require_person("approve")
    if approval.same_as:
        return _merge(viewer, proposal, approval.same_as)
    target = targets_of(viewer, [proposal.id]).get(proposal.id) if proposal.target_id or proposal.reverses_id else None
    named = access_standing(viewer, approval.supersedes) if approval.supersedes else None
    if proposal.op in NEW_OPS:
        entry = _new_entry(viewer, proposal, approval, reviewer)
        if approval.both_hold:
            unfold(db, [proposal.id])
        elif named:
            supersede(viewer, named, entry)
        else:
            _replace_as_guessed(viewer, proposal, target, entry)
    elif proposal.op == "promote":
        entry = _promoted_entry(viewer, proposal, approval, reviewer)
        if named:
            supersede(viewer, named, entry)
        elif not approval.both_hold:
            supersede_as_its_original(viewer, entry)
    elif named:
        raise BadInput("supersedes: this proposal changes an entry, and makes no new one.")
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


def _replace_as_guessed(viewer: Viewer, proposal: Proposal, target: Entry | None, entry: Entry) -> None:
    if target:
        supersede(viewer, target, entry)
    if proposal.reverses_id and (earlier := viewer.db.get(Proposal, proposal.reverses_id, with_for_update=True)):
        fold(earlier, proposal)


def _merge(viewer: Viewer, proposal: Proposal, entry_id: str) -> Entry:
    """Close the proposal as a further sighting of an entry. It keeps its quotes, so its source stays in charge."""
    if proposal.op not in NEW_OPS:
        raise BadInput("same_as: only a proposal for a new entry can be merged into one.")
    entry = access_standing(viewer, entry_id)
    if not is_as_wide(viewer, entry, proposal.audience):
        raise BadInput("That entry has other readers, so this proposal's would lose the fact. Approve it as its own.")
    proposal.entry_id = entry.id
    _close(viewer, proposal, "merged")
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
