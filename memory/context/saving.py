"""What agents save, change and delete. In their own areas it holds at once; elsewhere it waits for a person."""

from typing import Literal
from uuid import UUID

from pydantic import Field
from sqlalchemy import delete

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.paths import is_agent_area, notes_path, working_path
from ...access.rights import readable_space, require_switched_on
from ...access.spaces import require_open
from ...distill.embeddings import embed
from ...schema.drafts import EntryKind
from ...schema.errors import BadInput, Conflict, Forbidden, NotFound
from ...schema.requests import Name, Scope, StatementText
from ...schema.tables.access import Space
from ...schema.tables.knowledge import Entry, Proposal
from ..entries.contribute import Contributed, compare, contribute, writes_at_once
from ..entries.history import remember, revise
from ..entries.read import access_entry
from ..entries.write import file_change, require_same_wall
from ..review.reviewers import screen_statement
from ..served import Served, shaped

SESSION_SUMMARY = "session-summary"


class Save(Scope):
    statement: StatementText = Field(description="One fact that stands on its own.")
    to: Name | None = Field(
        default=None,
        description="`notes` (yours alone; the default), `working` (shared with your person's other agents), "
        "or a space's path, where it becomes a proposal.",
    )
    kind: EntryKind = Field(default="fact", description="What sort of statement it is.")


class Summary(Scope):
    summary: StatementText = Field(description="What was done and decided, in a few sentences.")


class Deletion(Scope):
    id: Name = Field(description="The entry's id.")
    reason: StatementText | None = Field(default=None, description="Why, for its reviewers.")


class Update(Deletion):
    statement: StatementText = Field(description="The new wording.")


class Change(Scope):
    id: Name = Field(description="The entry's id.")
    reason: StatementText = Field(description="Why, for its reviewers.")
    statement: StatementText | None = Field(
        default=None, description="The new wording. Without one, it asks to archive."
    )


class Saved(Served, Contributed):
    pass


class Changed(Served):
    outcome: Literal["updated", "deleted", "archived", "requested"]
    proposal_id: UUID | None = None


def save(caller: Caller, request: Save) -> Saved:
    with viewing(caller, "save", request.model_copy(update={"space": None})) as viewer:
        space = _space(viewer, request.to or request.space or "notes")
        return shaped(viewer, Saved(**dict(contribute(viewer, space, request.statement, request.kind))))


def save_session_summary(caller: Caller, request: Summary) -> Saved:
    """It joins the person's working memory once they confirm it in their review."""
    with viewing(caller, "save.summary", request) as viewer:
        saved = contribute(viewer, _space(viewer, "working"), request.summary, "fact", flags=(SESSION_SUMMARY,))
        return shaped(viewer, Saved(**dict(saved)))


def update(caller: Caller, request: Update) -> Changed:
    with viewing(caller, "save.update", request) as viewer:
        entry = access_entry(viewer, request.id, lock=True)
        verdict = screen_statement(viewer, entry.audience.space, request.statement)
        if verdict.instruction or not _changes_at_once(viewer, entry):
            return _request(viewer, entry, request.statement, request.reason or "An agent suggests this wording.")
        require_same_wall(viewer, entry)
        vector = embed([verdict.text])[0]
        known, _ = compare(viewer, entry.audience, verdict.text, vector, at_once=True, besides=entry.id)
        if known:
            raise Conflict(f"That wording is {known.outcome}, so nothing changed. Delete this entry if it is a repeat.")
        if caller.is_agent:
            entry.origin, entry.author_id = "agent", caller.signature
        revise(viewer.db, entry, "edited", caller.signature, statement=verdict.text)
        remember(viewer.db, entry, vector)
        return shaped(viewer, Changed(outcome="updated"))


def remove(caller: Caller, request: Deletion) -> Changed:
    """Erases in the agent's own areas. In a shared space it archives, which keeps the history."""
    with viewing(caller, "save.delete", request) as viewer:
        entry = access_entry(viewer, request.id, lock=True)
        if not _changes_at_once(viewer, entry):
            return _request(viewer, entry, None, request.reason or "An agent suggests that this no longer holds.")
        if not is_agent_area(entry.audience.space.path):
            revise(viewer.db, entry, "archived", caller.signature, status="archived")
            return shaped(viewer, Changed(outcome="archived"))
        viewer.db.execute(delete(Proposal).where((Proposal.entry_id == entry.id) | (Proposal.target_id == entry.id)))
        viewer.db.delete(entry)
        return shaped(viewer, Changed(outcome="deleted"))


def ask_for_change(caller: Caller, request: Change) -> Changed:
    with viewing(caller, "entry.request_change", request) as viewer:
        return _request(viewer, access_entry(viewer, request.id, lock=True), request.statement, request.reason)


def _request(viewer: Viewer, entry: Entry, statement: str | None, reason: str) -> Changed:
    return shaped(viewer, Changed(outcome="requested", proposal_id=file_change(viewer, entry, statement, reason)))


def _changes_at_once(viewer: Viewer, entry: Entry) -> bool:
    """What rests on evidence, was promoted or bears a lead's mark is changed only by review, even under a grant."""
    if entry.status != "active":
        raise Conflict("This entry is archived. Save a new one instead.")
    require_open(entry.audience.space)
    if viewer.caller.is_agent:
        require_switched_on(entry.audience.space, "agent_saves")
    settled = entry.origin == "promoted" or entry.must_apply or entry.canonical or entry.external_ok
    reviewed = entry.origin == "reviewed" and not is_agent_area(entry.audience.space.path)
    return not (settled or reviewed) and writes_at_once(viewer, entry.audience.space, entry.audience.group_ids)


def _space(viewer: Viewer, to: str) -> Space:
    caller = viewer.caller
    if to not in ("notes", "working"):
        try:
            return readable_space(viewer, to)
        except NotFound:
            raise NotFound("No such space. memory_list_scopes lists yours; a client's needs `place` too.") from None
    if caller.is_bot:
        raise Forbidden("A bot has no personal memory. Set `to` to a space from memory_list_scopes.")
    if caller.person_id is None:
        raise BadInput("Say whose memory this is for.")
    is_notes = to == "notes" and caller.is_agent
    path = notes_path(caller.person_id, caller.app) if is_notes else working_path(caller.person_id)
    return readable_space(viewer, path)
