"""What a document's layout says about its lines, before any model reads them."""

import re
from collections.abc import Sequence
from enum import Enum

from ..lines import Line

_SETTLED = re.compile(
    r"(?:[\d.]+ )?(?:summary of |key |final )?(?:decisions?|conclusions?|resolutions?|agreed|resolved|outcome)"
    r"(?: made| items?| outcome| and action items)?\s*(?::|—|$)",
    re.IGNORECASE,
)
_NOT_CHOSEN = re.compile(r"\b(?:alternatives?|options?) (?:considered|rejected)|\b(?:considered|rejected) \w+s\b", re.I)
_STATUS = re.compile(r"status\W*", re.IGNORECASE)
_VOID = re.compile(r"\W*(?:rejected|super[sc]eded|deprecated|withdrawn|abandoned|obsolete)\b", re.IGNORECASE)
OPENING_LINES = 12


class Place(Enum):
    SETTLED = "its author marked it as a decision"
    NOT_CHOSEN = "it describes an option that was not taken"
    OTHER = "nothing is known"


def place_of(line: Line) -> Place:
    if _SETTLED.match(line.text) or any(_SETTLED.match(heading) for heading in line.headings[-1:]):
        return Place.SETTLED
    return Place.NOT_CHOSEN if any(map(_NOT_CHOSEN.search, line.headings[1:] or line.headings)) else Place.OTHER


def void_status(lines: Sequence[Line]) -> Line | None:
    """Find the line of a decision record which says that it does not hold."""
    for line in lines[:OPENING_LINES]:
        label = _STATUS.match(line.text)
        is_status = label or any(_STATUS.fullmatch(heading) for heading in line.headings[-1:])
        if is_status and _VOID.match(line.text[label.end() if label else 0 :]):
            return line
    return None
