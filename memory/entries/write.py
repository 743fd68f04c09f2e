"""People writing, editing and archiving entries, and settling those whose evidence went."""

from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import delete, select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.rights import audience_for_writing, clients_of, require_lead, require_takes_more, writable_space
from ...access.spaces import require_open
from ...schema.crypto import digest
from ...schema.errors import BadInput, Conflict, Forbidden, NotFound
from ...schema.requests import ChangeRequest, Edit, Marks, NewEntry, Replacement
from ...schema.tables.knowledge import Entry, EntryVersion, Proposal
from ..lookup import find
from ..review.judging import statement_mark
from ..review.reviewers import may_review, require_reviewer, screen_statement
from ..review.states import INSTRUCTION, OPEN
from ..spaces.wording import widened_statement
from ..typed import screen_remark
from .history import add_entry, current, remember, revise
from .quotes import check_quotes
from .read import EntrySummary, access_entry
from .related import Related, related_to_entry
from .superseding import access_standing, supersede


class Written(BaseModel):
    entry_id: UUID
    notice: str | None = None
    related: list[Related]  # the nearest entries that still stand beside it


def write_entry(caller: Caller, new: NewEntry) -> Written:
    with viewing(caller, "entry.write") as viewer:
        author = caller.require_person("write an entry")
        space = writable_space(viewer, new.space)
        entry = Entry(
            audience_id=audience_for_writing(viewer, space), kind=new.kind, origin="written", author_id=author
        )
        entry.statement, entry.confirm_on = screen_statement(viewer, space, new.statement).text, new.confirm_on
        remember(viewer.db, add_entry(viewer.db, entry, "written"))
        if new.supersedes:
            supersede(viewer, access_standing(viewer, new.supersedes), entry)
        viewer.audited["id"] = str(entry.id)
        return Written(entry_id=entry.id, related=related_to_entry(viewer, entry))


def supersede_entry(caller: Caller, id: str | UUID, replacement: Replacement) -> None:
    """Say that this entry replaces another, when both are on record already."""
    with viewing(caller, "entry.supersede") as viewer:
        entry = _changeable(viewer, id)
        if not viewer.db.scalar(select(Entry.id).where(Entry.id == entry.id, current())):
            raise Conflict("Only an entry that stands can replace another.")
        supersede(viewer, access_standing(viewer, replacement.supersedes), entry)


def edit_entry(caller: Caller, id: str | UUID, edit: Edit) -> bool:
    """Reword an entry, or give it another quote or date. Return whether that left it without its quote."""
    with viewing(caller, "entry.edit") as viewer:
        entry = _changeable(viewer, id)
        if edit.statement is None and edit.quote is None and "confirm_on" not in edit.model_fields_set:
            raise BadInput("Give a new statement, another quote, or a date to confirm it on.")
        require_same_wall(viewer, entry)
        was_cited = entry.origin == "reviewed"
        restate(viewer, entry, edit, "edited")
        return was_cited and entry.origin == "written"


def archive_entry(caller: Caller, id: str | UUID) -> None:
    with viewing(caller, "entry.archive") as viewer:
        revise(viewer.db, _changeable(viewer, id), "archived", caller.person_id, status="archived")


def mark_entry(caller: Caller, id: str | UUID, marks: Marks) -> None:
    with viewing(caller, "entry.mark", **marks.model_dump(exclude_none=True)) as viewer:
        entry = access_entry(viewer, id, lock=True)
        lead = require_lead(viewer, entry.audience.space, "mark an entry")
        for name, value in marks.model_dump(exclude_none=True).items():
            if getattr(entry, name) != value:
                setattr(entry, name, value)
                revise(viewer.db, entry, f"{'marked' if value else 'no longer'} {name.replace('_', ' ')}", lead)


def restate(viewer: Viewer, entry: Entry, edit: Edit, change: str) -> None:
    check = widened_statement if entry.origin == "promoted" else screen_statement
    statement = edit.statement and check(viewer, entry.audience.space, edit.statement).text
    if "confirm_on" in edit.model_fields_set:
        entry.confirm_on = edit.confirm_on
    is_reworded = statement not in (None, entry.statement)
    revise(viewer.db, entry, change, viewer.caller.person_id, status="active", statement=statement)
    if is_reworded or edit.quote:
        check_quotes(viewer.db, entry, viewer.caller.signature, edit.quote)
    if statement:
        remember(viewer.db, entry)


def request_change(caller: Caller, id: str | UUID, change: ChangeRequest) -> UUID:
    with viewing(caller, "entry.request_change") as viewer:
        return file_change(viewer, access_entry(viewer, id, lock=True), change.statement, change.reason)


def file_change(viewer: Viewer, entry: Entry, wording: str | None, reason: str) -> UUID:
    """Any reader or agent may ask. Two requests for the same change become one proposal."""
    require_takes_more(viewer, entry.audience.space)
    require_same_wall(viewer, entry)
    verdict = screen_statement(viewer, entry.audience.space, wording) if wording else None
    op, statement = ("update", verdict.text) if verdict else ("archive", entry.statement)
    mark = digest(op, statement_mark(statement))
    proposal = viewer.db.scalar(
        select(Proposal).where(Proposal.target_id == entry.id, Proposal.fingerprint == mark, OPEN)
    )
    if proposal is None:
        proposal = Proposal(op=op, target_id=entry.id, audience_id=entry.audience_id, fingerprint=mark)
        proposal.kind, proposal.topic, proposal.statement = entry.kind, entry.topic, statement
        proposal.proposed_by, proposal.reason = viewer.caller.signature, screen_remark(reason)
        proposal.flags = [INSTRUCTION] if verdict and verdict.instruction else []
        viewer.db.add(proposal)
    elif viewer.caller.signature not in (proposal.proposed_by, *proposal.seconded_by):
        proposal.demand, proposal.seconded_by = proposal.demand + 1, [*proposal.seconded_by, viewer.caller.signature]
    viewer.db.flush()
    return proposal.id


def require_same_wall(viewer: Viewer, entry: Entry) -> None:
    if viewer.client_id and viewer.client_id not in clients_of(viewer.db, entry.audience):
        raise Forbidden("What you write while working for a client stays behind its wall. Save it as new instead.")


def withdrawn_entries(caller: Caller) -> list[EntrySummary]:
    """Those whose evidence was deleted, and which this person may reaffirm as their own."""
    with viewing(caller, "entry.list_withdrawn") as viewer:
        caller.require_person("review")
        return withdrawn_for(viewer)


def withdrawn_for(viewer: Viewer) -> list[EntrySummary]:
    entries = viewer.db.scalars(select(Entry).where(Entry.status == "withdrawn").order_by(Entry.created_at)).all()
    allowed = may_review(viewer, {entry.audience_id for entry in entries})
    return [EntrySummary.model_validate(entry) for entry in entries if entry.audience_id in allowed]


def reaffirm(caller: Caller, id: str | UUID, edit: Edit) -> None:
    with viewing(caller, "entry.reaffirm") as viewer:
        entry = _withdrawn(viewer, id)
        entry.origin, entry.author_id = "written", caller.require_person("reaffirm an entry")
        # Only the statement is reaffirmed. Its labels and earlier wordings came from what was deleted.
        entry.who, entry.topic, entry.entities = "", "", []
        viewer.db.execute(delete(EntryVersion).where(EntryVersion.entry_id == entry.id))
        restate(viewer, entry, edit, "reaffirmed")


def dismiss(caller: Caller, id: str | UUID) -> None:
    """Erases a withdrawn entry for good."""
    with viewing(caller, "entry.dismiss") as viewer:
        viewer.db.delete(_withdrawn(viewer, id))


def _withdrawn(viewer: Viewer, id: str | UUID) -> Entry:
    entry = find(viewer, Entry, id, Entry.status == "withdrawn", lock=True)
    if viewer.caller.is_agent or not may_review(viewer, [entry.audience_id]):
        raise NotFound("No such entry.")
    require_open(entry.audience.space)
    return entry


def _changeable(viewer: Viewer, id: str | UUID) -> Entry:
    entry = access_entry(viewer, id, lock=True)
    require_reviewer(viewer, entry.audience_id, None)
    if entry.status != "active":
        raise Conflict("This entry is archived.")
    return entry
