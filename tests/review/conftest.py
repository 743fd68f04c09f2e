"""Filing and deciding must hold whatever the models guess, so these tests say what they guess."""

import re

import pytest

from onrecord.distill.builtin import choosing
from onrecord.distill.models.comparison import Chances
from onrecord.memory.review import judging
from onrecord.schema.drafts import Draft, Quote


@pytest.fixture
def every_sentence(monkeypatch):
    """Each sentence becomes a draft, and later ones are better."""

    def propose(material):
        said = [(n, each) for n, turn in enumerate(material.turns) for each in re.split(r"(?<=\.) ", turn.text)]
        return [
            Draft(kind="decision", statement=text, quotes=(Quote(turn=turn, text=text),), confidence=0.6 + n / 1000)
            for n, (turn, text) in enumerate(said)
        ]

    monkeypatch.setattr(choosing, "propose", propose)


@pytest.fixture
def guesses(monkeypatch, every_sentence):
    """`guesses[new, old] = "replaces"` or `"repeats"`. Any other pair stands apart."""
    table = {}

    def compare(pairs):
        repeats = [pair for pair, guess in table.items() if guess == "repeats"]
        return [Chances(0, table.get(pair) == "replaces", pair in repeats or pair[::-1] in repeats) for pair in pairs]

    monkeypatch.setattr(judging, "compare", compare)
    return table
