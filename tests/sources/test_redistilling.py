"""Distilling under a language model: doing a source again, and what an operator sees meanwhile."""

import json
import time
from datetime import timedelta

import pytest

from onrecord.distill import distiller
from onrecord.memory import jobs
from tests.company import sql
from tests.fakes.llm import fake_llm

REFUNDS = "We decided that refunds over 500 euros need finance approval."
DEPLOYS = "We decided to freeze deploys on Fridays."
RELEASE = "We decided to release every Tuesday, because support is fully staffed then."
BETTER = {
    REFUNDS: "Refunds over 500 euros need finance approval.",
    DEPLOYS: "Deploys are frozen on Fridays.",
    RELEASE: "Releases go out every Tuesday, because support is fully staffed then.",
}


def reword(prompt, wording=BETTER):
    lines = [line for group in json.loads(prompt)["text"] for line in group["lines"].items()]
    return {
        "facts": [{"lines": [int(n)], "statement": wording.get(text, text), "kind": "decision"} for n, text in lines]
    }


@pytest.fixture
def llm(configure):
    """The better model. Until a test configures it, one that only copies sentences is in use."""
    with fake_llm("openai", lambda prompt: reword(prompt, {})) as earlier, fake_llm(answer=reword) as llm:
        configure(llms=json.dumps([earlier.setting()]))
        yield llm


def pending(company):
    return sorted(proposal["statement"] for proposal in company.api("ana").proposals())


def test_undecided_proposals_give_way_and_decided_ones_stay(company, configure, llm):
    ana = company.api("ana")
    for number, text in enumerate(BETTER):
        company.webhook().capture(f"n{number}", text)
    company.process()
    proposals = {proposal["statement"]: proposal for proposal in ana.proposals()}
    entry = ana.approve(proposals[REFUNDS])
    ana.ok("POST", f"/v1/proposals/{proposals[DEPLOYS]['id']}/reject", {"reason": "wrong"})
    configure(llms=json.dumps([llm.setting()]))

    assert "3 captures" in company.run("source", "redistill", "notes").err and llm.requests == []
    for round in 1, 2:
        company.cli("source", "redistill", "notes", "--yes")
        assert pending(company) == [BETTER[RELEASE]] and len(llm.requests) == 3 * round
    assert ana.ok("GET", f"/v1/entries/{entry}")["statement"] == REFUNDS


def test_the_old_proposals_stay_until_the_model_answers(company, configure, llm):
    company.webhook().capture("n", RELEASE)
    company.process()
    configure(llms=json.dumps([llm.setting()]))
    llm.status = 503
    assert "HTTP 503" in company.run("source", "redistill", "notes", "--yes").err
    assert pending(company) == [RELEASE]
    llm.status = 200
    company.process()
    assert pending(company) == [BETTER[RELEASE]]


def test_a_fact_that_another_source_repeated_is_not_lost(company, configure, llm, monkeypatch):
    monkeypatch.setattr(distiller, "with_doubts", lambda drafts, _: drafts)  # a draft in doubt is never merged
    for key in "notes", "chat":
        company.webhook(key).capture("n", RELEASE)
        company.process()
    configure(llms=json.dumps([llm.setting()]))
    llm.answer = lambda prompt: reword(prompt) if len(llm.requests) > 1 else {"facts": []}
    company.cli("source", "redistill", "notes", "--yes")
    assert pending(company) == [BETTER[RELEASE]]


def test_a_slow_model_keeps_its_lease_and_status_tells_the_time_left(company, configure, llm, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE", timedelta(seconds=1))
    seen = []

    def slowly(prompt):
        time.sleep(1.5)
        leased = sql("SELECT count(*) FROM jobs WHERE kind = 'distill' AND leased_until > now()")
        seen.append((leased, company.api("root").ok("GET", "/v1/status")["distilling"]))
        return reword(prompt)

    company.api("root")
    llm.answer = slowly
    configure(llms=json.dumps([llm.setting()]))
    for number in range(2):
        company.webhook().capture(f"n{number}", RELEASE)
    assert "language model: 2, time left not known yet" in company.cli("status")
    company.process()
    assert [(leased, left["captures"]) for leased, left in seen] == [([(1,)], 2), ([(1,)], 1)]
    assert 1 <= seen[1][1]["seconds_left"] < 60
    assert "language model" not in company.cli("status")
    company.webhook().capture("later", REFUNDS)
    assert "language model: 1, under a minute left" in company.cli("status")
