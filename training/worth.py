"""Fits the model that chooses which lines to propose: python -m training.worth"""

import random
import re
from collections.abc import Iterator, Sequence

from onrecord.distill.lines import Line, read_lines
from onrecord.distill.models.encoder import Tokenizer
from onrecord.distill.models.worth import KINDS, NAME, sections
from onrecord.schema.drafts import Material, Turn
from onrecord.schema.records import CaptureKind

from .corpus import LABELS, Excerpt, Fact, Span, excerpts
from .fitting import UNKNOWN, Example, fit, ship
from .network import RANKER, Network

OUTPUTS = 4 + len(KINDS)
SUPPORTING = 0.3  # the target of a line that only supports a fact
NO_FACT = [0] + [UNKNOWN] * (OUTPUTS - 1)
SPEAKERS = ["Ana", "Ben Ode", "cleo", "Priya Raman", "Sam", "tom.k", "Wei", ""]
_MARK = re.compile(r"\{([a-z-]+): ([^{}]+)\}")

Labelled = tuple[Material, Sequence[Line], list[list[float]]]
Message = tuple[str, dict[str, str]]  # its text, and the kind of each sentence in it that holds a fact

PASSES = 2
MIXED = 1500


def span_of(line: Line) -> Span:
    return Span(line.quote.turn, line.start, line.start + len(line.quote.text))


def lines_of(excerpt: Excerpt) -> list[Line]:
    """Read the lines that were labelled."""
    return [line for line in read_lines(excerpt.material) if excerpt.first[:2] <= span_of(line)[:2] <= excerpt.last[:2]]


def _real(excerpt: Excerpt) -> Labelled:
    lines = lines_of(excerpt)
    spans = [span_of(line) for line in lines]
    return excerpt.material, lines, [_targets(excerpt.facts, spans, index) for index in range(len(spans))]


def _targets(facts: list[Fact], spans: list[Span], index: int) -> list[float]:
    stated = [fact for fact in facts if fact.spans[0].overlaps(spans[index])]
    if not stated:
        supports = any(span.overlaps(spans[index]) for fact in facts for span in fact.spans)
        return [SUPPORTING * supports, *NO_FACT[1:]]
    fact = max(stated, key=lambda fact: fact.major)
    follows = index > 0 and not fact.alone and any(span.overlaps(spans[index - 1]) for span in fact.spans[1:])
    return [1, fact.major, fact.alone, follows, *(kind == fact.kind for kind in KINDS)]


def _thread(messages: Sequence[Message], chance: random.Random, kind: CaptureKind | None = None) -> Labelled:
    turns = tuple(Turn(text=text, speaker=chance.choice(SPEAKERS)) for text, _ in messages)
    material = Material(title="", kind=kind or chance.choice(["message"] * 6 + ["note", "transcript"]), turns=turns)
    lines, targets = read_lines(material), []
    for line in lines:
        marks = messages[line.quote.turn][1]
        marked = next((text for text in marks if line.quote.text in text or text in line.quote.text), None)
        theirs = [each.text for each in lines if marked and each.quote.text in marked]
        if marked is None:
            targets.append(NO_FACT)
        elif len(line.text) < max(map(len, theirs), default=0):  # which sentence of the message holds it is not known
            targets.append([UNKNOWN] * OUTPUTS if len(line.text) > 25 else NO_FACT)
        else:
            kinds = [kind == marks[marked] if marks[marked] else UNKNOWN for kind in KINDS]
            targets.append([1, UNKNOWN, 1 if len(theirs) < 2 else UNKNOWN, 0 if len(theirs) < 2 else UNKNOWN, *kinds])
    return material, lines, targets


def _made_up(facts: Sequence[Fact], chance: random.Random) -> Iterator[list[Message]]:
    """Yield short workplace threads, of which little is public."""
    for block in (LABELS / "made-up-threads.txt").read_text().strip().split("\n\n")[1:]:
        lines = block.splitlines()
        yield [(_MARK.sub(r"\2", line), {text: kind for kind, text in _MARK.findall(line)}) for line in lines]
    kind = None
    for line in (LABELS / "made-up-sentences.txt").read_text().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and kind:
            yield [(line, {} if kind == "chatter" else {line: kind})]
    for contrasts in (fact.contrasts for fact in facts if fact.contrasts):
        lasting = chance.choice([contrasts.replaces, contrasts.replaces, contrasts.repeats, contrasts.beside])
        messages: list[Message] = [(contrasts.chatter, {}), (lasting, {lasting: ""})]
        yield from [chance.sample(messages, 2)] if chance.random() < 0.3 else ([each] for each in messages)


def _mixed(real: Sequence[Labelled], made_up: Sequence[list[Message]], chance: random.Random) -> Iterator[Labelled]:
    """Plant made-up messages in real talk, and let real talk stand alone, so that length says nothing of worth."""
    talk = [
        (material.kind, [line.quote.text for line, row in zip(lines, rows, strict=True) if not row[0]])
        for material, lines, rows in real
        if material.kind != "document"
    ]
    talk = [(kind, said) for kind, said in talk if len(said) > 8]
    for kind, said in chance.choices(talk, [len(said) for _, said in talk], k=MIXED):
        start = chance.randrange(len(said) - 8)
        messages: list[Message] = [(text, {}) for text in said[start : start + chance.randint(2, 7)]]
        messages.insert(chance.randint(0, len(messages)), chance.choice(chance.choice(made_up)))
        yield _thread(messages, chance, kind)
        yield _thread([(chance.choice(said), {})], chance)


def _examples(tokenizer: Tokenizer, material: Material, lines: Sequence[Line], rows: list) -> Iterator[Example]:
    targets, unknown = iter(rows), [UNKNOWN] * OUTPUTS
    for first, window in sections(material, lines):
        for number, piece in enumerate(window.pieces()):
            parts, skipped = piece.parts(), 2 if number else 1
            theirs = [next(targets) for _ in parts[skipped:]]
            yield Example(tokenizer.parts(first, parts), [unknown] * skipped + theirs)


def train(network: Network, number: int) -> None:
    """Make one pass, and save the model."""
    chance, tokenizer = random.Random(number), RANKER.tokenizer()
    real = excerpts(held_out=False)
    threads = list(_made_up([fact for excerpt in real for fact in excerpt.facts], chance))
    labelled = list(map(_real, real))
    labelled += list(_mixed(labelled, threads[: len(threads) // 3], chance)) if number else []
    labelled += [_thread(messages, chance) for messages in threads]
    examples = [example for each in labelled for example in _examples(tokenizer, *each)]
    fit(network, examples, rate=1e-3, batch_tokens=1400, emphasis=[1, 0.5, 0.5, 0.5] + [0.15] * len(KINDS))
    ship(network, NAME, examples)


def main() -> None:
    network = Network(RANKER, OUTPUTS, rank=32)
    for number in range(PASSES):
        train(network, number)


if __name__ == "__main__":
    main()
