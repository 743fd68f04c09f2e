"""Judges whether a statement answers a question. `training/answers.py` fits the model."""

from collections.abc import Sequence

from .encoder import encoder, probability

NAME = "answers"
ANSWERS = 0.6  # the chance from which a statement is taken to answer
TITLE_CHARACTERS = 80


def answer_chances(question: str, statements: Sequence[str]) -> list[float]:
    """Estimate, for each statement, the chance that it answers the question."""
    pairs = [(question, statement) for statement in statements]
    return [probability(logits[0]) for logits in encoder(NAME).score_pairs(pairs)]


def with_source(statement: str, title: str) -> str:
    """Add the title of its source to a statement, which may lean on it."""
    title = title[:TITLE_CHARACTERS].strip()
    return f"{statement} (From: {title})" if title and title[:20] not in statement else statement
