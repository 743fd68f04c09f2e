"""Budgets, doubts, sources that take turns, and one capture on one screen."""

from dataclasses import replace

import pytest

from onrecord.memory.review import on_request
from tests.company import sql, stored_text
from tests.review.materials import BERLIN, GERMANY, INVOICES, VIENNA, say, slack_export, standing, waiting
from tests.web.surfer import Surfer

pytestmark = pytest.mark.usefixtures("guesses")

DEPOTS = [f"Depot {number} opens at six." for number in range(1, 8)]
DOUBT = "It has a name that the source does not."


def test_what_is_over_the_budget_is_parked_and_shows_with_its_capture(company):
    ana, id = company.api("ana"), say(company, *DEPOTS)
    path = f"/v1/captures/{id}/proposals"
    assert set(waiting(ana)) == set(DEPOTS[-3:])
    listed = ana.ok("GET", path)["proposals"]
    assert [(each["statement"], each["parked"]) for each in listed] == [(text, n < 4) for n, text in enumerate(DEPOTS)]
    ticked = {"proposals": [listed[0]["id"], listed[-1]["id"]]}
    others = company.api("ben"), company.api("ana", "--agent", "cursor"), company.api("gil")
    assert [each.post(path, ticked).status_code for each in others] == [403, 403, 404]
    assert len(ana.ok("POST", path, ticked)["entry_ids"]) == 2
    assert ana.post(path, {"proposals": [listed[0]["id"], listed[1]["id"]]}).status_code == 409
    assert "Approved 2" in company.cli("review", "--as", "ana", "--capture", id, input="9\n1, 2\n")
    page = Surfer(company, "ana")
    assert f"{DEPOTS[3]} Nearest on record" in page.reads(f"/captures/{id}/review")
    assert "1 proposal approved" in page.does(f"/captures/{id}/review", action="approve", **{"tick-1": listed[3]["id"]})
    assert standing(ana) == {*DEPOTS[:4], DEPOTS[-1]}


def test_what_was_parked_returns_when_it_is_said_elsewhere(company):
    say(company, *DEPOTS)
    say(company, DEPOTS[0])
    assert DEPOTS[0] in waiting(company.api("ana"))


def test_a_supersession_cannot_be_ticked(company, guesses):
    guesses[VIENNA, BERLIN] = "replaces"
    ana = company.api("ana")
    ana.write(BERLIN)
    path = f"/v1/captures/{say(company, VIENNA, INVOICES)}/proposals"
    listed = ana.ok("GET", path)["proposals"]
    assert [each["tickable"] for each in listed] == [False, True]
    assert ana.post(path, {"proposals": [each["id"] for each in listed]}).status_code == 409
    assert standing(ana) == {BERLIN}


def test_one_source_does_not_fill_the_top_and_paging_still_skips_nothing(company):
    for number in range(20):
        company.webhook().capture(str(number), f"Depot {number} opens at six.")
    say(company, INVOICES, hook=company.webhook("quiet"))
    sql("UPDATE proposals SET confidence = CASE WHEN statement LIKE 'Depot%' THEN 0.95 ELSE 0.6 END")
    ana, seen, cursor = company.api("ana"), [], {}
    while cursor is not None:
        page = ana.ok("GET", "/v1/proposals", limit=4, **cursor)
        seen += [proposal["statement"] for proposal in page["proposals"]]
        for proposal in page["proposals"][:3]:
            ana.approve(proposal)
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    assert INVOICES in seen[:10] and len(seen) == len(set(seen)) == 21


def test_each_import_shows_apart_under_a_screened_name(company, tmp_path):
    (note := tmp_path / "for bob@example.org").mkdir()
    (note / "terms.txt").write_text(INVOICES)
    company.cli("import", slack_export(tmp_path / "export", "general", ("2026-03-02", BERLIN)), note)
    ana = company.api("ana")
    rows = ana.ok("GET", "/v1/proposals/summary")["rows"]
    assert len(rows) == len({row["imported"] for row in rows}) == 2 and "bob@" not in stored_text()
    assert list(waiting(ana, imported="export")) == [BERLIN]
    assert "All imports" in Surfer(company, "ana").reads("/review")
    company.cli("review", "--as", "ana", "--imported", "export", "--approve-all", "--yes")
    assert standing(ana) == {BERLIN}


@pytest.mark.parametrize("guess", ["repeats", "replaces"])
def test_a_doubt_is_shown_ranked_last_and_decided_by_itself(company, guesses, monkeypatch, guess):
    monkeypatch.setattr(on_request, "with_doubts", lambda drafts, _: [replace(each, doubt=DOUBT) for each in drafts])
    guesses[VIENNA, BERLIN] = guess
    say(company, BERLIN)
    draft = {"kind": "decision", "statement": VIENNA, "confidence": 1, "quotes": [{"turn": 0, "text": GERMANY}]}
    submission = {"capture_id": company.webhook().capture("t", GERMANY)["id"], "drafts": [draft]}
    (filed,) = company.api("ben", "--agent", "cursor").ok("POST", "/v1/distillation/drafts", submission)["outcomes"]
    assert (filed["outcome"], filed["doubt"]) == ("proposed", DOUBT)
    ana = company.api("ana")
    assert [(each["flags"], each["doubt"]) for each in ana.proposals()] == [([], None), (["unsupported"], DOUBT)]
    assert DOUBT in Surfer(company, "ana").reads("/review")
    assert DOUBT in company.cli("review", "--as", "ana", input="s\ns\n")
    company.cli("review", "--as", "ana", "--approve-all", "--yes")
    assert standing(ana) == {BERLIN}
