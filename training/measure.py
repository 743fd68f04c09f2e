"""Scores the shipped models on the organisations that were held out: python -m training.measure [NAME]...

The bars in `distill/` were chosen from these tables, so published figures come from other data.
"""

import random
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from onrecord.distill.builtin.choosing import judge
from onrecord.distill.embeddings import embed
from onrecord.distill.models.answers import answer_chances
from onrecord.distill.models.comparison import compare
from onrecord.distill.models.highlights import sentence_chances
from onrecord.distill.terms import names

from .comparison import change_pairs, support_pairs
from .corpus import Excerpt, excerpts
from .highlights import cases
from .worth import span_of

BARS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
SAMPLE = 600


def answers(held: list[Excerpt], chance: random.Random) -> None:
    """Ask each question of all the statements, and judge the four nearest."""
    facts = [fact for excerpt in held for fact in excerpt.facts]
    asked = [(question, fact) for fact in facts for question in fact.answered]
    asked = chance.sample(asked + [(question, None) for fact in facts for question in fact.unanswered], SAMPLE)
    cosines = embed([question for question, _ in asked]) @ embed([fact.statement for fact in facts]).T
    rows = []
    for (question, fact), theirs in zip(asked, cosines, strict=True):
        near = (-theirs).argsort()[:4]
        chances = answer_chances(question, [(facts[n].statement, theirs[n]) for n in near])
        rows.append((max(chances), facts[near[np.argmax(chances)]] is fact, fact is not None))
    _firsts(rows)


def highlights(held: list[Excerpt], chance: random.Random) -> None:
    rows = []
    for question, window, targets in chance.sample([case for each in held for case in cases(each, chance)], SAMPLE):
        (chances,) = sentence_chances(question, [window])
        rows.append((max(chances), targets[np.argmax(chances)] != 0, any(targets)))
    _firsts(rows)


def worth(held: list[Excerpt], _: random.Random) -> None:
    for genre in sorted({excerpt.genre for excerpt in held}):
        lines, majors = [], []
        for excerpt in (each for each in held if each.genre == genre):
            turns = enumerate(excerpt.material.turns)
            read = tuple(replace(turn, fresh=excerpt.first.turn <= n <= excerpt.last.turn) for n, turn in turns)
            judged = [(span_of(each.line), each.worth.fact) for each in judge(replace(excerpt.material, turns=read))]
            spans = [span for fact in excerpt.facts for span in fact.spans]
            lines += [(chance, any(map(span.overlaps, spans))) for span, chance in judged]
            for fact in (fact for fact in excerpt.facts if fact.major):
                majors.append(max((c for span, c in judged if any(map(span.overlaps, fact.spans))), default=0))
        print(f"{genre}: precision, recall of {len(majors)} major facts")
        for bar in BARS[1:6]:
            print(f"  {bar}: {_mean(right for c, right in lines if c >= bar)} {_mean(c >= bar for c in majors)}")


def comparison(held: list[Excerpt], chance: random.Random) -> None:
    facts = [fact for excerpt in held for fact in excerpt.facts]
    others = [name for fact in facts for name in names(fact.statement)]
    for kinds, pairs in (
        (["supports"], [pair for excerpt in held for pair in support_pairs(excerpt, others, chance)]),
        (["replaces", "repeats"], list(change_pairs(facts, chance))),
    ):
        pairs = chance.sample(pairs, min(SAMPLE, len(pairs)))
        scored = list(zip(compare([pair[:2] for pair in pairs]), pairs, strict=True))
        for kind in kinds:
            index = scored[0][0]._fields.index(kind) if scored else 0
            counts = Counter(targets[index] for _, (*_, targets) in scored)
            print(f"{kind}: share taken of {counts[1]} that hold, and of {counts[0]} that do not")
            for bar in BARS:
                print(f"  {bar}:", *(_mean(c[index] >= bar for c, p in scored if p[2][index] == y) for y in (1, 0)))


def _firsts(rows: list[tuple[float, bool, bool]]) -> None:
    print("bar: first is right, of those given; of the answerable; unanswerable not answered")
    for bar in BARS:
        precision = _mean(right for chance, right, _ in rows if chance >= bar)
        recall = _mean(right and chance >= bar for chance, right, answerable in rows if answerable)
        print(f"  {bar}: {precision} {recall} {_mean(chance < bar for chance, _, able in rows if not able)}")


def _mean(values: Iterable[bool]) -> str:
    listed = list(values)
    return f"{sum(listed) / max(1, len(listed)):.2f}"


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (answers, highlights, worth, comparison)}
    for name in sys.argv[1:] or measures:
        print(name)
        measures[name](excerpts(held_out=True), random.Random(0))
