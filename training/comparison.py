"""Fits the model that judges support, replacement and repetition: python -m training.comparison"""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from onrecord.distill.embeddings import embed
from onrecord.distill.lines import read_lines
from onrecord.distill.models.comparison import NAME
from onrecord.distill.support import source_of
from onrecord.distill.terms import names
from onrecord.schema.drafts import Quote

from .corpus import LABELS, Excerpt, Fact, excerpts
from .fitting import UNKNOWN, Example, fit, ship
from .network import INFERRER, Network
from .spoiling import spoiled

SUPPORTED, UNSUPPORTED = [1, UNKNOWN, UNKNOWN], [0, UNKNOWN, UNKNOWN]
REPLACES, REPEATS, APART = [0, 1, 0], [UNKNOWN, 0, 1], [0, 0, 0]

Pair = tuple[str, str, list[float]]  # a text, a statement, and the targets

PASSES = 2


def quotes_of(excerpt: Excerpt, fact: Fact) -> list[Quote]:
    return [Quote(turn=span.turn, text=excerpt.text(span)) for span in fact.spans]


def support_pairs(excerpt: Excerpt, others: Sequence[str], chance: random.Random) -> Iterator[Pair]:
    """Set statements, and wrong copies of them, against what their captures say."""
    lines = read_lines(excerpt.material) if excerpt.facts else []
    for fact in excerpt.facts:
        quotes, luck = quotes_of(excerpt, fact)[: chance.choice([1, 3])], chance.random()
        wrong = fact.contrasts.wrong if fact.contrasts and luck < 0.55 else spoiled(fact.statement, others, chance)
        if luck > 0.95:
            wrong = chance.choice([fact.contrasts.answers[0]] if fact.contrasts else [None])
        if wrong:
            yield source_of(excerpt.material, lines, fact.statement, quotes), fact.statement, SUPPORTED
            yield source_of(excerpt.material, lines, wrong, quotes), wrong, UNSUPPORTED


def change_pairs(facts: Sequence[Fact], chance: random.Random) -> Iterator[Pair]:
    """Set later messages against their own statement, and against the nearest of the others."""
    vectors = embed([fact.statement for fact in facts])
    for index, fact in enumerate(facts):
        if not (made := fact.contrasts):
            continue
        yield made.replaces, fact.statement, REPLACES
        yield made.repeats, fact.statement, REPEATS
        yield made.beside, fact.statement, APART
        yield chance.choice(
            [
                (made.replaces, made.repeats, REPLACES),
                (fact.statement, made.replaces, REPLACES),
                (made.answers[0], fact.statement, APART),
                (made.beside, made.repeats, APART),
                (fact.statement, made.repeats, [1, 0, UNKNOWN]),
                (made.repeats, made.wrong, [0, UNKNOWN, 0]),
            ]
        )
        text = chance.choice([made.replaces, made.replaces, made.repeats, fact.statement])
        nearest = np.argsort(-vectors @ embed([text])[0])[:5]
        if apart := [n for n in nearest if vectors[n] @ vectors[index] < 0.75]:
            yield text, facts[chance.choice(apart[:3])].statement, APART


def near_pairs(chance: random.Random) -> Iterator[Pair]:
    """Set short statements against nearly the same words, so that likeness alone says nothing."""
    for line in (LABELS / "made-up-changes.txt").read_text().splitlines()[2:]:
        statement, changed, reworded, sibling, same = line.split(" | ")
        yield changed, statement, REPLACES
        yield reworded, statement, REPLACES
        yield sibling, statement, APART
        yield same, statement, [1, 0, 1]
        yield chance.choice(
            [(statement, changed, REPLACES), (same, changed, REPLACES), (statement, reworded, REPLACES)]
        )
        yield chance.choice([(statement, sibling, APART), (sibling, changed, APART), (statement, same, [1, 0, 1])])


def train(network: Network, number: int) -> None:
    """Make one pass, and save the model. The second is shorter, and adds the near pairs."""
    chance, tokenizer = random.Random(number), INFERRER.tokenizer()
    real = excerpts(held_out=False)
    facts = [fact for excerpt in real for fact in excerpt.facts]
    others = [name for fact in facts for name in names(fact.statement)]
    supports = [pair for excerpt in real for pair in support_pairs(excerpt, others, chance)]
    if number:
        changes = change_pairs(chance.sample([fact for fact in facts if fact.contrasts], 450), chance)
        pairs = [*chance.sample(supports, 1000), *changes, *near_pairs(chance)]
    else:
        pairs = [*chance.sample(supports, 4000), *change_pairs(facts, chance)]
    examples = [Example(tokenizer.pair(text, statement), [targets]) for text, statement, targets in pairs]
    fit(network, examples, rate=6e-4, batch_tokens=800 if number else 1200)
    ship(network, NAME, examples)


def main() -> None:
    network = Network(INFERRER, 3, rank=16, frozen=1)
    for number in range(PASSES):
        train(network, number)


if __name__ == "__main__":
    main()
