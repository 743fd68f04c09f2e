"""Chooses, among the entries nearest to a question, those that answer it."""

from dataclasses import dataclass, field

from ...distill.embeddings import DEFAULT
from ...distill.models.answers import ANSWERS, answer_chances, with_source
from ...distill.models.comparison import compare
from .candidates import Question
from .search import Found

FIRST_JUDGED = 4
MOST_JUDGED = 6
MOST_ENTRIES = 3
CONFLICTS = 0.8  # nobody reviews this guess, so it must be surer than one about a proposal
SURE = 0.95  # the chance at which no more entries are read, and from which a further one is cited


@dataclass(slots=True)
class Answering:
    entries: list[Found] = field(default_factory=list)  # best first
    conflicting: list[Found] = field(default_factory=list)  # those of them that cannot hold beside the first
    repeats: list[Found] = field(default_factory=list)  # left out, as they say what the first does


def answering(question: Question, nearest: list[Found]) -> Answering:
    """Have the model read each entry beside the question. Raises `Unavailable` if a model is missing."""
    fitting = nearest[:MOST_JUDGED]
    judged = [(_as_judged(entry), entry.similarity if question.model == DEFAULT else None) for entry in fitting]
    chances = answer_chances(question.text, judged[:FIRST_JUDGED])
    if max(chances, default=0) < SURE:
        chances += answer_chances(question.text, judged[FIRST_JUDGED:])
    ranked = sorted(zip(chances, fitting, strict=False), key=lambda pair: -pair[0])
    # One that falls just short may repeat the best, and must not then be listed as no answer.
    answers = [(chance, entry) for chance, entry in ranked if chance >= ANSWERS / 2][:MOST_ENTRIES]
    if not answers or answers[0][0] < ANSWERS:
        return Answering()
    (_, first), *others = answers
    chosen = Answering([first])
    relations = compare([(entry.hit.text, first.hit.text) for _, entry in others])
    for (chance, entry), how in zip(others, relations, strict=True):
        if how.relation == "repeats" or any(entry.hit.text == each.hit.text for each in chosen.entries):
            chosen.repeats.append(entry)
        elif chance >= ANSWERS and how.replaces >= CONFLICTS:
            chosen.entries.append(entry)
            chosen.conflicting.append(entry)
        elif chance >= SURE:
            chosen.entries.append(entry)
    return chosen


def _as_judged(entry: Found) -> str:
    return with_source(entry.hit.text, entry.evidence[0].title if entry.evidence else "")
