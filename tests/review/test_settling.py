"""A model guesses how two statements stand, and the reviewer settles it."""

from uuid import uuid4

import pytest

from onrecord.memory.review.judging import Judge
from tests.company import sql, stored_text
from tests.review.materials import BERLIN, GERMANY, INVOICES, PRAGUE, VIENNA, say, slack_export, standing, waiting
from tests.web.surfer import Surfer

pytestmark = pytest.mark.usefixtures("guesses")


@pytest.fixture
def ana(company):
    return company.api("ana")


class TestTheReviewerSettles:
    def test_related_lists_what_this_reviewer_reads_nearest_first(self, company, ana):
        berlin, prague = ana.write(BERLIN), ana.write(PRAGUE, "Teams/sales")
        ana.ok("POST", f"/v1/entries/{ana.write('The summit is in Rome.')}/archive")
        say(company, VIENNA)
        assert [each["id"] for each in waiting(ana)[VIENNA]["related"]] == [prague, berlin]
        assert [each["id"] for each in waiting(company.api("root"))[VIENNA]["related"]] == [berlin]

    def test_it_replaces_what_the_model_missed_and_undo_takes_that_back(self, company, ana):
        berlin = ana.write(BERLIN)
        say(company, VIENNA)
        proposal = waiting(ana)[VIENNA]
        ana.approve(proposal, supersedes=berlin)
        assert standing(ana) == {VIENNA}
        ana.ok("POST", f"/v1/proposals/{proposal['id']}/undo")
        assert standing(ana) == {BERLIN}

    @pytest.mark.parametrize("approved_first", [True, False])
    def test_both_hold_whatever_the_model_guessed(self, company, ana, guesses, approved_first):
        guesses[VIENNA, BERLIN] = "replaces"
        say(company, BERLIN)
        if approved_first:
            ana.approve_all()
        say(company, VIENNA)
        assert "No proposal fits" in company.cli("review", "--as", "ana", "--approve-all", "--yes")
        ana.approve(waiting(ana)[VIENNA], both_hold=True)
        ana.approve_all()
        assert standing(ana) == {BERLIN, VIENNA}

    def test_the_same_fact_becomes_a_sighting_for_its_own_readers_and_goes_with_its_source(self, company, ana):
        berlin = ana.write(BERLIN)
        company.webhook().capture("private", GERMANY, to=["ana"])
        company.process()
        proposal = waiting(ana)[GERMANY]
        assert ana.approve(proposal, same_as=berlin) == berlin
        ana.ok("POST", f"/v1/proposals/{proposal['id']}/undo")
        ana.approve(proposal, same_as=berlin)
        assert (standing(ana), ana.proposals()) == ({BERLIN}, [])
        quotes = ana.ok("GET", f"/v1/entries/{berlin}")["evidence"]
        assert [(each["quote"], each["corroborates"]) for each in quotes] == [(GERMANY, True)]
        assert company.api("ben").ok("GET", f"/v1/entries/{berlin}")["evidence"] == []
        company.webhook().delete("private")
        assert "German" not in stored_text() and standing(ana) == {BERLIN}

    def test_what_cannot_be_settled_so_approves_nothing(self, company, ana):
        narrow, archived = ana.write(PRAGUE, "Teams/sales"), ana.write(BERLIN)
        ana.ok("POST", f"/v1/entries/{archived}/archive")
        say(company, VIENNA)
        path, root = f"/v1/proposals/{ana.proposals()[0]['id']}/approve", company.api("root")
        hidden, missing = (root.post(path, {"supersedes": id}) for id in (narrow, str(uuid4())))
        assert (hidden.status_code, hidden.text) == (404, missing.text)
        assert ana.post(path, {"supersedes": archived}).status_code == 409
        assert ana.post(path, {"same_as": narrow}).status_code == 400
        assert ana.post(path, {"supersedes": narrow, "both_hold": True}).status_code in (400, 422)
        assert list(waiting(ana)) == [VIENNA]

    def test_nothing_is_offered_or_superseded_across_clients(self, company, ana):
        theirs = ana.write(BERLIN, "Clients/acme")
        written = ana.ok("POST", "/v1/entries", {"statement": PRAGUE, "space": "Clients/globex"})
        assert written["related"] == []
        assert ana.post(f"/v1/entries/{written['entry_id']}/supersede", {"supersedes": theirs}).status_code == 403

    def test_at_the_terminal(self, company, ana):
        ana.write(BERLIN)
        say(company, VIENNA)
        assert f"1  {BERLIN}" in company.cli("review", "--as", "ana", input="x9\nx\n")
        say(company, GERMANY)
        assert "Merged" in company.cli("review", "--as", "ana", input="m1\n")
        assert standing(ana) == {VIENNA}

    def test_on_the_page(self, company, ana):
        berlin, page = ana.write(BERLIN), Surfer(company, "ana")
        say(company, VIENNA, GERMANY)
        assert f"Nearest on record {BERLIN}" in page.reads("/review")
        proposals = waiting(ana)
        assert page.decide(proposals[GERMANY]["id"], "approve", verdict="same_as", entry=berlin).text == "Merged."
        page.decide(proposals[VIENNA]["id"], "approve", verdict="supersedes", entry=berlin)
        assert standing(ana) == {VIENNA}

    def test_a_writer_gets_the_same_help(self, company, ana):
        berlin, page = ana.write(BERLIN), Surfer(company, "ana")
        assert [each["id"] for each in ana.ok("POST", "/v1/entries/related", {"statement": VIENNA})] == [berlin]
        assert f"It replaces: {BERLIN}" in page.does("/entries/related", statement=VIENNA)
        ran = company.run("entry", "write", VIENNA, "--as", "ana")
        vienna = ran.out.strip()
        assert f"{berlin}  {BERLIN}" in ran.err and "This replaces it" in page.reads(f"/entries/{vienna}")
        assert company.api("ben").post(f"/v1/entries/{vienna}/supersede", {"supersedes": berlin}).status_code == 403
        company.cli("entry", "supersede", vienna, berlin, "--as", "ana")
        assert ana.post(f"/v1/entries/{berlin}/supersede", {"supersedes": vienna}).status_code == 409
        page.does("/entries", statement=PRAGUE, supersedes=vienna)
        assert standing(ana) == {PRAGUE}


class TestTheOldDecisionLeaves:
    @pytest.fixture(autouse=True)
    def _guessed(self, guesses):
        guesses.update(dict.fromkeys([(VIENNA, BERLIN), (BERLIN, VIENNA), (PRAGUE, BERLIN)], "replaces"))

    def test_after_approve_and_share(self, company, ana, tmp_path):
        company.cli("import", slack_export(tmp_path / "export", "general", ("2026-03-02", BERLIN)))
        ana.approve_all()
        say(company, VIENNA, to=["ana"])
        ana.ok("POST", f"/v1/proposals/{ana.proposals()[0]['id']}/approve-and-share", {"statement": VIENNA})
        assert standing(company.api("ben")) == {VIENNA}

    def test_after_reject_then_undo(self, company, ana):
        say(company, BERLIN)
        say(company, VIENNA)
        (proposal,) = ana.proposals()
        ana.ok("POST", f"/v1/proposals/{proposal['id']}/reject", {"reason": "A slip"})
        ana.ok("POST", f"/v1/proposals/{proposal['id']}/undo")
        ana.approve_all()
        assert standing(ana) == {VIENNA}

    def test_when_it_was_suspended_meanwhile(self, company, ana):
        company.on_record("old", BERLIN)
        say(company, VIENNA)
        company.webhook().capture("old", BERLIN.replace("hold", "host"))
        company.process()
        ana.approve(waiting(ana)[VIENNA])
        ana.approve_all()
        assert standing(ana) == {VIENNA}

    @pytest.mark.parametrize("to", [None, ["ana"]])
    def test_when_another_took_its_place_meanwhile(self, company, ana, to):
        ana.write(BERLIN)
        say(company, VIENNA, to=to)
        say(company, PRAGUE)
        ana.approve(waiting(ana)[VIENNA])
        ana.approve(waiting(ana)[PRAGUE])
        assert standing(ana) == standing(company.api("ben")) == {PRAGUE}

    @pytest.mark.parametrize("order", [1, -1])
    def test_a_date_in_the_future_outranks_no_real_one(self, company, ana, order):
        for text, day in [(BERLIN, "2099-01-01"), (VIENNA, "2026-03-01")][::order]:
            say(company, text, on=day)
        assert list(waiting(ana)) == [VIENNA]

    def test_what_was_reversed_for_other_readers_is_not_approved_in_bulk(self, company, ana):
        say(company, BERLIN)
        say(company, VIENNA, to=["ana"])
        ana.approve(waiting(ana)[VIENNA])
        assert "No proposal fits" in company.cli("review", "--as", "ana", "--approve-all", "--yes")
        assert "Approved 1" in company.cli("review", "--as", "root", "--approve-all", "--yes")

    def test_within_one_message_the_later_sentence_wins(self, company, ana):
        say(company, f"{BERLIN} {VIENNA}")
        assert list(waiting(ana)) == [VIENNA]


class TestRepeats:
    def test_a_decision_made_again_after_its_entry_was_archived_returns(self, company, ana):
        entry = company.on_record("old", BERLIN, occurredAt="2026-03-01T09:00:00Z")
        ana.ok("POST", f"/v1/entries/{entry}/archive")
        say(company, BERLIN, on="2026-02-01")
        assert ana.proposals() == []
        say(company, BERLIN, on="2026-06-01")
        say(company, BERLIN, on="2026-07-01")
        assert [len(each["corroboration"]) for each in ana.proposals()] == [1]

    def test_going_back_replaces_the_successor(self, company, ana):
        vienna = ana.write(VIENNA, supersedes=ana.write(BERLIN))
        say(company, BERLIN)
        assert waiting(ana)[BERLIN]["target"]["id"] == vienna

    def test_a_repeat_within_a_capture_is_proposed_once(self, company, ana):
        say(company, BERLIN, INVOICES, BERLIN)
        assert sorted(each["statement"] for each in ana.proposals()) == [INVOICES, BERLIN]

    @pytest.mark.parametrize(
        ("new", "old", "relation"),
        [
            ("Invoices are due in 45 days.", INVOICES, "apart"),
            ("OPS-7 blocks the release.", "WEB-7 blocks the release.", "apart"),
            ("No deploys until Friday (13 March 2026).", "No deploys until Friday (6 March 2026).", "apart"),
            ("From today (2 March 2026), invoices are due in thirty days.", INVOICES, "repeats"),
        ],
    )
    def test_a_new_number_is_never_merged_away(self, guesses, new, old, relation):
        guesses[new, old] = "repeats"
        assert Judge().judge([(new, old)])[0].relation == relation


class TestAGuestDoesNotReadTheCompany:
    @pytest.fixture
    def hook(self, company):
        return company.webhook("guest", "People/gil")

    def test_nothing_of_the_companys_absorbs_their_capture(self, company, ana, hook):
        ana.write(BERLIN)
        say(company, INVOICES)
        ana.ok("POST", f"/v1/proposals/{ana.proposals()[0]['id']}/reject", {"reason": "No"})
        say(company, BERLIN, INVOICES, hook=hook)
        assert set(waiting(company.api("gil"))) == {BERLIN, INVOICES}

    def test_a_comparison_with_a_hidden_entry_does_not_show(self, company, guesses, hook):
        guesses[VIENNA, BERLIN] = "replaces"
        company.on_record("old", BERLIN, occurredAt="2026-06-01T09:00:00Z")
        say(company, VIENNA, on="2026-03-01", hook=hook)
        say(company, VIENNA, on="2026-03-01", hook=company.webhook("sales", "Teams/sales"))
        assert sql("SELECT op FROM proposals WHERE status = 'pending'") == [("supersede",)] * 2
        assert waiting(company.api("ben"))[VIENNA]["flags"] == ["older-than-entry"]
        seen = waiting(company.api("gil"))[VIENNA]
        assert [seen[name] for name in ("op", "flags", "target", "related")] == ["create", [], None, []]
        assert "Approved 1" in company.cli("review", "--as", "gil", "--approve-all", "--yes")
