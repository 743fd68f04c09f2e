from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.distill.validator import fault, with_doubts
from onrecord.schema.drafts import Draft, Quote
from tests.distillers.materials import thread

RULE = "Refunds over 500 euros need approval from Dana."


def draft(statement, *quotes):
    return Draft(kind="fact", statement=statement, quotes=quotes, confidence=0.5)


def verdict(said, statement, quote=None):
    """Why it is refused or doubted, if it is."""
    drafted, material = draft(statement, Quote(turn=0, text=quote or said)), thread(said, title="Atlas rollout")
    return fault(drafted, material) or with_doubts([drafted], material)[0].doubt


@pytest.mark.parametrize(
    ("said", "statement"),
    [
        (RULE, RULE),
        (RULE, "Dana approves refunds over 500 euros."),
        ("we retry three times, then park the job", "We retry three times before the job is parked."),
        ("I own the importer", "Ana owns the importer."),
        ("we ship it in June", "Atlas ships in June."),
        ("We won't use Redis for sessions.", "Redis will not be used for sessions."),
        ("We use Postgres, not MySQL.", "We use Postgres."),
        ("We dropped the Windows client.", "We no longer have the Windows client."),
        ("No, we keep logs for a year.", "Logs are kept for a year."),
        ("Wir nutzen Postgres für die Abrechnung.", "Wir nutzen Postgres für die Abrechnung."),
        ("請求にはPostgresを使います", "請求にはPostgresを使います."),
        ("The RFC was OK'd by Legal's team.", "The RFC was OK'd by Legal."),
    ],
)
def test_a_supported_statement_passes(said, statement):
    assert verdict(said, statement) is None


@pytest.mark.parametrize(
    ("said", "statement", "cause"),
    [
        (RULE, "Refunds over 5000 euros need approval from Dana.", "number"),
        (RULE, "Refunds over fifty euros need approval from Dana.", "not seem to say"),
        (RULE, "Refunds over 500 euros need approval from Marco.", "not seem to say"),
        (RULE, "Marco approves refunds over 500 euros.", "not seem to say"),
        (RULE, "Refunds over 500 euros do not need approval from Dana.", "not seem to say"),
        (RULE, "Refunds under 500 euros need approval from Dana.", "not seem to say"),
        (RULE, "Refunds are wired to an offshore account after midnight.", "not seem to say"),
        ("deploys stop on friday", "Deploys stop on monday.", "not seem to say"),
        ("We upgrade to 4.2.1 soon.", "We upgrade to 4.2.7 soon.", "number"),
        ("We will not use Redis for sessions.", "We will use Redis for sessions.", "not seem to say"),
        ("We don’t store card numbers.", "We store card numbers.", "not seem to say"),
        ("We use Postgres, not MySQL.", "We use MySQL, not Postgres.", "not seem to say"),
        ("We use Postgres instead of MySQL.", "We use MySQL.", "not seem to say"),
        ("We decided against Kafka.", "We decided on Kafka.", "not seem to say"),
        ("We rejected Kafka for billing.", "We chose Kafka for billing.", "not seem to say"),
        ("Sounds good.", "The Atlas rollout is good to go for everyone in every region.", "not seem to say"),
        (RULE, "  ", "empty"),
        (RULE, "[secret]", "empty"),
        (RULE, RULE * 50, "longer"),
    ],
)
def test_an_unsupported_statement_is_refused_or_doubted_without_repeating_it(said, statement, cause):
    message = verdict(said, statement)
    assert cause in message
    assert not any(word in message for word in ("Refunds", "Dana", "Marco", "500", "Redis", "Kafka", "MySQL"))


def test_a_spelt_number_is_the_same_number():
    assert "number" not in (verdict("the cap is twenty five thousand euros", "The cap is 25,000 euros.") or "")
    assert "number" in verdict("the cap is twenty five thousand euros", "The cap is 26,000 euros.")


def test_a_statement_may_lean_on_the_rest_of_its_capture():
    material = thread("Next is the Borealis importer.", "It is slow.", "We agreed to rewrite it in Rust.")
    statement = draft("We agreed to rewrite the Borealis importer in Rust.", Quote(turn=2, text="rewrite it in Rust"))
    assert with_doubts([statement], material)[0].doubt is None


def test_a_quote_cannot_be_cut_out_of_its_negation():
    assert verdict("Do not use Redis for sessions.", "Use Redis for sessions.", "use Redis for sessions")


def test_a_quote_cannot_be_cut_out_of_its_number():
    assert "number" in verdict("The refund limit is 5000.", "The refund limit is 500.", "The refund limit is 500")


@pytest.mark.parametrize(
    ("quotes", "cause"),
    [
        ((), "needs 1 to"),
        ((Quote(turn=0, text=""),), "empty"),
        ((Quote(turn=0, text=" "),), "empty"),
        ((Quote(turn=0, text=RULE.lower()),), "word for word"),
        ((Quote(turn=1, text=RULE),), "word for word"),
        ((Quote(turn=-2, text=RULE),), "does not have"),
        ((Quote(turn=0, text=RULE), Quote(turn=2, text=RULE)), "Quote 2"),
    ],
)
def test_every_quote_must_stand_in_its_turn(quotes, cause):
    assert cause in fault(draft(RULE, *quotes), thread(RULE, "Thanks"))


@pytest.mark.parametrize(
    "change",
    [
        {"confidence": 1.5},
        {"confidence": float("nan")},
        {"topic": "x" * 201},
        {"entities": ("x",) * 21},
        {"who": "\0"},
        {"kind": "rumour"},
    ],
)
def test_the_other_fields_have_limits(change):
    assert fault(replace(draft(RULE, Quote(turn=0, text=RULE)), **change), thread(RULE))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10**9), st.integers(0, 10**9))
def test_no_other_number_passes(said, claimed):
    assert verdict(f"The limit is {said} rows.", f"The limit is {claimed} rows.") or said == claimed
