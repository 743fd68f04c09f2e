"""Runs the small models that read two texts together, on the CPU."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .install import ADAPTERS, installed
from .loading import cores, loaded_once

Logits = NDArray[np.float32]

TEXT_TOKENS = 250  # of each text of a pair
FIRST_TOKENS = 96
PART_TOKENS = 160
MOST_TOKENS = 510
_CHARACTERS_A_TOKEN = 12  # at most, so that a long text is not tokenised whole only to be cut


class Tokens(NamedTuple):
    ids: list[int]
    types: list[int]
    spans: list[range]  # the runs of tokens that are scored

    def pooling(self, length: int) -> NDArray[np.float32]:
        """Give the matrix that takes the mean of each span, among this many tokens."""
        means = np.zeros((len(self.spans), length), np.float32)
        for row, span in zip(means, self.spans, strict=True):
            row[span.start : span.stop] = 1 / len(span)
        return means


class Tokenizer:
    """Lays out a model's input. Training uses it too."""

    def __init__(self, file: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(file)).compile()
        self._start, *self._between, self._end = self._tokenizer.encode(("", ""), padding=None).ids

    def pair(self, first: str, second: str) -> Tokens:
        """Lay out two texts, to be scored as a whole."""
        opening = [self._start, *self._ids(first, TEXT_TOKENS), *self._between]
        rest = [*self._ids(second, TEXT_TOKENS), self._end]
        return Tokens(opening + rest, [0] * len(opening) + [1] * len(rest), [range(1)])

    def parts(self, first: str, parts: Sequence[str]) -> Tokens:
        """Lay out a text and then several parts, each of which is scored."""
        ids, spans = [self._start, *self._ids(first, FIRST_TOKENS), *self._between], []
        opening, each = len(ids), [self._ids(part, PART_TOKENS) for part in parts]
        room = MOST_TOKENS - opening - len(parts)
        share = PART_TOKENS if sum(map(len, each)) <= room else room // len(parts)
        for part in each:
            spans.append(range(len(ids), len(ids) + max(1, len(part[:share]))))
            ids += [*part[:share], self._end]
        return Tokens(ids, [0] * opening + [1] * (len(ids) - opening), spans)

    def _ids(self, text: str, most: int) -> list[int]:
        # A text that spells a special token, such as [SEP], stays text.
        options = {"add_special_tokens": False, "encode_special_tokens": True, "padding": None, "truncation": None}
        return list(self._tokenizer.encode(text[: most * _CHARACTERS_A_TOKEN], **options).ids)[:most]


class Encoder:
    def __init__(self, name: str) -> None:
        import onnxruntime

        folder, options = installed(name), onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
        self.tokenizer = Tokenizer(folder / "tokenizer.json")
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])

    def score_pairs(self, pairs: Sequence[tuple[str, str]]) -> list[Logits]:
        """Give the logits of each pair."""
        return [rows[0] for rows in self._run([self.tokenizer.pair(*pair) for pair in pairs])]

    def score_parts(self, texts: Sequence[tuple[str, Sequence[str]]]) -> list[Logits]:
        """Give, for each text and its parts, a row of logits for each part."""
        return self._run([self.tokenizer.parts(*each) for each in texts])

    def _run(self, inputs: list[Tokens]) -> list[Logits]:
        # Each runs alone, so that no text's score depends on another's.
        longest_first = sorted(range(len(inputs)), key=lambda n: -len(inputs[n].ids))  # so the cores finish together
        running = {n: cores.submit(self._logits, inputs[n]) for n in longest_first}
        return [running[n].result() for n in range(len(inputs))]

    def _logits(self, tokens: Tokens) -> Logits:
        feed = {
            "ids": np.array(tokens.ids),
            "types": np.array(tokens.types),
            "pooling": tokens.pooling(len(tokens.ids)),
        }
        return np.asarray(self._session.run(None, feed)[0])[0]


def encoder(name: str) -> Encoder:
    """Return the shipped model of this name. Raises `Unavailable` if it cannot be loaded."""
    return loaded_once(f"{name} model", partial(Encoder, name))


def shipped() -> list[str]:
    """List the models' names."""
    return sorted(adapter.stem for adapter in ADAPTERS.glob("*.safetensors"))


def probability(logit: float) -> float:
    return float(1 / (1 + np.exp(-logit)))
