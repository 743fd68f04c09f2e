"""Fuses keyword and vector scores. Only visible candidates take part, and no score is ever served."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .candidates import Candidate, Question
from .ticket_keys import keys_in, keys_of
from .words import terms

MEANING = 0.7  # the weight of vectors, beside 1 for keywords
MEANING_TO_ASK = 3.0  # for the entries that may answer a question, whose asker seldom knows their words
FLOOR = 0.3  # this share of the candidates is taken for noise
SHARPNESS = 1.5  # so that one strong match outweighs two weak ones
THREAD = 0.4
SPEAKER = 0.5
PERIOD = 1.0

# An answer often stands beside the words that match. These are the shares of a score that go to the passages from
# eight before to eight after it: in talk, a subject runs on for longer than in written messages.
REACH = 8
_WRITTEN = np.array([0] * 6 + [0.15, 0.25, 1, 0.35, 0.2] + [0] * 6)
_SPOKEN = np.array([*(0.3 * 0.85**n for n in range(6, -1, -1)), 0.45, 1, 0.75, *(0.55 * 0.85**n for n in range(7))])
_SHARES = np.array([shares / np.linalg.norm(shares) for shares in (_WRITTEN, _SPOKEN)])
_POSITIONS = 2**32

Place = tuple[str, int]  # a capture and a position in it


def fused(found: Sequence[Candidate], weight: float = MEANING) -> NDArray[np.float64]:
    """A sum of standardised scores."""
    known = [candidate.similarity for candidate in found if candidate.similarity is not None]
    usual = sum(known) / len(known) if known else 0.0
    meaning = np.array([usual if candidate.similarity is None else candidate.similarity for candidate in found])
    return weight * _standard(meaning) + _standard(np.array([candidate.keywords for candidate in found]))


def rank_places(found: Sequence[Candidate], question: Question, most: int) -> list[Place]:
    """Best first. A place may be a neighbour that was no candidate, or lie past its capture's end."""
    if not found:
        return []
    scores = fused(found)
    # The small last term keeps the order among those below the floor.
    scores = np.maximum(scores - np.sort(scores)[int(FLOOR * len(scores))], 0) ** SHARPNESS + 1e-4 * np.exp(
        np.tanh(scores)
    )
    if question.period:
        scores *= 1 + PERIOD * np.array([question.period.holds(candidate.at) for candidate in found])
    captures = {id: index for index, id in enumerate(dict.fromkeys(candidate.capture_id for candidate in found))}
    own = np.array([captures[each.capture_id] * _POSITIONS + each.position + REACH for each in found])
    shared = scores[:, None] * _SHARES[[int(candidate.spoken) for candidate in found]]
    reached = (own[:, None] + np.arange(-REACH, REACH + 1))[shared > 0]
    places, inverse = np.unique(reached, return_inverse=True)
    best = np.zeros(len(captures))
    np.maximum.at(best, own // _POSITIONS, scores)
    totals = np.bincount(inverse, shared[shared > 0]) + THREAD * best[places // _POSITIONS]

    boost = 1 + SPEAKER * _spoken_by_named(found, question.text)
    at = np.searchsorted(places, own)
    totals[at] *= boost
    totals[at[(scores * boost).argmax()]] = np.inf  # the best match itself comes before what surrounds it
    ids = list(captures)
    ranked = (divmod(place, _POSITIONS) for place in places[(-totals).argsort(kind="stable")].tolist())
    real = ((id, position - REACH) for index, position in ranked if position >= REACH and (id := ids[index]))
    return list(islice(_named_tickets_first(real, found, question.text), most))


def _named_tickets_first(places: Iterable[Place], found: Sequence[Candidate], question: str) -> Iterable[Place]:
    """Put the opening of each ticket that the question names first, then its other passages, then the rest."""
    if not (keys := keys_in(question)):
        return places
    named = {each.capture_id for each in found if keys & keys_of(each.heading)}
    ranked = sorted(places, key=lambda place: place[0] not in named)
    return dict.fromkeys([*((id, 0) for id, _ in ranked if id in named), *ranked])


def _spoken_by_named(found: Sequence[Candidate], question: str) -> NDArray[np.bool_]:
    """Of "Ana Ruiz" and "Ana Lee", a question with both of one's names means that one."""
    asked = set(terms(question))
    matched = {name: asked.intersection(terms(name)) for name in {name for each in found for name in each.speakers}}
    named = {name for name, words in matched.items() if words and not any(words < other for other in matched.values())}
    return np.array([not named.isdisjoint(candidate.speakers) for candidate in found])


def _standard(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return (scores - scores.mean()) / (scores.std() or 1.0)
