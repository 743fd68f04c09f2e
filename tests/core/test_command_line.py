"""What a newcomer meets at the command line."""

import re
import shlex
from pathlib import Path

import pytest

from tests.company import sql

DOCS = Path(__file__).parents[2] / "docs"
DECISION = "We decided to use Postgres for the billing service."


def example(page, start):
    """The page's block of code that starts so."""
    return re.search(rf"```\w+\n({re.escape(start)}.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_manuals_examples_run_on_the_manuals_policy(personal, tmp_path):
    for name in "org.yaml", "spaces.yaml":
        (tmp_path / name).write_text(example("access.md", f"# {name}"))
    personal.cli("policy", "apply", tmp_path / "org.yaml", tmp_path / "spaces.yaml")
    blocks = ("access.md", "onrecord space share"), ("agents.md", "onrecord grant"), ("agents.md", "onrecord bot")
    last = ""
    for line in "".join(example(*block) for block in blocks).splitlines():
        last = personal.cli(*(last if word == "ID" else word for word in shlex.split(line, comments=True)[1:]))
        assert last, line


def test_help_cuts_no_summary(personal):
    assert "...\n" not in personal.cli("--help").partition("Commands:")[2] + "\n"


def test_with_no_worker_what_goes_on_record_is_embedded_at_once(personal, tmp_path):
    (tmp_path / "note.txt").write_text(DECISION)
    personal.cli("import", tmp_path / "note.txt")
    entry = re.search(r"Approved\. Entry (\S+)", personal.cli("review", input="a\n"))[1]
    assert sql("SELECT kind FROM jobs") == []
    for change in ("edit", entry, "Billing runs on Postgres."), ("write", "Invoices are due in 30 days."):
        personal.cli("entry", *change)
        assert sql("SELECT kind FROM jobs") == []


@pytest.mark.parametrize("readers", [None, ["ana"]])
def test_review_offers_to_widen_only_what_has_fewer_readers_than_its_space(company, readers):
    company.webhook().capture("one", DECISION, to=readers)
    company.process()
    shown = company.cli("review", "--as", "ana", input="w\nPostgres runs billing.\n")
    assert ("[w]iden" in shown) == ("Approved." in shown) == bool(readers)


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ("source add slack chat", "--token-stdin"),
        ("space switch Company", "--off"),
        ("entry mark ID", "--must-apply"),
        ("rescreen", "--yes"),
    ],
)
def test_an_incomplete_command_says_what_to_add(personal, arguments, advice):
    ran = personal.run(*arguments.split())
    assert ran.code and advice in ran.err


@pytest.mark.parametrize(
    "name, value",
    [
        ("public_url", "memory.example.com"),
        ("oidc_issuer", "https://"),
        ("llms", '[{"model": "any", "url": "localhost:11434"}]'),
        ("prefect_port", 99999),
    ],
)
def test_a_setting_that_cannot_work_is_refused_by_name(personal, configure, name, value):
    configure(**{name: value})
    ran = personal.run("prefect")
    assert ran.code == 1 and f"Bad setting: {name}" in ran.err
