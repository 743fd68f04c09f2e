from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.distill.builtin.lead import draft_from
from onrecord.distill.dates import last_day
from onrecord.distill.distiller import PARKED, budget, distill
from onrecord.distill.validator import fault
from onrecord.schema.drafts import Turn
from tests.distillers.materials import drafts, statements, thread

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
SMALL_TALK = [
    "Okay, can everyone hear me?",
    "Yeah, I think so.",
    "Let's move on to the next item.",
    "Sorry, I was, uh, on mute there.",
    "So I just wanted to give a quick update.",
    "Thanks, that's all from me.",
]


def document(*paragraphs, title="Finance sync"):
    return thread(*(Turn(text=text) for text in paragraphs), title=title, kind="document")


def worded(text, **rest):
    """How a sentence is worded, whether or not it would be chosen."""
    return draft_from(thread(text, **rest), [0], text).statement


@pytest.mark.parametrize(
    "text",
    [
        "We decided to use Postgres for the billing service.",
        "We decided to release every Tuesday because support is fully staffed then.",
        "We're going back to weekly releases.",
        "Refunds over 500 euros need finance approval.",
        "Deploys are frozen on Fridays.",
        "From now on, every migration needs a second reviewer.",
        "Never restart the ledger during a payout run.",
        "The importer retries three times, then parks the job.",
        "Dana owns the billing service.",
        "The staging database is reset every Sunday.",
        "The batch size is 200 because the bank rejects larger files.",
        "Invoices must be sent to [email] within five working days of delivery.",
    ],
)
def test_a_plain_statement_is_proposed_in_its_authors_words(text):
    (draft,) = drafts(thread(text))
    assert (draft.statement, draft.quotes[0].text) == (text, text)


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("*Decision:* invoices go out on the 1st :tada:", "Decision: invoices go out on the 1st."),
        ("ok so, um, we decided to drop the Windows client", "We decided to drop the Windows client."),
        ("FYI: deploys are frozen on Fridays", "Deploys are frozen on Fridays."),
        ("I own the billing service.", "Ana owns the billing service."),
        ("I'm responsible for the release pipeline", "Ana is responsible for the release pipeline."),
        ("I wrote the release pipeline.", "Ana: I wrote the release pipeline."),
        ("My team maintains the payment gateway.", "Ana's team maintains the payment gateway."),
        ("Let's use Redis for the session store.", "We will use Redis for the session store."),
        ("We host the shop in ~~Frankfurt~~ Dublin.", "We host the shop in Dublin."),
        ("We use **Postgres** for _all_ billing. Cc @dana @eli", "We use Postgres for all billing."),
        ("Deploys are frozen on Fridays ![chart](https://example.com/a.png)", "Deploys are frozen on Fridays."),
        (
            "Keys are in [the vault](https://v.example.com/a_b) now.",
            "Keys are in the vault (https://v.example.com/a_b) now.",
        ),
    ],
)
def test_a_statement_is_made_to_stand_alone(text, statement):
    assert worded(text) == statement


@pytest.mark.parametrize(
    "literal",
    [
        "/_healthcheck_<app-name>",
        "`*_test.py` and `**/*.md`",
        "__init__.py",
        "MAX_RETRY_COUNT",
        "https://example.com/_a_/b*c*?d=:e:",
        "src/**/*.ts",
        "~/backups and ~/logs",
        "2 * 3 * 4",
        "10:30:00",
        "the I/O pool",
        "tomorrow.example.com",
    ],
)
def test_code_and_addresses_are_never_damaged(literal):
    text = f"Every service must use {literal} in production."
    assert worded(text, occurred_at=MONDAY) == text


@pytest.mark.parametrize(
    "text",
    [
        "Should we use Postgres for the billing service?",
        "does the importer retry failed jobs",
        "Still working on the importer, should be done after lunch.",
        "Good morning! Happy Friday :sun:",
        "Maybe we could use Mongo for billing.",
        "Maybe Marius will show up in the next couple of minutes, maybe not.",
        "The production API key is [secret]",
        "[withheld]",
        "~~We decided to host the shop in Frankfurt. We use Postgres.~~",
        "![We decided to host the shop in Frankfurt](https://example.com/a.png)",
        "Cc @dana @eli",
        "```\n# Refunds over 500 euros need finance approval.\nlimit = 500\n```",
        "2026-03-02 10:00:01 ERROR The importer retries three times, then parks the job.",
        "> Deploys are frozen on Fridays.",
        "<!-- Every pull request must have a test. -->",
        "",
    ],
)
def test_what_is_not_a_fact_yields_nothing(text):
    assert statements(text) == []


@pytest.mark.parametrize(
    ("turns", "statement"),
    [
        (["Should we move the export to 3am?", "Yes, let's do that."], "We agreed to move the export to 3am."),
        (["What's the upload limit?", "25 MB"], "The upload limit: 25 MB."),
        (["Do we bill in dollars?", "No, only in euros."], "Do we bill in dollars? No, only in euros."),
    ],
)
def test_a_reply_is_drafted_with_its_question(turns, statement):
    draft = draft_from(thread(*turns), [1], turns[1])
    assert (draft.statement, {quote.turn for quote in draft.quotes}) == (statement, {0, 1})


def test_small_talk_yields_nothing_and_hides_no_decision():
    said = Turn(text="Okay, so, um, we we decided to, like, move the Atlas launch to the 14th of May.", speaker="Dana")
    assert statements(*SMALL_TALK * 10, kind="transcript") == []
    found = statements(*SMALL_TALK * 5, said, *SMALL_TALK * 5, kind="transcript", title="Weekly sync")
    assert found == ["We decided to move the Atlas launch to the 14th of May."]


def test_a_draft_says_what_who_and_when():
    said = Turn(text="We decided to use Postgres for the billing service.", speaker="Dana", at=MONDAY)
    (draft,) = drafts(thread(said))
    assert (draft.kind, draft.entities, draft.who, draft.when) == ("decision", ("Postgres",), "Dana", MONDAY)


@pytest.mark.parametrize(
    ("said", "dated", "ends"),
    [
        ("from tomorrow until next Friday", "from tomorrow (3 March 2026) until next Friday (13 March 2026)", (3, 13)),
        ("until Thursday", "until Thursday (5 March 2026)", (3, 5)),
        ("next month", "next month (April 2026)", None),
        ("until June 30, 2026", "until June 30, 2026", (6, 30)),
        ("until 1 May 2024", "until 1 May 2024", None),
        ("every Friday", "every Friday", None),
    ],
)
def test_a_relative_date_is_pinned_and_an_end_is_read(said, dated, ends):
    statement = worded(f"We decided to freeze deploys {said}.", occurred_at=MONDAY)
    assert statement == f"We decided to freeze deploys {dated}."
    assert last_day(statement, MONDAY.date()) == (ends and date(2026, *ends))


def test_old_turns_are_only_context():
    old = Turn(text="Dana owns the billing service.", speaker="Ana", fresh=False)
    assert statements(old) == []
    assert statements(old, "Deploys are frozen on Fridays.") == ["Deploys are frozen on Fridays."]


@pytest.mark.parametrize(("finished", "state"), [(False, ""), (True, "closed issue ")])
def test_an_issue_lends_its_subject_and_state(finished, state):
    title = "OPS-7: Nightly export times out"
    said = statements("We decided to raise the limit to 90 seconds.", title=title, finished=finished)
    assert said == [f"We decided to raise the limit to 90 seconds ({state}{title})."]


def test_notes_are_read_by_their_headings_and_tables():
    table = "| # | Decision | Owner |\n|---|---|---|\n| 1 | Refunds move to the new ledger from April | Dana |"
    notes = document("## Options considered", "- Invoices are sent by post.", "## Decisions", table)
    (draft,) = drafts(notes)
    assert draft.statement.startswith("Refunds move to the new ledger from April; Owner: Dana")


def test_a_wrapped_sentence_stays_whole_and_an_item_keeps_its_introduction():
    wrapped = "We decided to use\n[dotenv](dotenv.md) for all settings (eg. keys) in development."
    assert drafts(document(wrapped))[0].statement.startswith("We decided to use dotenv for all settings (eg. keys) in")
    listed = document("Your manager must approve leave of:", "- more than 2 days, with 4 weeks of notice")
    assert draft_from(listed, [1], listed.turns[1].text).statement.startswith(
        "Your manager must approve leave of: More"
    )


def test_a_superseded_decision_record_says_only_that():
    record = document("## Status", "Superseded by ADR 9", "## Decision", "We will use MySQL.", title="3. Use MySQL")
    (draft,) = drafts(record)
    assert draft.statement == "The decision record “3. Use MySQL” does not hold: Superseded by ADR 9."


def test_a_dense_page_fills_a_budget_of_thirty_and_keeps_the_rest_to_park():
    rules = [
        f"Employees at level {n} get {n + 20} days of paid leave a year and a {n}00 euro budget." for n in range(40)
    ]
    page = document(*rules, title="Benefits")
    assert (budget(page), len(drafts(page))) == (30, 40)
    assert budget(thread(*rules[:2])) == 3


PIECES = [
    *("We decided to ", "use Postgres ", "not ", "I ", "it ", "for billing", "Decision: ", "Should we ", " or "),
    *("500 ", "let's do that", "~~", "[a](b)", "tomorrow ", "```", "**", "\n- ", "\n", ". ", "? ", ", ", "… "),
    *("[secret]", "um ", "日本語", "🙂", "|", "\n|---|\n", "(", "İ", "## ", "The importer retries ", "yes", "\\1"),
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join), max_size=4),
    st.sampled_from(["message", "transcript", "note"]),
)
def test_any_text_gives_valid_drafts_best_first(texts, kind):
    material = thread(*texts, kind=kind, occurred_at=MONDAY)
    found = distill(material, local_only=True).drafts
    assert len(found) <= PARKED * budget(material)
    assert [draft.confidence for draft in found] == sorted((draft.confidence for draft in found), reverse=True)
    assert all(fault(draft, material) is None for draft in found)
