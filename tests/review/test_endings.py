"""An entry that says until when it holds leaves current answers after that day."""

from datetime import UTC, datetime, timedelta

import pytest

from onrecord.memory.entries.endings import UNREAD
from tests.company import sql
from tests.review.materials import say, standing
from tests.web.surfer import Surfer

FREEZE = "Deploys are frozen until 13 March 2026."


def test_an_ended_entry_is_history(company, guesses, tmp_path):
    say(company, FREEZE, on="2026-03-02")
    ana = company.api("ana")
    (id,) = ana.approve_all()
    sql("UPDATE entry_versions SET at = '2026-03-02'")

    def is_found(**scope):
        return id in [hit["id"] for hit in ana.search("deploys frozen", **scope)]

    assert [is_found(), is_found(as_of="2026-03-13"), is_found(as_of="2026-03-14")] == [False, True, False]
    assert (standing(ana), standing(ana, status="ended")) == (set(), {FREEZE})
    assert "It held until 13 Mar 2026" in Surfer(company, "ana").reads(f"/entries/{id}")
    company.cli("vault", "compile", "ana", tmp_path / "vault")
    assert ["_history" in path.parts for path in (tmp_path / "vault").rglob("deploys*.md")] == [True]

    ana.ok("PATCH", f"/v1/entries/{id}", {"statement": "All deploys are frozen until 13 March 2026."})
    assert not is_found()
    ana.ok("PATCH", f"/v1/entries/{id}", {"statement": "Deploys are frozen until 13 March 2099."})
    assert [is_found(), is_found(as_of="2026-03-14")] == [True, False]


@pytest.mark.parametrize(("words", "days"), [("until tomorrow", 1), ("until further notice", None)])
def test_a_written_entry_counts_from_today(company, words, days):
    ana = company.api("ana")
    entry = ana.ok("GET", f"/v1/entries/{ana.write(f'Deploys are frozen {words}.')}")
    assert entry["last_day"] == (days and str(datetime.now(UTC).date() + timedelta(days)))


def test_a_pack_is_out_of_date_once_an_entry_in_it_ends(company):
    id, agent = company.api("ana").write("Deploys are frozen until tomorrow."), company.api("ben", "--agent", "cursor")
    manifest = agent.ok("POST", "/v1/context", {})["manifest"]
    # Without triggers, as the passing of a day writes nothing.
    sql("SET LOCAL session_replication_role = replica; UPDATE entries SET last_day = current_date - 1")
    pack = agent.ok("POST", "/v1/context", {"manifest": manifest})
    assert (pack["up_to_date"], pack["withdrawals"]) == (False, [id])


def test_entries_from_before_the_upgrade_end_too(company, guesses):
    say(company, FREEZE, on="2026-03-02")
    company.api("ana").approve_all()
    sql("UPDATE entries SET last_day = NULL")
    sql("INSERT INTO facts VALUES (:name, '')", name=UNREAD)
    company.cli("process")
    assert standing(company.api("ana")) == set()
