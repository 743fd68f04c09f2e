"""Whether a new statement repeats an earlier one, replaces it, or stands apart."""

import re
from calendar import month_name
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from ...distill.dates import last_day
from ...distill.models.comparison import Relation, compare
from ...distill.terms import numbers
from ...schema.crypto import digest
from ..search.ticket_keys import keys_in

Pair = tuple[str, str]  # the new statement, and the earlier one

BOTH_WAYS = 0.5  # the chance, with the two statements swapped, that a merge also needs
CLOCK_DRIFT = timedelta(minutes=5)
_PINNED_DATE = re.compile(rf" \((?:the week of )?(?:\d\d? )?(?:(?:{'|'.join(month_name[1:])}) )?\d{{4}}\)")


class Judgement(NamedTuple):
    relation: Relation
    replaces: float  # the chance of that


class Judge:
    """Remembers what it has judged, so that the model can do most of its work before a transaction opens."""

    def __init__(self) -> None:
        self._judged: dict[Pair, Judgement] = {}

    def judge(self, pairs: Sequence[Pair]) -> list[Judgement]:
        """Judge each pair. Raises `Unavailable` if the model is needed and missing."""
        self._judged |= {pair: Judgement("repeats", 0.0) for pair in pairs if is_same_wording(*pair)}
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._judged]
        for pair, chances in zip(new, compare(new), strict=True):
            would_be_lost = chances.relation == "repeats" and (_says_more(*pair) or not _repeats_both_ways(*pair))
            self._judged[pair] = Judgement("apart" if would_be_lost else chances.relation, chances.replaces)
        return [self._judged[pair] for pair in pairs]


def statement_mark(statement: str) -> str:
    return digest(" ".join(statement.lower().split()).rstrip(".!"))


def is_same_wording(new: str, old: str) -> bool:
    return statement_mark(new) == statement_mark(old)


def is_later(new: datetime | None, old: datetime | None) -> bool:
    """Say whether what arrived later was also said later. A date in the future is wrong, and outranks no real one."""
    if new is None or old is None:
        return True
    present = datetime.now(UTC) + CLOCK_DRIFT
    return old > present or old <= new <= present


def _repeats_both_ways(new: str, old: str) -> bool:
    return compare([(old, new)])[0].repeats >= BOTH_WAYS


def _says_more(new: str, old: str) -> bool:
    """Say whether the new statement has a number, a ticket key or a last day that the old one lacks."""
    as_said = _PINNED_DATE.sub("", new)
    ends_otherwise = last_day(new, date.min) not in (None, last_day(old, date.min))
    return bool(ends_otherwise or numbers(as_said) - numbers(old) or keys_in(as_said) - keys_in(old))
