"""Fits the model that judges whether a statement answers a question: python -m training.answers"""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from onrecord.distill.embeddings import embed
from onrecord.distill.markup import plain
from onrecord.distill.models.answers import NAME, with_source
from onrecord.memory.search.words import terms

from .corpus import Excerpt, Fact, excerpts
from .fitting import Example, fit, ship
from .network import READER, Network

_NUMBER = re.compile(r"(?<=[A-Za-z][ -])\d+(?:\.\d+)*\b")
_OPEN_QUESTION = re.compile(r"(?:wh|how|status)", re.IGNORECASE)

Pair = tuple[str, str, int]  # a question, a statement, and whether it answers

PASSES = 3


def pairs(theirs: Sequence[Excerpt], chance: random.Random) -> Iterator[Pair]:
    """Pair the questions of one organisation with their own statements, and with the nearest that do not answer."""
    facts = [(excerpt, fact) for excerpt in theirs for fact in excerpt.facts]
    if not facts:
        return
    vectors = embed([fact.statement for _, fact in facts])
    for index, (excerpt, fact) in enumerate(facts):
        title = excerpt.material.title
        for question, statement, answers in _own(excerpt, fact, chance):
            yield question, with_source(statement, title) if chance.random() < 0.25 else statement, answers
        questions = [*fact.answered, *fact.unanswered]
        for question, vector in zip(questions, embed(questions), strict=True):
            # What is very like the fact, or rests on its sentences, may answer too.
            apart = [n for n in np.argsort(-vectors @ vector)[:6] if vectors[n] @ vectors[index] < 0.8]
            apart = [n for n in apart if facts[n][0] is not excerpt or set(facts[n][1].spans).isdisjoint(fact.spans)]
            if apart and chance.random() < 0.4:
                yield question, facts[chance.choice(apart[:3])][1].statement, 0


def _own(excerpt: Excerpt, fact: Fact, chance: random.Random) -> Iterator[Pair]:
    verbatim = with_source(plain(excerpt.text(fact.spans[0])), excerpt.material.title)
    is_usable = fact.alone and len(fact.spans) == 1 and len(verbatim) < 300
    for answers, questions in (1, fact.answered), (0, fact.unanswered):
        for question in questions:
            yield question, verbatim if is_usable and chance.random() < 0.25 else fact.statement, answers
    for question in filter(_OPEN_QUESTION.match, fact.answered):
        if (number := _NUMBER.search(question)) and number[0] in fact.statement:
            other = number[0][:-1] + chance.choice([digit for digit in "123456789" if digit != number[0][-1]])
            yield question[: number.start()] + other + question[number.end() :], fact.statement, 0
    # With these, no question can be judged without reading its statement.
    for question, statement in zip(fact.unanswered, fact.contrasts.answers if fact.contrasts else (), strict=False):
        yield question, statement, 1
        if fact.answered and chance.random() < 0.6:
            yield chance.choice(fact.answered), statement, 0


def verbatim_pairs(excerpt: Excerpt, chance: random.Random) -> Iterator[Pair]:
    """Pair questions with the source's own sentences, which is what approved built-in proposals are."""
    facts = [fact for fact in excerpt.facts if fact.answered and (fact.alone or len(fact.spans) > 1)]
    title = excerpt.material.title if facts else ""
    said = {span: plain(excerpt.text(span), addresses=False) for span in (excerpt.lines if facts else ())}
    stated = {fact.spans[0] for fact in excerpt.facts}
    for fact in facts:
        own = " ".join(plain(excerpt.text(span), addresses=False) for span in sorted(fact.spans))
        others = [span for span, text in said.items() if 30 < len(text) < 300 and span not in fact.spans]
        if len(own) > 330 or not others:
            continue
        question = chance.choice(fact.answered)
        yield question, with_source(own, title), 1
        asked = set(terms(question))
        likeness = {span: len(asked.intersection(terms(said[span]))) + (span in stated) for span in others}
        alike = sorted(others, key=lambda span: -likeness[span] - chance.random())[:3]
        for span in chance.sample(alike, min(len(alike), chance.choice([1, 1, 2]))):
            yield question, with_source(said[span], title), 0
        if fact.unanswered and chance.random() < 0.4:
            yield chance.choice(fact.unanswered), with_source(own, title), 0


def train(network: Network, number: int) -> None:
    """Make one pass, and save the model. The last is mostly on sentences as they were said."""
    chance, tokenizer = random.Random(number), READER.tokenizer()
    real = sorted(excerpts(held_out=False), key=lambda excerpt: excerpt.organisation)
    if number < PASSES - 1:
        organisations = groupby(real, key=lambda excerpt: excerpt.organisation)
        chosen = [pair for _, theirs in organisations for pair in pairs(list(theirs), chance)]
    else:
        own = [pair for excerpt in real for fact in excerpt.facts for pair in _own(excerpt, fact, chance)]
        chosen = chance.sample(own, 2500) + [pair for excerpt in real for pair in verbatim_pairs(excerpt, chance)]
    examples = [Example(tokenizer.pair(question, statement), [[answers]]) for question, statement, answers in chosen]
    fit(network, examples, rate=6e-4 if number < PASSES - 1 else 4e-4, batch_tokens=1200)
    ship(network, NAME, examples)


def main() -> None:
    network = Network(READER, 1, rank=16, frozen=1)
    for number in range(PASSES):
        train(network, number)


if __name__ == "__main__":
    main()
