"""Judges whether a source bears a statement out."""

import re
from calendar import month_name
from collections.abc import Sequence

from rapidfuzz import fuzz

from ..schema.drafts import Material, Quote
from .lines import Line, read_lines
from .markup import plain
from .models.comparison import SUPPORTS, compare
from .terms import names, numbers, words

SOURCE_CHARACTERS = 700  # what the model reads of a capture
NEAR_LINES = 25  # on each side of a quote, in which to look for what the statement leans on
DESPITE_A_NAME = 0.9  # the chance of support that a statement needs if it has a name that its source lacks

OTHER_NUMBER = "The statement has a number that its source does not."
UNSUPPORTED = "Its source does not seem to say this."

_MONTH = "|".join(month_name[1:])
# A date may have been worked out from "next Friday".
_DATE = re.compile(rf"(?:\d\d? )?(?:{_MONTH})(?: \d\d?,?)? \d{{4}}|\d{{4}}-\d\d-\d\d")

Claim = tuple[str, Sequence[Quote]]  # a statement and its quotes


def doubt_about(statement: str, source: str) -> str | None:
    """Say why a short source may not bear a statement out. None if it does."""
    return _doubts([(source, statement)], source)[0]


def doubts_in(material: Material, claims: Sequence[Claim]) -> list[str | None]:
    """Judge each statement by its quotes and what the capture says around them."""
    lines = read_lines(material) if claims else []
    whole = " ".join([material.title, *(f"{turn.speaker} {turn.text}" for turn in material.turns if claims)])
    doubts = _doubts(
        [(source_of(material, lines, statement, quotes), statement) for statement, quotes in claims], whole
    )
    # What stands near a quote may fill in its subject, but may not be all the support there is.
    return [doubt or (None if _touches(*claim) else UNSUPPORTED) for doubt, claim in zip(doubts, claims, strict=True)]


def source_of(material: Material, lines: Sequence[Line], statement: str, quotes: Sequence[Quote]) -> str:
    """Gather the quoted sentences, whole, and the lines near them that hold most of the statement's other words."""
    quoted = [index for index, line in enumerate(lines) if any(_is_quoted(line, quote) for quote in quotes)]
    if not quoted:  # code, a log or a heading
        return " ".join([f"{material.title}.", *(quote.text for quote in quotes)])
    opening = " > ".join(dict.fromkeys([plain(material.title)[:100], *lines[quoted[0]].headings[-2:]]))[:160]
    near = {n for index in quoted for n in range(max(0, index - NEAR_LINES), min(len(lines), index + NEAR_LINES + 1))}
    before = {index - 1 for index in quoted if index}
    chosen, lacking = set[int](), _stems(statement) - _stems(opening)
    for pool, fewest in (set(quoted), 0), (near, 2), (before, 0):
        while (pool := pool - chosen) and sum(len(lines[n].text) for n in chosen) < SOURCE_CHARACTERS - 250:
            best = max(pool, key=lambda n: (len(lacking & _stems(lines[n].text)), -abs(n - quoted[0])))
            if len(lacking & _stems(lines[best].text)) < fewest:
                break
            chosen.add(best)
            lacking -= _stems(lines[best].text)
    said = (f"{lines[n].speaker}: {lines[n].text}".removeprefix(": ") for n in sorted(chosen))
    return " ".join([f"{opening}.", *said])


def _doubts(pairs: Sequence[tuple[str, str]], whole: str) -> list[str | None]:
    # Captions and people break numbers up and join them: "80 38", "v4".
    known = numbers(whole) | numbers(re.sub(r"(?<=\d)[ -](?=\d)", "", whole)) | set(re.findall(r"\d+", whole))
    letters = "".join(words(whole))
    doubts: list[str | None] = []
    for (_, statement), chance in zip(pairs, compare(pairs), strict=True):
        claimed = re.sub(r"\S*://\S+", "", _DATE.sub("", statement))
        has_stranger = not all(_is_named(name, letters) for name in names(claimed))
        if numbers(claimed, spelt=False) - known:
            doubts.append(OTHER_NUMBER)
        else:
            doubts.append(UNSUPPORTED if chance.supports < (DESPITE_A_NAME if has_stranger else SUPPORTS) else None)
    return doubts


def _is_named(name: str, letters: str) -> bool:
    """Look for a name among a text's letters. Captions misspell and split names."""
    parts = words(name)
    return all(part in letters for part in parts) or fuzz.partial_ratio("".join(parts), letters, score_cutoff=80) > 0


def _is_quoted(line: Line, quote: Quote) -> bool:
    if line.quote.turn != quote.turn:
        return False
    ours, theirs = line.quote.text, quote.text
    return ours in theirs or theirs in ours or (len(theirs) > 40 and fuzz.partial_ratio(ours, theirs[:200]) > 80)


def _touches(statement: str, quotes: Sequence[Quote]) -> bool:
    claimed = _stems(statement)
    return not claimed or any(claimed & _stems(quote.text) for quote in quotes)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in words(text) if len(word) > 3 or word.isdigit()}
