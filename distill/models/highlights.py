"""Finds the sentences that answer a question in a stretch of talk or prose. `training/highlights.py` fits the model."""

from collections.abc import Sequence

from .encoder import probability
from .windows import Window, score_sentences

NAME = "highlights"
ANSWERS = 0.25  # the chance from which a sentence is worth showing as a lead


def sentence_chances(question: str, windows: Sequence[Window]) -> list[list[float]]:
    """Estimate, for each sentence of each window, the chance that it answers the question."""
    scored = score_sentences(NAME, [(question, window) for window in windows]) if windows else []
    return [[probability(row[0]) for row in rows] for rows in scored]


def ticket_line(state: str, assignee: str | None) -> str:
    """Word a ticket's fields as a sentence that the model can weigh."""
    return f"Status: {state}." + (f" Assignee: {assignee}." if assignee else "")
