"""Changes that the shipped models must judge rightly."""

import pytest

from onrecord.memory.review.judging import Judge
from tests.review.materials import BERLIN, say, slack_export, standing, waiting


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ("We decided to adopt the four-day week.", "We decided to revert the four-day week."),
        ("We decided to use Jenkins for CI.", "We decided to replace Jenkins with GitHub Actions."),
        ("We decided to renew the Datadog contract.", "We decided to cancel the Datadog contract."),
        (BERLIN, "Scratch that. We decided to move the summit to Vienna."),
    ],
)
def test_a_change_is_marked_as_superseding(company, old, message):
    entry = company.api("ana").write(old)
    say(company, message)
    assert [(each["op"], each["target"] and each["target"]["id"]) for each in company.api("ana").proposals()] == [
        ("supersede", entry)
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The VPC has 3 public subnets.", "The VPC has 3 private subnets."),
        (
            "Enrolment for health insurance is in November.",
            "Enrolment for the flexible spending account is in December.",
        ),
    ],
)
def test_facts_that_look_alike_both_stand(company, every_sentence, old, new):
    say(company, old)
    say(company, new)
    company.cli("review", "--as", "ana", "--approve-all", "--yes")
    assert standing(company.api("ana")) == {old, new}


def test_a_reassignment_supersedes(company, tmp_path):
    atlas = "2026-03-02", "Dana is assigned to the Atlas project."
    borealis = "2026-05-11", "Dana is now assigned to the Borealis project."
    ana = company.api("ana")
    company.cli("import", slack_export(tmp_path / "march", "team", atlas))
    (entry,) = ana.approve_all()
    company.cli("import", slack_export(tmp_path / "may", "team", atlas, borealis))
    (proposal,) = waiting(ana).values()
    assert (proposal["op"], proposal["related"][0]["id"]) == ("supersede", entry)


def test_a_relative_date_is_pinned_and_ends(company, tmp_path):
    freeze = "2026-03-02", "We decided to freeze deploys from tomorrow until next Friday."
    company.cli("import", slack_export(tmp_path / "export", "team", freeze))
    ana = company.api("ana")
    (id,) = ana.approve_all()
    entry = ana.ok("GET", f"/v1/entries/{id}")
    assert "3 March 2026" in entry["statement"] and entry["status"] == "ended"
    assert ana.ask("Are deploys frozen?")["citations"] == []


def test_a_paraphrase_is_a_repeat():
    pair = "Any refund above 500 euros has to be approved by finance.", "Refunds over 500 euros need finance approval."
    assert Judge().judge([pair])[0].relation == "repeats"
