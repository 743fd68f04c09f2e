"""A search as the Search page shows it: entries apart from passages, with the choices for its filters."""

from pydantic import BaseModel, Field

from ...access.caller import Caller
from ...access.check import viewing
from ...schema.requests import QuestionText, SearchRequest
from ..entries.listing import EntryRow, entry_rows
from .candidates import prepare
from .filters import Choices, Filter, choices
from .search import Hit, matching_entries, matching_passages, notices
from .words import terms


class FilteredSearch(Filter):
    query: QuestionText
    limit: int = Field(default=20, ge=1, le=50)


class Results(BaseModel):
    entries: list[EntryRow]
    passages: list[Hit]  # unreviewed. They have no kind, so a filter by kind leaves none
    stems: list[str]  # of the words that were looked for, to highlight them
    notices: list[str]
    choices: Choices


def search_within(caller: Caller, wanted: FilteredSearch) -> Results:
    request = SearchRequest(**wanted.model_dump(exclude_none=True))
    question = prepare(request.query)
    with viewing(caller, "search", request) as viewer:
        caller.require_person("see the choices of a filter")
        ids = [found.hit.id for found in matching_entries(viewer, question, request)]
        passages = [found.hit for found in matching_passages(viewer, question, request)]
        viewer.audited["served"] = [id.hex for id in (*ids, *(hit.id for hit in passages))]
        return Results(
            entries=entry_rows(viewer, ids),
            passages=passages,
            stems=terms(question.text) + question.spelling(viewer).corrections,
            notices=notices(viewer, question),
            choices=choices(viewer),
        )
