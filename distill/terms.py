"""The names and numbers in a text."""

import re
from decimal import Decimal

REDACTION = re.compile(r"\[(?:[a-z]+[ _-]?){1,3}\](?!\()")

_TERM = re.compile(r"\w+(?:[-./+]\w+)*")
_NUMERAL = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)*(?:[km]\b)?|[a-z]+|[.,;:]")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())} | {"twice": 2}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "m": 10**6, "billion": 10**9}
_OPPOSITES = [
    [set(side.split()) for side in pair.split("/")]
    for pair in (
        "over above more exceeds/under below less fewer",
        "before/after",
        "minimum min least/maximum max most",
        "enable enables enabled/disable disables disabled",
        "increase increases increased/decrease decreases decreased",
        "include includes included/exclude excludes excluded",
    )
]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def names(text: str) -> list[str]:
    """List the capitalised words and identifiers. A capital that only opens a sentence does not make a name."""
    found = []
    for match in _TERM.finditer(text):
        term = match[0]
        opens = text[max(0, match.start() - 3) : match.start()].rstrip(" \"“'(›")[-1:] in ("", ".", "!", "?", ":", "\n")
        coded = term[0].isalpha() and any(letter.isupper() or letter.isdigit() or letter == "_" for letter in term[1:])
        if len(term) > 1 and (coded or (term[0].isupper() and not opens)):
            found.append(term)
    return found


def numbers(text: str, *, spelt: bool = True) -> set[str]:
    """Collect the numbers, each in one spelling. With `spelt`, "twenty five" gives 25, and 20 and 5 as well."""
    found: set[str] = set()
    running = Decimal(0)
    for token in _NUMERAL.findall(text.lower()):
        if token[0].isdigit() and (token.count(".") > 1 or len(token) > 18 or re.search(r"\.\d*[1-9]0$", token)):
            found.add(token)  # a version: 3.10 is not 3.1
            running = Decimal(0)
            continue
        if token[0].isdigit():
            running = Decimal(token.replace(",", "").rstrip("km")) * _SCALES.get(token[-1], 1)
        elif spelt and token in _VALUES:
            found.add(str(_VALUES[token]))
            running = Decimal(_VALUES[token]) + (running if running % 10 == 0 else 0)
        elif spelt and len(token) > 1 and token in _SCALES:
            running = (running or 1) * Decimal(_SCALES[token]) if running < 10**9 else Decimal(0)
        else:
            running = Decimal(0)
            continue
        found.add(f"{running.normalize():f}")
    return found


def is_turned_round(text: str, other: str) -> bool:
    """Tell whether one text has a word such as "over" where the other has only its opposite."""
    ours, theirs = set(words(text)), set(words(other))
    return any(
        ours & one and theirs & opposite and not ours & opposite and not theirs & one
        for pair in _OPPOSITES
        for one, opposite in (pair, pair[::-1])
    )
