"""An answer, with who else may be shown it."""

from sqlalchemy import func, select

from ...access.caller import Caller
from ...access.check import viewing
from ...access.people import find_people
from ...access.readers import Readers, describe_audiences, name_people
from ...schema.requests import AskRequest
from ...schema.tables.access import Audience
from ...schema.tables.knowledge import Entry
from ..entries.listing import EntryRow, entry_rows
from ..served import shaped
from .ask import Answer, answer, with_written
from .candidates import prepare
from .filters import Choices, choices


class ExplainedAnswer(Answer):
    entries: list[EntryRow]  # those cited, in order
    shown_to: Readers | None  # who can read every cited entry. Leads may have fewer readers
    unknown_recipients: list[str]  # each leaves the answer empty
    choices: Choices


def ask_explained(caller: Caller, request: AskRequest) -> ExplainedAnswer:
    question = prepare(request.question)
    with viewing(caller, "ask", request) as viewer:
        caller.require_person("see who may be shown an answer")
        db, reply, shown_to = viewer.db, shaped(viewer, answer(viewer, question, request)), None
        ids = list(dict.fromkeys(citation.entry_id for citation in reply.citations))
        theirs = select(Audience).where(Audience.id.in_(select(Entry.audience_id).where(Entry.id == func.any(ids))))
        if ids and (described := describe_audiences(db, db.scalars(theirs).all()).values()):
            people = set.intersection(*(each.people for each in described))
            narrowest = [each.readers.description for each in described if each.people == people]
            shown_to = name_people(db, min(narrowest, default="Those who can read every cited entry"), people)
        # Only staff are told, so that a guest cannot try out who works here.
        named = request.recipients if request.recipients and viewer.is_staff() else []
        unknown = [name for name, id in zip(named, find_people(db, named), strict=True) if id is None]
        entries, offered = entry_rows(viewer, ids), choices(viewer)
    return ExplainedAnswer(
        **dict(with_written(reply, request)),
        entries=entries,
        shown_to=shown_to,
        unknown_recipients=unknown,
        choices=offered,
    )
