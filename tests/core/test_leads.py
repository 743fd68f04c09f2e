"""Leads, and putting one on record."""

import json

import pytest

NOTE = (
    "We decided to move the team offsite to Lisbon. The fire extinguisher inspection happens every October. "
    "Marta orders the printer toner from Viking."
)
THREAD = [
    {"speaker": "Ana", "text": "Where is the spare key?"},
    {"speaker": "Ben", "text": "top drawer of the reception desk"},
    {"speaker": "Ana", "text": "thanks!"},
]


def drafted(api, lead_id, **body):
    filed = api.ok("POST", f"/v1/leads/{lead_id}/propose", body)
    return api.ok("GET", f"/v1/proposals/{filed['proposal_id']}")["statement"]


def test_a_lead_highlights_the_sentence_that_answers(company):
    turns = [{"speaker": "Ana", "text": "Morning.", "startMs": 0}, {"speaker": "Dana", "text": NOTE, "startMs": 65_000}]
    company.webhook().capture("call", segments=turns, kind="transcript", occurredAt="2026-03-02T10:00:00Z")
    (lead,) = company.api("ben").ask("Who orders the printer toner?")["leads"]
    assert lead["highlight"] == "Marta orders the printer toner from Viking."
    assert (lead["speaker"], lead["at"][:10], lead["start_ms"]) == ("Dana", "2026-03-02", 65_000)
    assert "Dana, at 0:01:05" in company.cli("ask", "Who orders the printer toner?", "--as", "ben")


@pytest.mark.parametrize("kind", ["message", "transcript"])
def test_for_a_question_and_its_reply_the_lead_is_the_reply(company, kind):
    company.webhook().capture("key", segments=THREAD, kind=kind)
    (lead,) = company.api("ben").ask("Where is the spare key?")["leads"]
    assert (lead["highlight"], lead["speaker"], lead["replying_to"]) == (THREAD[1]["text"], "Ben", THREAD[0]["text"])


def test_a_reply_that_a_filter_leaves_out_is_no_lead(company):
    company.webhook().capture("key", segments=THREAD)
    assert company.api("ben").ask("Where is the spare key?", person="Ana")["leads"] == []


@pytest.mark.parametrize(
    "text",
    [
        "## Invoice export",
        'Traceback (most recent call last):\n  File "invoice/export.py", line 3, in export\nKeyError: invoice',
        "thanks!",
        "How does the invoice export work?",
    ],
)
def test_what_says_nothing_is_no_lead(company, text):
    company.webhook().capture("noise", text, title="Invoice export")
    assert company.api("ben").ask("How does the invoice export work?")["leads"] == []


def test_approving_or_retiring_one_sentence_leaves_the_rest_of_its_paragraph(company):
    company.webhook().capture("note", NOTE)
    company.process()
    ana = company.api("ana")
    entry = ana.approve(next(each for each in ana.proposals() if "Lisbon" in each["statement"]))
    assert ana.ask("Where is the team offsite?")["leads"] == []
    ana.ok("POST", f"/v1/entries/{entry}/archive")
    assert ana.ask("Where is the team offsite?")["basis"] == "none"
    assert "Marta" in ana.ask("Who orders the printer toner?")["leads"][0]["highlight"]


@pytest.mark.parametrize("question", ["What is the status of OPS-7?", "Who owns OPS-7?"])
def test_a_tickets_state_and_assignee_get_a_lead(company, tmp_path, question):
    fields = {"status": {"name": "In Review"}, "assignee": {"displayName": "Ines Ruiz"}}
    issues = [{"key": key, "fields": fields | {"summary": "Export times out"}} for key in ("OPS-7", "OPS-8")]
    (tmp_path / "issues.json").write_text(json.dumps(issues))
    company.cli("import", tmp_path / "issues.json", "--space", "Company")
    (lead,) = company.api("ben").ask(question)["leads"]
    assert lead["ticket"] == {"key": "OPS-7", "state": "In Review", "assignee": "Ines Ruiz"}
    assert company.api("ben").ask(question.replace("7", "9"))["basis"] == "none"


def test_putting_on_record_drafts_the_answer_and_says_when_it_is_there_already(company):
    company.webhook().capture("note", NOTE)
    ana, toner, offsite = company.api("ana"), "Who orders the printer toner?", "Where is the team offsite?"
    lead = ana.ask(toner)["leads"][0]["id"]
    assert drafted(ana, lead, question=toner) == "Marta orders the printer toner from Viking."
    ana.approve_all()
    assert ana.ok("POST", f"/v1/leads/{lead}/propose", {"question": toner})["outcome"] == "already on record"
    assert drafted(ana, lead, question=offsite) == "We decided to move the team offsite to Lisbon."


@pytest.mark.parametrize("words", ["spare key", "drawer"])
@pytest.mark.parametrize("body", [{}, {"question": "Where do we keep the spare key?"}])
def test_a_question_and_its_reply_are_drafted_as_one_statement(company, words, body):
    company.webhook().capture("key", segments=THREAD)
    passage = next(hit for hit in company.api("ana").search(words) if words in hit["text"])
    assert drafted(company.api("ana"), passage["id"], **body) == "The spare key: top drawer of the reception desk."


def test_a_question_with_no_reply_is_not_put_on_record(company):
    company.webhook().capture("key", segments=THREAD[:1])
    (hit,) = company.api("ana").search("spare key")
    assert "only asks" in company.api("ana").post(f"/v1/leads/{hit['id']}/propose").text
