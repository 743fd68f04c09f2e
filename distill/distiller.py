"""The one way from a capture to its drafts."""

import time

from ..schema.drafts import Distilled, Material
from ..schema.settings import LanguageModel
from .builtin import choosing
from .llm import small, strong
from .llm.capacity import capacity_of
from .llm.client import allowed_models, first_answer
from .llm.proposing import Proposed
from .validator import fault, with_doubts

BUILT_IN = "built-in"
SMALLEST_BUDGET = 3
THREAD_BUDGET = 12
MEETING_BUDGET = 30
MEETING_CHARACTERS = 120_000  # about two hours of talk
LARGEST_BUDGET = 90
PARKED = 3  # for each place in the budget, this many drafts are kept


def budget(material: Material) -> int:
    """Give the most proposals of one capture that may be pending. The rest are parked."""
    characters = sum(len(turn.text) for turn in material.turns)
    if material.kind == "message":
        return min(THREAD_BUDGET, SMALLEST_BUDGET + characters // 500)
    if characters > MEETING_CHARACTERS:
        return min(LARGEST_BUDGET, MEETING_BUDGET * characters // MEETING_CHARACTERS)
    return min(MEETING_BUDGET, SMALLEST_BUDGET + characters // 100)


def distill(material: Material, *, local_only: bool) -> Distilled:
    """Give validated drafts, best first. Raises `Unavailable` when models are allowed and none of them answers."""
    started, by_model = time.perf_counter(), bool(allowed_models(local_only=local_only))
    if by_model:
        proposed = first_answer(lambda model: _ask(model, material), local_only=local_only)
    else:
        proposed = Proposed(BUILT_IN, choosing.propose(material))
    sound = [draft for draft in proposed.drafts if fault(draft, material) is None]
    fresh = [draft for draft in sound if any(material.turns[quote.turn].fresh for quote in draft.quotes)]
    best = sorted(fresh, key=lambda draft: -draft.confidence)[: PARKED * budget(material)]
    return Distilled(
        drafts=tuple(with_doubts(best, material) if by_model else best),  # built-in drafts are the source's own words
        distiller=proposed.model,
        invalid=proposed.unfounded + len(proposed.drafts) - len(sound),
        tokens=proposed.tokens,
        seconds=time.perf_counter() - started,
    )


def _ask(model: LanguageModel, material: Material) -> Proposed:
    propose = strong.propose if capacity_of(model).is_strong else small.propose
    return propose(material, model, budget(material))
