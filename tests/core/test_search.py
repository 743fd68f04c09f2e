import json
from contextlib import nullcontext

import numpy as np
import pytest
from sqlalchemy import text

from onrecord.distill import embeddings
from onrecord.flows.housekeeping import keep_house
from onrecord.memory.search.indexes import indexes
from onrecord.schema.database import worker_session
from onrecord.schema.errors import Unavailable
from tests.company import sql

NOTES = {
    "car": "The van needs new tyres before the winter.",
    "key": "OPS-7 is blocked on the firewall change.",
    "near key": "OPS-17 and SEC-7 are blocked on the firewall change.",
    "code": "Call retry_with_backoff when the broker refuses.",
    "near code": "When the broker refuses, backoff with a retry.",
    "lunch": "Lunch is served at noon in the canteen.",
}


@pytest.fixture
def notes(company):
    for id, note in NOTES.items():
        company.webhook().capture(id, note)
    return company.api("ben")


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("vehicle maintenance", "car"),
        ("OPS-7", "key"),
        ("retry_with_backoff", "code"),
        ('"backoff with a retry"', "near code"),
    ],
)
def test_meaning_keys_identifiers_and_phrases(company, notes, query, best):
    company.process()
    assert notes.search(query)[0]["external_id"] == best


def test_a_capture_is_found_by_keyword_before_it_is_embedded(company, notes):
    assert notes.ask("When is lunch served?")["leads"][0]["text"] == NOTES["lunch"]


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("What was the depot's opening time in March 2025?", "march"),
        ("What was the depot's opening time on 2025-06-09?", "june"),
        ("What was the depot's opening time between May and July 2025?", "june"),
        ("What was the depot's opening time before April 2025?", "march"),
        ("What did Ines say about the depot's opening time?", "september"),
    ],
)
def test_dates_and_people_in_a_question_count(company, question, best):
    for id, month, speaker in ("march", 3, "Omar"), ("june", 6, "Omar"), ("september", 9, "Ines"):
        segments = [{"speaker": speaker, "text": f"The depot opens at {month} from today."}]
        company.webhook().capture(id, segments=segments, occurredAt=f"2025-{month:02}-09T10:00:00Z")
    company.process()
    assert company.api("ben").search(question)[0]["external_id"] == best


def test_an_answer_holds_only_entries_that_bear_on_the_question(company, notes):
    for statement in "Refunds over 500 euros need finance approval.", "Hiring a contractor needs the CTO's approval.":
        company.api("ana").write(statement)
    company.process()
    assert notes.ask("Who approves a large refund?")["answer"] == "Refunds over 500 euros need finance approval. [1]"
    nothing = notes.ask("Which paint colour did we choose for the lobby?")
    assert (nothing["basis"], nothing["answer"], nothing["leads"]) == ("none", "Nothing is on record for this.", [])


def test_search_lists_an_entry_that_is_only_loosely_related(company):
    company.api("ana").write("Invoices are due in 30 days.", "Teams/sales")
    company.process()
    question = "How long do customers have to pay a bill?"
    assert "30 days" in company.api("ben").found(question)
    for narrowed in {}, {"kind": "fact"}:
        assert "30 days" in company.api("ben").post("/v1/search/filtered", {"query": question} | narrowed).text


@pytest.mark.parametrize("as_of", ["March", "2026", 2026, "31/03/2026"])
def test_a_date_that_is_not_one_is_refused_with_an_example(company, as_of):
    reply = company.api("ben").post("/v1/ask", {"question": "What is due?", "as_of": as_of})
    assert reply.status_code == 422 and "2026-03-31" in reply.text


def test_conflicting_entries_are_both_shown_and_said_to_conflict(company):
    company.api("ana").write("Refunds over 500 euros need finance approval.")
    company.api("ana").write("Refunds over 900 euros need finance approval.", "Teams/sales")
    company.process()
    both, one = (company.api(person).ask("Which refunds need approval?") for person in ("ben", "cy"))
    assert "500" in both["answer"] and "900" in both["answer"] and "conflict" in both["answer"]
    assert "900 euros" not in json.dumps(one) and "conflict" not in one["answer"]


def test_the_index_follows_commits_that_land_out_of_order(company, notes):
    with worker_session() as slow:
        slow.execute(
            text("UPDATE passages SET text = 'Marzipan is served.' WHERE text = :old"), {"old": NOTES["lunch"]}
        )
        company.webhook().capture("later", "Nougat arrives on Monday.")
        assert "Nougat" in notes.found("nougat")
    assert "Marzipan" in notes.found("marzipan")


def test_a_failed_build_is_an_error_and_not_an_empty_result(notes, monkeypatch):
    def refused():
        raise Unavailable("Postgres refuses.")

    monkeypatch.setattr(indexes().keywords, "rebuild", refused)
    monkeypatch.setattr(indexes(), "_seen", None)
    # Ends the following thread after its first try.
    monkeypatch.setattr("onrecord.memory.search.indexes.suppress", lambda *_: nullcontext())
    monkeypatch.setattr("threading.excepthook", lambda _: None)
    indexes().follow(patience=30)
    assert notes.post("/v1/search", {"query": "canteen"}).status_code == 503


def test_a_stale_index_cannot_leak(company, notes):
    company.webhook().capture("private", "Nougat arrives on Monday.", to=["ana"])
    assert notes.search("canteen")
    unlogged = "SET LOCAL session_replication_role = replica"
    sql(f"{unlogged}; UPDATE passages SET audience_id = (SELECT max(id) FROM audiences)")
    assert notes.search("canteen") == []


@pytest.mark.parametrize("own", [1, 500])
def test_hidden_matches_crowd_nothing_out(company, own):
    """Ben reads little of the index, or most of it."""
    company.webhook().capture("crowd", *(f"Van tyres, van tyres, set {n}." for n in range(400)), to=["ana"])
    company.webhook().capture("other", *(f"Lunch number {n} is served." for n in range(own)), to=["ben"])
    company.webhook().capture("mine", "The brakes are worn, and so are the tyres on the old lorry.", to=["ben"])
    assert [hit["external_id"] for hit in company.api("ben").search("van tyres")] == ["mine"]


def test_search_by_meaning_follows_embedding_and_audiences(company, notes):
    question, note = "Which doctor treats animals?", "Our vet is in Leeds."
    company.webhook().capture("vet", note, to=["ana"])
    assert company.api("ana").search(question) == []
    company.process()
    assert company.api("ana").search(question)[0]["text"] == note and note not in notes.found(question)
    company.webhook().capture("vet", note, to=["ben"])
    assert notes.search(question)[0]["text"] == note and note not in company.api("ana").found(question)


def unit(vector):
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize("lean", [0, 10])
def test_the_shortlist_holds_the_nearest_readable_vectors_through_changes(company, lean):
    """Some models' vectors all lean one way."""
    company.webhook().capture("open", *(f"Note {n}." for n in range(1500)))
    company.webhook().capture("closed", *(f"Note {n}." for n in range(300)), to=["ana"])
    audience_of, rng = dict(sql("SELECT number, audience_id FROM passages ORDER BY 1")), np.random.default_rng(7)
    readable, subjects, stored = [min(audience_of.values())], rng.standard_normal((150, 384), np.float32), {}
    subjects += lean
    for count in 1500, 150, 150, 400:
        changed = rng.choice(list(audience_of), count, replace=False).tolist()
        made = {n: unit(rng.choice(subjects) + rng.standard_normal(384, np.float32)) for n in changed[50:]}
        stored = {number: vector for number, vector in stored.items() if number not in changed} | made
        sql("DELETE FROM vectors WHERE number = ANY(:changed)", changed=changed)
        sql(
            """INSERT INTO vectors SELECT number, audience_id, false, CAST(vector AS halfvec)
            FROM unnest(:numbers, CAST(:vectors AS text[])) AS made (number, vector) JOIN passages USING (number)""",
            numbers=list(made),
            vectors=list(map(embeddings.as_text, made.values())),
        )
        indexes().catch_up()
        theirs = [number for number in stored if audience_of[number] in readable]
        for subject in subjects[:10]:
            shortlist = indexes().passage_sketches.shortlist(unit(subject), readable, 20)
            assert max(theirs, key=lambda number: stored[number] @ subject) in shortlist
            assert len(set(shortlist).intersection(theirs)) == len(shortlist) < 50


def test_without_the_model_keyword_search_goes_on_and_says_so(company, notes, monkeypatch):
    def missing(*_):
        raise Unavailable("The embedding model could not be loaded.")

    company.process()
    monkeypatch.setattr(embeddings, "loaded_once", missing)
    reply = notes.ok("POST", "/v1/search", {"query": "canteen"})
    assert reply["hits"][0]["external_id"] == "lunch" and "only keywords" in reply["notices"][0]


def test_the_command_line_prints_the_rest_body(company, notes):
    company.process()
    printed = json.loads(company.cli("search", "canteen", "--as", "ben", "--limit", "3", "--json"))
    assert printed == notes.ok("POST", "/v1/search", {"query": "canteen", "limit": 3})


def test_eval_scores_a_teams_own_questions(company, notes, tmp_path):
    company.process()
    (tmp_path / "questions.yaml").write_text(
        "- {question: 'Where is lunch served?', expect: [lunch]}\n"
        "- {question: 'Where is lunch served?', expect: [nowhere]}\n"
        "- {question: 'Which paint did we choose for the lobby?', expect: []}\n"
    )
    scores = json.loads(company.cli("eval", tmp_path / "questions.yaml", "--as", "ben", "--json"))
    assert (scores["recall"], scores["mean_reciprocal_rank"], scores["abstained_rightly"]) == (0.5, 0.5, 1.0)
    assert [("did not find" in miss["why"], miss["number"]) for miss in scores["misses"]] == [(False, 1), (True, 2)]


def test_a_new_embedding_model_is_taken_up_without_losing_search(company, notes, configure, monkeypatch):
    class Reversed:
        """The default model, with its dimensions the other way round: useless unless both sides use it."""

        def embed(self, texts):
            return [vector[::-1] for vector in default.embed(texts)]

    default, load = embeddings._load(embeddings.DEFAULT), embeddings._load
    monkeypatch.setattr(embeddings, "_load", lambda model: Reversed() if model.repository == "a/b" else load(model))
    company.process()
    configure(embedding_model="a/b")
    keep_house()
    assert sql("SELECT count(*) FROM vectors") == [(0,)]
    assert notes.search("canteen")[0]["external_id"] == "lunch"
    configure(embedding_model="")
    company.cli("process")
    assert notes.search("vehicle maintenance")[0]["external_id"] == "car"
    assert sql("SELECT count(*) FROM vectors") == [(len(NOTES),)]
