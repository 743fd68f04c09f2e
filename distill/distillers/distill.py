"""The one way from a capture to its drafts."""

import time

from ...schema.drafts import Distilled, Draft, Material
from ..embeddings import embed
from ..llm.proposing import Proposed
from . import builtin
from .relation import relation
from .validator import fault

BUILT_IN = "built-in"
THREAD_BUDGET = 3
MEETING_BUDGET = 12
MEETING_CHARACTERS = 120_000  # about two hours of talk
LARGEST_BUDGET = 60


def budget(material: Material) -> int:
    """The most proposals that one capture may have."""
    characters = sum(len(turn.text) for turn in material.turns)
    if material.kind == "message" or material.finished is not None:
        return THREAD_BUDGET
    if characters > MEETING_CHARACTERS:
        return min(LARGEST_BUDGET, MEETING_BUDGET * characters // MEETING_CHARACTERS)
    return min(MEETING_BUDGET, THREAD_BUDGET + characters // 100)


def distill(material: Material, *, local_only: bool) -> Distilled:
    """Validated drafts, best first. Raises `Unavailable` when models are allowed and none of them answers."""
    started, most = time.perf_counter(), budget(material)
    proposed = Proposed(BUILT_IN, builtin.propose(material, most))
    sound = [draft for draft in proposed.drafts if fault(draft, material) is None]
    fresh = [draft for draft in sound if any(material.turns[quote.turn].fresh for quote in draft.quotes)]
    return Distilled(
        drafts=_best(fresh, most),
        distiller=proposed.model,
        invalid=proposed.unfounded + len(proposed.drafts) - len(sound),
        tokens=proposed.tokens,
        seconds=time.perf_counter() - started,
    )


def _best(drafts: list[Draft], most: int) -> tuple[Draft, ...]:
    kept: list[Draft] = []
    for draft in sorted(drafts, key=lambda draft: -draft.confidence):
        if len(kept) < most and not any(_repeats(draft.statement, other.statement) for other in kept):
            kept.append(draft)
    return tuple(kept)


def _repeats(new: str, old: str) -> bool:
    # Most pairs are told apart by their words, so only the rest are embedded.
    if relation(new, old, 1.0) != "repeat":
        return False
    vectors = embed([new, old])
    return relation(new, old, float(vectors[0] @ vectors[1])) == "repeat"
