"""Judges whether a statement answers a question. `training/answers.py` fits the model."""

from collections.abc import Sequence

from .encoder import encoder, probability

NAME = "answers"
ANSWERS = 0.65  # the chance from which a statement is taken to answer
COSINE_WEIGHT, USUAL_COSINE = 6.0, 0.5  # for the default embedding model
TITLE_CHARACTERS = 80


def answer_chances(question: str, statements: Sequence[tuple[str, float | None]]) -> list[float]:
    """Estimate, for each statement and its cosine with the question, the chance that it answers.

    The model sees whether a statement gives what is asked for. The cosine sees better whether it is about the same.
    """
    scored = encoder(NAME).score_pairs([(question, statement) for statement, _ in statements])
    nearness = (0 if cosine is None else COSINE_WEIGHT * (cosine - USUAL_COSINE) for _, cosine in statements)
    return [probability(logits[0] + near) for logits, near in zip(scored, nearness, strict=True)]


def with_source(statement: str, title: str) -> str:
    """Add the title of its source to a statement, which may lean on it."""
    title = title[:TITLE_CHARACTERS].strip()
    return f"{statement} (From: {title})" if title and title[:20] not in statement else statement
