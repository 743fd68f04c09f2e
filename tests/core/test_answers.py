"""`ask`: what counts as an answer, what stands beside it, and how it is cited."""

import json

import pytest

from onrecord.distill.models import answers, highlights
from onrecord.schema.errors import Unavailable
from tests.company import sql
from tests.fakes.llm import fake_llm
from tests.web.surfer import Surfer

RECORD = [
    "Expenses are submitted through Expensify.",
    "Employees get 16 weeks of paid parental leave.",
    "OPS-7 is blocked until the firewall change is approved.",
    "Version 4.2 drops support for Python 3.9.",
    "Invoices are due in 30 days.",
]


@pytest.fixture
def record(company):
    for statement in RECORD:
        company.api("ana").write(statement)
    return company.api("ben")


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("How do I submit an expense?", RECORD[0]),
        ("How much paid time off do new parents get?", RECORD[1]),
        ("Why is OPS-7 blocked?", RECORD[2]),
        ("What does version 4.2 drop?", RECORD[3]),
        ("How long do customers have to pay an invoice?", RECORD[4]),
    ],
)
def test_an_entry_that_answers_is_the_answer_from_the_next_request(record, question, statement):
    reply = record.ask(question)
    assert (reply["basis"], reply["answer"]) == ("approved", f"{statement} [1]")


@pytest.mark.parametrize(
    "question",
    [
        "Can I expense a coworking space?",
        "Who approves parental leave?",
        "Why is OPS-17 blocked?",
        "Why is SEC-7 blocked?",
        "What does version 4.3 drop?",
        "Which currency are invoices in?",
    ],
)
def test_an_entry_on_the_same_subject_is_no_answer(record, question):
    reply = record.ask(question)
    assert (reply["basis"], reply["citations"]) == ("none", [])


def test_what_does_not_answer_is_listed_as_related_to_its_readers_only(company):
    company.api("ana").write(RECORD[1], "Teams/sales")
    question = "Who approves parental leave?"
    assert [hit["text"] for hit in company.api("ben").ask(question)["related"]] == [RECORD[1]]
    assert company.api("cy").ask(question)["related"] == []
    assert f"not an answer):\n\nApproved fact\n    {RECORD[1]}" in company.cli("ask", question, "--as", "ben")


def test_another_ticket_is_not_even_related(record):
    assert record.ask("Why is OPS-17 blocked?")["related"] == []


def test_entries_that_say_the_same_appear_once(company):
    for statement in "Invoices are due in 30 days.", "An invoice must be paid within 30 days.":
        company.api("ana").write(statement)
    reply = company.api("ben").ask("When are invoices due?")
    assert (len(reply["citations"]), reply["related"], reply["conflicts"]) == (1, [], [])


def test_a_conflict_shows_in_every_interface(company):
    for days in 30, 45:
        company.api("ana").write(f"Invoices are due in {days} days.")
    question = "When are invoices due?"
    (conflict,) = company.api("ben").ask(question, token_budget=50)["conflicts"]
    assert conflict in company.cli("ask", question, "--as", "ben")
    assert conflict in Surfer(company, "ben").reads("/", question=question)


def test_without_its_models_ask_lists_related_entries_and_says_why(company, record, monkeypatch):
    def missing(name):
        raise Unavailable(f"The {name} model could not be loaded.")

    company.webhook().capture("note", "Invoices are due in 30 days, says finance.")
    monkeypatch.setattr(answers, "encoder", missing)
    monkeypatch.setattr("onrecord.distill.models.windows.encoder", missing)
    reply = record.ask("When are invoices due?")
    assert (reply["basis"], reply["leads"], reply["related"][0]["text"]) == ("none", [], RECORD[4])
    assert "cannot check" in reply["answer"]
    assert all(f"The {model.NAME} model could not" in " ".join(reply["notices"]) for model in (answers, highlights))


def test_a_citation_is_dated_and_has_only_the_quotes_that_support_it(company):
    said = ["Refunds over 500 euros need finance approval.", "Okay.", "proposals."]
    company.webhook().capture("call", *said, occurredAt="2026-03-02T10:00:00Z")
    company.process()
    (entry,) = company.api("ana").approve_all()
    padding = "SELECT id, :entry, text, false FROM segments WHERE position > 0"  # as a released version stored it
    sql(f"INSERT INTO evidence (segment_id, entry_id, quote, corroborates) {padding}", entry=entry)
    (citation,) = company.api("ben").ask("Which refunds need approval?")["citations"]
    assert (citation["quote"], citation["at"][:10]) == (said[0], "2026-03-02")


class TestRewording:
    SAID = "Refunds over 500 euros need finance approval."
    OTHER = "The Leeds office closes at six on Fridays."

    @pytest.fixture
    def proposal(self, company):
        company.webhook().capture("rule", self.SAID, self.OTHER)
        company.process()
        return next(each for each in company.api("ana").proposals() if each["statement"] == self.SAID)

    def cited(self, company, question):
        (citation,) = company.api("ben").ask(question)["citations"]
        return citation["quote"], citation["origin"]

    def test_other_words_for_the_same_keep_the_quote(self, company, proposal):
        company.api("ana").approve(proposal, statement="Finance must approve any refund above 500 euros.")
        assert self.cited(company, "Who approves large refunds?") == (self.SAID, "reviewed")

    def test_what_the_quote_does_not_say_becomes_the_reviewers_own(self, company, proposal):
        body = {"statement": "Refunds over 900 euros need finance approval."}
        approved = company.api("ana").ok("POST", f"/v1/proposals/{proposal['id']}/approve", body)
        assert "your own statement" in approved["notice"]
        assert self.cited(company, "Which refunds need approval?") == (None, "written")
        assert company.api("ben").ok("GET", f"/v1/entries/{approved['entry_id']}")["evidence"] == []
        company.webhook().delete("rule")
        assert company.api("ben").ask("Which refunds need approval?")["basis"] == "none"

    def test_an_edit_is_checked_too_and_editing_back_restores_the_quote(self, company, proposal):
        entry = company.api("ana").approve(proposal)
        assert "your own" in company.cli("entry", "edit", entry, "Refunds need the CEO's approval.", "--as", "ana")
        company.api("ana").ok("PATCH", f"/v1/entries/{entry}", {"statement": self.SAID})
        assert self.cited(company, "Which refunds need approval?") == (self.SAID, "reviewed")

    def test_another_quote_can_be_picked_if_it_is_there_and_supports_it(self, company, proposal):
        path, statement = f"/v1/proposals/{proposal['id']}/approve", "On Fridays the Leeds office closes at six."
        for quote, cause in ("Never said.", "word for word"), (self.SAID, "does not support"):
            assert cause in company.api("ana").post(path, {"statement": statement, "quote": quote}).text
        company.api("ana").approve(proposal, statement=statement, quote=self.OTHER)
        assert self.cited(company, "When does the Leeds office close on Fridays?") == (self.OTHER, "reviewed")


class TestWrittenAnswer:
    QUESTION = "When are invoices due?"

    @pytest.fixture
    def model(self, configure):
        with fake_llm() as fake:
            configure(llms=json.dumps([fake.setting()]))
            yield fake

    def test_only_sentences_that_their_citation_bears_out_are_kept(self, record, model):
        claims = [("An invoice is due within 30 days.", 1), ("Invoices are due in 60 days.", 1), ("Pay soon.", 7)]
        model.answer = {"sentences": [{"text": text, "sources": [source]} for text, source in claims]}
        assert (record.ask(self.QUESTION)["written"], model.requests) == (None, [])
        reply = record.ask(self.QUESTION, compose=True)
        assert (reply["basis"], reply["written"]["text"]) == ("approved", "An invoice is due within 30 days. [1]")

    def test_an_unreviewed_source_is_marked_and_hidden_text_is_not_sent(self, company, model):
        company.webhook().capture("open", "Invoices are due in 30 days.")
        company.webhook().capture("closed", "Invoices from Acme are due in 90 days.", to=["ana"])
        model.answer = {"sentences": [{"text": "Invoices are due in 30 days.", "sources": [1]}]}
        reply = company.api("ben").ask(self.QUESTION, compose=True)
        assert (reply["basis"], reply["written"]["text"]) == (
            "leads",
            "Invoices are due in 30 days. [lead 1, unreviewed]",
        )
        assert "Acme" not in json.dumps(model.requests)
        assert "Unreviewed lead" in Surfer(company, "ben").reads("/", question=self.QUESTION, compose="true")
        assert "[lead 1, unreviewed]" in company.cli("ask", self.QUESTION, "--compose", "--as", "ben")

    def test_a_personal_space_stays_off_a_remote_model(self, company, model, configure):
        configure(llms=json.dumps([model.setting(local=False)]))
        company.api("ben").write(RECORD[4], "People/ben")
        reply = company.api("ben").ask(self.QUESTION, compose=True)
        assert (reply["basis"], reply["written"], model.requests) == ("approved", None, [])
        assert "No local language model" in reply["notices"][0]

    def test_a_failing_model_costs_only_the_written_answer(self, record, model):
        model.status = 500
        reply = record.ask(self.QUESTION, compose=True)
        assert (reply["basis"], reply["written"]) == ("approved", None) and "HTTP 500" in reply["notices"][0]


def test_eval_counts_an_answer_as_right_only_if_it_holds_the_words(company, record, tmp_path):
    company.webhook().capture("key", "The spare key is in the top drawer.")
    cases = [
        {"question": "When are invoices due?", "words": ["30|thirty", "days"]},
        {"question": "When are invoices due?", "words": [3]},
        {"question": "Where is the spare key?", "expect": ["key"], "words": ["drawer"]},
        {"question": "Who approves parental leave?", "expect": []},
    ]
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    scores = json.loads(company.cli("eval", tmp_path / "cases.json", "--as", "ben", "--json"))
    names = "answered_rightly", "right_lead_first", "approved_replies_right", "abstained_rightly"
    assert [scores[name] for name in names] == [0.333, 0.333, 0.5, 1.0]
    assert [miss["number"] for miss in scores["misses"]] == [2, 3]
