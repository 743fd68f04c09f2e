"""Ask, the home page, and Search."""

from fastapi import Response

from ...memory.review.first_steps import first_steps
from ...memory.review.on_request import LeadRequest, put_on_record
from ...memory.review.views import get_proposal
from ...memory.search.filtered import FilteredSearch, search_within
from ...memory.search.filters import my_choices
from ...memory.search.shown_to import ask_explained
from ...schema.requests import AskRequest
from ...schema.settings import settings
from .visits import Visiting, page_router

router = page_router()


@router.get("/")
def ask(visit: Visiting) -> Response:
    if "question" not in visit.fields:
        return visit.page("ask", answer=None, choices=my_choices(visit.caller), steps=first_steps(visit.caller))
    answer = ask_explained(visit.caller, visit.read(AskRequest, recipients=visit.names("recipients")))
    return visit.page("ask", answer=answer, choices=answer.choices, steps={}, can_compose=bool(settings().llms))


@router.post("/leads/{id}/propose")
def propose(visit: Visiting, id: str) -> Response:
    filed = put_on_record(visit.caller, id, visit.read(LeadRequest))
    return visit.page(
        "drafted", filed=filed, proposal=filed.proposal_id and get_proposal(visit.caller, filed.proposal_id)
    )


@router.get("/search")
def search(visit: Visiting) -> Response:
    if "query" not in visit.fields:
        return visit.page("search", results=None, choices=my_choices(visit.caller))
    results = search_within(visit.caller, visit.read(FilteredSearch))
    return visit.page("search", results=results, choices=results.choices)
