"""The distiller that needs no language model: a small model chooses lines, and each is made to stand alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...schema.drafts import Draft, Material, Quote
from ..drafting import drafted
from ..lines import Line, read_lines
from ..models.worth import Worth, judge_lines
from ..sentences import is_question
from .statement import as_sentence, statement_of
from .structure import Place, place_of, void_status

TALK_BAR = 0.28  # the chance from which a line is proposed
DOCUMENT_BAR = 0.3  # a document was written to be kept
CONTEXT_LINES = 3  # read on each side of what is new
LONGEST = 500

_ODDS = {Place.SETTLED: 3.0, Place.NOT_CHOSEN: 0.05, Place.OTHER: 1.0}
_REMOVED_VALUE = re.compile(r"\[(?:secret|password|withheld)\]")


class Judged(NamedTuple):
    line: Line
    before: Line | None
    worth: Worth

    @property
    def value(self) -> float:
        """Rank it: what is major and clear as it stands comes first."""
        return self.worth.fact * (0.6 + 0.4 * self.worth.major) * (0.6 + 0.4 * self.worth.alone)


def judge(material: Material) -> list[Judged]:
    """Judge the lines of the fresh turns, in order. Only they and their neighbours are read."""
    lines = read_lines(material)
    fresh = [index for index, line in enumerate(lines) if material.turns[line.quote.turn].fresh]
    near = sorted({n for index in fresh for n in range(index - CONTEXT_LINES, index + CONTEXT_LINES + 1)})
    read = [index for index in near if 0 <= index < len(lines)]
    worths = dict(zip(read, judge_lines(material, [lines[index] for index in read]), strict=True))
    return [_placed(lines[index], lines[index - 1] if index else None, worths[index]) for index in fresh]


def propose(material: Material) -> list[Draft]:
    """Draft the lines that are worth proposing, best first."""
    judged = judge(material)
    if material.kind != "message" and (status := void_status([each.line for each in judged])):
        said = as_sentence(f"The decision record “{material.title}” does not hold: {status.text}")
        return [drafted(material, "decision", said, [status.quote], 0.5)]
    is_document = material.kind != "message" and not any(turn.speaker for turn in material.turns)
    chosen = [each for each in judged if each.worth.fact >= (DOCUMENT_BAR if is_document else TALK_BAR)]
    return list(_drafts(material, sorted(filter(_is_statement, chosen), key=lambda each: -each.value)))


def draft_of(material: Material, judged: Judged) -> Draft:
    """Draft one line."""
    statement, quotes = statement_of(judged.line, judged.before, judged.worth, material)
    if (
        judged.worth.kind == "open-question"
        and is_question(judged.line.text)
        and "open question" not in statement.lower()
    ):
        statement = f"Open question: {statement}"
    return drafted(material, judged.worth.kind, statement, quotes, judged.value)


def _drafts(material: Material, chosen: list[Judged]) -> Iterator[Draft]:
    used: set[Quote] = set()
    for each in chosen:
        if each.line.quote not in used:
            draft = draft_of(
                material, each._replace(before=None) if each.before and each.before.quote in used else each
            )
            used.update(draft.quotes)
            yield draft


def _placed(line: Line, before: Line | None, worth: Worth) -> Judged:
    place = place_of(line)
    odds = _ODDS[place] * worth.fact
    worth = worth._replace(fact=odds / (odds + 1 - worth.fact))
    if place is Place.SETTLED and not line.headings:
        worth = worth._replace(kind="decision")
    if place is Place.NOT_CHOSEN:  # it must not be read without its heading
        worth = worth._replace(alone=0.0)
    return Judged(line, before if before and before.headings == line.headings else None, worth)


def _is_statement(judged: Judged) -> bool:
    text = judged.line.text
    asks = is_question(text) and judged.worth.kind != "open-question"
    return not (asks or text.endswith(":") or len(text) > LONGEST or _REMOVED_VALUE.search(text))
