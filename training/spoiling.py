"""Makes wrong copies of a statement."""

import random
import re
from collections.abc import Sequence

from onrecord.distill.terms import names

_VERB = re.compile(r"\b(is|are|will|must|should|can|may|does|do|was|were)( not\b|not\b)?")


def spoiled(statement: str, others: Sequence[str], chance: random.Random) -> str | None:
    """Change a number, a name or the polarity. `others` are names to put in."""
    ways = []
    if digits := list(re.finditer(r"\d+", statement)):
        number = chance.choice(digits)
        other = int(number[0]) + chance.choice([1, 2, 3, 5, 10, int(number[0]) or 7])
        ways.append(f"{statement[: number.start()]}{other}{statement[number.end() :]}")
    if (named := names(statement)) and (name := chance.choice(others)) not in statement:
        ways.append(statement.replace(chance.choice(named), name))
    if verb := _VERB.search(statement):
        ways.append(statement[: verb.start()] + verb[1] + ("" if verb[2] else " not") + statement[verb.end() :])
    return chance.choice(ways) if ways else None
