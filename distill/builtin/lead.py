"""Drafts the sentence of a passage that a person asked to put on record."""

from collections.abc import Collection
from dataclasses import replace

from ...schema.drafts import Draft, Material
from ...schema.errors import BadInput
from ..models.highlights import sentence_chances
from ..models.windows import Window
from ..sentences import is_question
from ..validator import fault
from .choosing import Judged, draft_of, judge

CONFIDENCE = 0.9  # a person vouched for the passage
REPLY_LINES = 4  # read after a passage that ends in a question


def draft_from(material: Material, turns: Collection[int], passage: str, question: str = "") -> Draft:
    """Draft the line that answers the question or, with no question, the one that is most worth keeping.

    A passage that only asks stands for its replies.
    """
    near = range(min(turns), max(turns) + REPLY_LINES + 1)
    turned = tuple(replace(turn, fresh=index in near) for index, turn in enumerate(material.turns))
    judged = judge(replace(material, turns=turned))
    own = [each for each in judged if each.line.quote.turn in turns and _overlaps(each.line.quote.text, passage)]
    if not own:
        raise BadInput("This passage holds no sentence to put on record. Write the entry yourself.")
    if asked := next((each for each in reversed(own[-2:]) if is_question(each.line.text)), None):
        after = judged[judged.index(own[-1]) + 1 :][:REPLY_LINES]
        question = question or (asked.line.text if after else "")
        own += after
    best = _answering(material, own, question) if question else max(own, key=lambda each: each.value)
    if is_question(best.line.text):
        raise BadInput("This passage only asks a question, and no reply answers it.")
    if asked and best in own[own.index(asked) + 1 :]:
        best = best._replace(before=asked.line)
    draft = replace(draft_of(material, best), confidence=CONFIDENCE)
    if cause := fault(draft, material):
        raise BadInput(f"No statement can be drafted from this passage. {cause}")
    return draft


def _overlaps(sentence: str, passage: str) -> bool:
    return sentence in passage or passage in sentence or (len(sentence) > 60 and sentence[:60] in passage)


def _answering(material: Material, own: list[Judged], question: str) -> Judged:
    first = own[0].before
    lines = [*([first] if first else []), *(each.line for each in own)]
    (chances,) = sentence_chances(question, [Window(material.title, [(line.speaker, line.text) for line in lines])])
    weighed = zip(chances[-len(own) :], own, strict=True)
    return max(weighed, key=lambda pair: (not is_question(pair[1].line.text), pair[0]))[1]
