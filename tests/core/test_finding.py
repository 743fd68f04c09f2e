"""Finding things as people name them: with filters, by ticket key, by identifier, and despite a typo."""

import json

import pytest

from onrecord.distill import embeddings
from onrecord.memory.search import candidates, new_entries
from onrecord.schema.errors import Unavailable
from tests.company import sql
from tests.web.surfer import Surfer

NOTES = {
    "camel": "The crash comes from parseInvoiceHeader when the file is blank.",
    "acronym": "Restart the HTTPGateway after a release.",
    "dotted": "Our S.L.A. promises a reply within four hours.",
    "undotted": "The NDA with the printer runs out in May.",
    "c": "The firmware is written in C.",
    "sharp": "The firmware is written in C#.",
    "plus": "The firmware is written in C++17.",
    "commit": "It was fixed by 9fceb02d0ae598e95dc970b74767f19372d61af8 last night.",
    "short commit": "We reverted 4b825dc again.",
    "rare": "The staging cluster runs on Kubernetes.",
    "suffix": "Payments rely on idempotency.",
    "brand": "The mirror is on github now.",
    "lunch": "Lunch is served at noon in the canteen.",
}


@pytest.fixture
def notes(company):
    for id, note in NOTES.items():
        company.webhook().capture(id, note)
    company.process()
    return company.api("ben")


def sources(hits):
    return [hit["external_id"] for hit in hits]


def test_names_are_found_as_engineers_type_them(notes):
    expected = {
        "parse invoice header": "camel",
        "InvoiceHeader": "camel",
        "parse_invoice_header": "camel",
        "parseinvoiceheader": "camel",
        "http gateway": "acronym",
        "GitHub": "brand",
        "SLA": "dotted",
        "N.D.A.": "undotted",
        "C": "c",
        "c#": "sharp",
        "firmware in C++": "plus",
        "9fceb02": "commit",
        "9fceb02d0a": "commit",
        "4b825dc642cb6eb9a060e54bf8d69288fbee4904": "short commit",
        "kuberentes": "rare",
        "kubernets": "rare",
        "idempotnecy": "suffix",
    }
    for _ in "with vectors", "by keyword alone":
        assert {query: "".join(sources(notes.search(query))[:1]) for query in expected} == expected
        sql("DELETE FROM vectors")
    assert [sources(notes.search(name)) for name in ("C", "C#", "C++")] == [["c"], ["sharp"], ["plus"]]


def test_a_typo_finds_an_entry(company):
    company.api("ana").write(NOTES["suffix"])
    assert company.api("ben").found("idmepotency") == NOTES["suffix"]


def test_nonsense_finds_nothing_and_an_unused_word_is_found_by_meaning(company, notes):
    company.api("ana").write(NOTES["lunch"])
    company.webhook().capture("noise", "zzz", "lgtm")
    company.process()
    for query in "zzqxv", "xqzzyvlorp", "asdfghjkl", "what is a flurbnax?", "???", "0a1b2c3":
        assert notes.search(query) == [], query
    assert notes.search("cafeteria")[0]["text"] == NOTES["lunch"]


def test_hidden_words_change_neither_corrections_nor_nonsense(company, notes):
    queries = "kuberentes", "flurbnax", "flurbnix"
    before = [notes.search(query) for query in queries]
    company.webhook().capture("hidden", "The flurbnax runs on kuberentes.", to=["ana"])
    company.api("cy").write("The flurbnax runs on kuberentes.", "Teams/eng")
    company.process()
    assert [notes.search(query) for query in queries] == before
    assert sources(company.api("ana").search("flurbnix"))[0] == "hidden"


def test_the_search_page_highlights_matches_and_keeps_text_as_text(company, notes):
    company.webhook().capture("markup", "Use <b>invoices</b> & <mark>tags</mark> with C# here.", title="<i>Invoice</i>")
    company.api("ana").write("Each invoice names its <u>buyer</u>.")
    page = Surfer(company, "ben").page("/search", query="invoice C# SLA kuberentes")
    for marked in "parseInvoiceHeader", "S.L.A", "Kubernetes", "C#":
        assert f"<mark>{marked}</mark>" in page
    assert "&lt;b&gt;<mark>invoices</mark>&lt;/b&gt; &amp; &lt;mark&gt;tags" in page
    assert "&lt;i&gt;<mark>Invoice</mark>&lt;/i&gt;" in page
    assert "Each <mark>invoice</mark> names its &lt;u&gt;" in page and "<mark>C</mark>" not in page


def test_filters_narrow_passages_and_their_neighbours(company):
    turns = [{"speaker": "Ines", "text": "The depot opens at six."}, {"speaker": "Omar", "text": "Fine by me."}]
    company.webhook().capture("march", segments=turns, occurredAt="2026-03-09T10:00:00Z")
    company.webhook("crm", "Teams/sales").capture("june", "The depot opens at nine.", occurredAt="2026-06-09T10:00:00Z")
    ben = company.api("ben")
    for wanted, expected in (
        ({"person": "ines"}, ["march"]),
        ({"source": "crm"}, ["june"]),
        ({"source": "none"}, []),
        ({"space": "Teams"}, ["june"]),
        ({"since": "2026-06-09"}, ["june"]),
        ({"until": "2026-03-09"}, ["march", "march"]),
        ({"kind": "fact"}, []),
    ):
        assert sources(ben.search("depot", **wanted)) == expected, wanted
        assert set(sources(ben.ask("When does the depot open?", **wanted)["leads"])) <= set(expected)
        options = [part for name, value in wanted.items() for part in (f"--{name}", value)]
        assert (
            sources(json.loads(company.cli("search", "depot", "--as", "ben", "--json", *options))["hits"]) == expected
        )
    assert ben.post("/v1/search", {"query": "depot", "since": 2026}).status_code == 422


def test_a_narrow_filter_is_not_crowded_out(company, monkeypatch):
    monkeypatch.setattr(candidates, "WIDE", 10)
    company.webhook().capture("crowd", *(f"Van tyres, van tyres, set {n}." for n in range(60)))
    company.webhook("crm").capture("mine", "The brakes are worn, and so are the tyres on the old lorry.")
    assert sources(company.api("ben").search("van tyres", source="crm")) == ["mine"]
    company.process()
    assert sources(company.api("ben").search("vehicle", source="crm")) == ["mine"]


@pytest.fixture
def tickets(company, tmp_path):
    def jira(key, summary, description, status, assignee):
        fields = {"summary": summary, "description": description, "status": {"name": status}}
        return {"key": key, "fields": fields | {"assignee": assignee and {"displayName": assignee}}}

    def github(number, title, body, state):
        url, assignees = f"https://github.com/acme/app/issues/{number}", [{"login": "omar"}, {"login": "ines"}]
        return {"url": url, "title": title, "body": body, "state": state, "assignees": assignees}

    files = {
        "jira.json": [
            jira("OPS-7", "Rotate the keys", "The old ones expire in May.", "In Review", "Ines Ruiz"),
            jira("OPS-17", "Status of OPS-7", "What is the status of OPS-7? Who owns OPS-7?", "Done", None),
        ],
        "github.json": [
            github(12, "Slow export", "It takes an hour.", "OPEN"),
            github(13, "Who owns app#12?", "Who owns issue #12 of the app?", "CLOSED"),
        ],
    }
    for name, issues in files.items():
        (tmp_path / name).write_text(json.dumps(issues))
    (tmp_path / "jira.csv").write_text("Issue key,Summary,Status,Assignee\nWEB-3,New footer,Blocked,Omar Diaz\n")
    company.cli("import", *(tmp_path / name for name in (*files, "jira.csv")), "--space", "Company")
    return company.api("ben")


def test_a_named_ticket_comes_first_with_its_state_and_assignee(company, tickets):
    company.api("ana").write("The status of OPS-17 is that nobody owns it.")
    for query, passages, key, state, assignee in (
        ("What is the status of OPS-7?", 2, "OPS-7", "In Review", "Ines Ruiz"),
        ("who owns ops-7", 2, "OPS-7", "In Review", "Ines Ruiz"),
        ("who owns app#12", 2, "acme/app#12", "open", "omar, ines"),
        ("Who owns issue #12?", 2, "acme/app#12", "open", "omar, ines"),
        ("WEB-3", 1, "WEB-3", "Blocked", "Omar Diaz"),
    ):
        hits, ticket = tickets.search(query), {"key": key, "state": state, "assignee": assignee}
        assert [hit["ticket"] for hit in hits[:passages]] == [ticket] * passages, query
        assert hits[0]["title"].endswith(hits[0]["text"])
        assert tickets.ok("GET", f"/v1/captures/{hits[0]['capture_id']}")["ticket"] == ticket
    assert "OPS-7 is In Review, assigned to Ines Ruiz" in company.cli("search", "OPS-7", "--as", "ben")
    assert "In Review Assigned to Ines Ruiz" in Surfer(company, "ben").reads("/search", query="OPS-7")


def test_a_ticket_from_an_earlier_release_is_open_or_closed(tickets):
    sql("UPDATE captures SET details = '{}'")
    assert [tickets.search(key)[0]["ticket"]["state"] for key in ("OPS-7", "OPS-17")] == ["open", "closed"]


def test_a_posted_capture_cannot_pass_for_a_ticket(company):
    company.webhook().capture("a", "Rotate the keys.", title="OPS-7: Rotate the keys", metadata={"state": "Done"})
    assert company.api("ben").search("OPS-7")[0]["ticket"] is None


def test_a_new_entry_is_found_by_meaning_from_the_next_request(company):
    ana, ben = company.api("ana"), company.api("ben")
    company.webhook().capture("a", "We decided to move the billing database to Postgres in March.")
    company.process()
    (approved,) = ana.approve_all()
    assert ben.search("When do invoices migrate to PostgreSQL?", kind="decision")[0]["id"] == approved
    written = ana.write("Our vet is in Leeds.")
    assert ben.search("veterinarian", kind="fact")[0]["id"] == written
    ana.ok("PATCH", f"/v1/entries/{written}", {"statement": "Our physician is in Leeds."})
    assert ben.search("doctor", kind="fact")[0]["id"] == written


def test_a_backlog_of_new_entries_is_told_only_to_their_readers(company, monkeypatch):
    monkeypatch.setattr(new_entries, "MOST", 1)
    for colour in "red", "blue":
        company.api("cy").write(f"The door is {colour}.", "Teams/eng")

    def notices(person):
        return company.api(person).ok("POST", "/v1/search", {"query": "door"})["notices"]

    assert notices("ben") == [] and "still being indexed" in notices("cy")[0] and notices("cy") == []


def test_a_new_entry_is_found_by_keyword_without_the_model(company, monkeypatch):
    def missing(*_):
        raise Unavailable("The embedding model could not be loaded.")

    company.webhook().capture("a", "We decided to move the billing database to Postgres in March.")
    company.process()
    monkeypatch.setattr(embeddings, "loaded_once", missing)
    (approved,) = company.api("ana").approve_all()
    assert company.api("ben").search("billing database")[0]["id"] == approved
