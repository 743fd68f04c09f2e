"""Judges how one text stands to a statement. `training/comparison.py` fits the model."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..terms import is_turned_round
from .encoder import encoder, probability

NAME = "comparison"
SUPPORTS, REPLACES, REPEATS = 0.5, 0.5, 0.9  # the chance from which each is taken to hold

Relation = Literal["repeats", "replaces", "apart"]


class Chances(NamedTuple):
    supports: float  # the text bears the statement out
    replaces: float  # both cannot hold at once
    repeats: float  # they are the same fact

    @property
    def relation(self) -> Relation:
        return "replaces" if self.replaces >= REPLACES else "repeats" if self.repeats >= REPEATS else "apart"


def compare(pairs: Sequence[tuple[str, str]]) -> list[Chances]:
    """Weigh each text, which is a source or a newer statement, against its statement."""
    scored = encoder(NAME).score_pairs(pairs) if pairs else []
    chances = (Chances(*map(probability, logits)) for logits in scored)
    # To the model, opposites look alike. A false repeat would lose a reversal, so they never count as the same.
    return [
        each._replace(supports=0.0, repeats=0.0) if is_turned_round(*pair) else each
        for pair, each in zip(pairs, chances, strict=True)
    ]
