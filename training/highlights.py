"""Fits the model that finds the answering sentences in a passage: python -m training.highlights"""

import random
from collections.abc import Iterator

from onrecord.distill.models.highlights import NAME, ticket_line
from onrecord.distill.models.windows import WINDOW_CHARACTERS, Window
from onrecord.distill.sentences import is_question

from .corpus import Excerpt, Fact, Span, excerpts
from .fitting import UNKNOWN, Example, fit, ship
from .network import RANKER, Network

STATES = ["Open", "In Progress", "Resolved", "Closed", "To Do", "In Review", "Done", "open", "closed", "Blocked"]
ABOUT_FIELDS = [
    "What is the status of {}?",
    "Who owns {}?",
    "who is working on {}",
    "Is {} still open?",
    "Who is {} assigned to?",
    "has {} been resolved yet",
    "Where are we with {}?",
]

Case = tuple[str, Window, list[float]]  # a question, what is read, and each sentence's target


def cases(excerpt: Excerpt, chance: random.Random) -> Iterator[Case]:
    """Set each question against the sentences around its fact, and some against those around another."""
    for fact in excerpt.facts:
        for question in fact.answered:
            yield _case(excerpt, question, _around(excerpt, fact.spans[0], chance), fact, chance)
            if chance.random() < 0.3:
                elsewhere = _around(excerpt, chance.choice(excerpt.lines), chance)
                yield _case(excerpt, question, elsewhere, fact, chance)
        for question in fact.unanswered[chance.random() < 0.4 :]:
            yield _case(excerpt, question, _around(excerpt, fact.spans[0], chance), None, chance)
    if excerpt.genre == "issue":
        key, _, summary = excerpt.material.title.partition(": ")
        subject = key if chance.random() < 0.4 else " ".join((summary or key).lower().split()[:7])
        window = _window(excerpt, excerpt.lines[: chance.randint(1, 4)], chance, with_fields=True)
        yield chance.choice(ABOUT_FIELDS).format(subject), window, [UNKNOWN] * (len(window.said) - 1) + [1]


def _around(excerpt: Excerpt, span: Span, chance: random.Random) -> list[Span]:
    lines = excerpt.lines
    first = last = min(range(len(lines)), key=lambda index: (not lines[index].overlaps(span), index))
    size = chance.uniform(0.1, 0.8) * WINDOW_CHARACTERS
    while sum(line.end - line.start for line in lines[first : last + 1]) < size and last - first + 1 < len(lines):
        grows_back = first > 0 and (last == len(lines) - 1 or chance.random() < 0.6)
        first, last = (first - 1, last) if grows_back else (first, last + 1)
    return lines[first : last + 1][:24]


def _case(excerpt: Excerpt, question: str, lines: list[Span], fact: Fact | None, chance: random.Random) -> Case:
    def target(line: Span) -> float:
        places = [index for index, span in enumerate(fact.spans if fact else ()) if span.overlaps(line)]
        return 0 if not places or is_question(excerpt.text(line)) else UNKNOWN if places[0] else 1

    window = _window(excerpt, lines, chance, with_fields=excerpt.genre == "issue")
    return question, window, [*map(target, lines), 0][: len(window.said)]


def _window(excerpt: Excerpt, lines: list[Span], chance: random.Random, *, with_fields: bool) -> Window:
    turns = excerpt.material.turns
    said = [(turns[line.turn].speaker, excerpt.text(line)) for line in lines]
    fields = [("", ticket_line(chance.choice(STATES), chance.choice(turns).speaker))] * with_fields
    return Window(excerpt.material.title, said + fields)


def main() -> None:
    chance, tokenizer = random.Random(0), RANKER.tokenizer()
    examples = [
        Example(tokenizer.parts(question, window.parts()), [[UNKNOWN], *([target] for target in targets)])
        for excerpt in excerpts(held_out=False)
        for question, window, targets in cases(excerpt, chance)
        if set(targets) != {UNKNOWN}
    ]
    network = Network(RANKER, 1, rank=32)
    fit(network, examples, rate=1e-3, batch_tokens=1400)
    ship(network, NAME, examples)


if __name__ == "__main__":
    main()
