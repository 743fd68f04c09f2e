"""A stretch of talk or prose, as the models that score each of its sentences read it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .encoder import Logits, encoder

WINDOW_CHARACTERS = 900
WINDOW_SENTENCES = 24
TITLE_CHARACTERS = 80
SPEAKER_CHARACTERS = 24


class Window(NamedTuple):
    title: str
    said: Sequence[tuple[str, str]]  # speakers and their sentences, in order

    def parts(self) -> list[str]:
        """Lay it out for a model: the title, then each sentence, with its speaker where that changes."""
        before = ["", *(speaker for speaker, _ in self.said)]
        return [self.title[:TITLE_CHARACTERS]] + [
            f"{speaker[:SPEAKER_CHARACTERS]}: {text}" if speaker and speaker != last else text
            for (speaker, text), last in zip(self.said, before, strict=False)
        ]

    def pieces(self) -> list["Window"]:
        """Cut it up if it is long. Each further piece repeats one sentence, so that a reply keeps its question."""
        starts, size = [0], 0
        for index, (_, text) in enumerate(self.said):
            if size and (size + len(text) > WINDOW_CHARACTERS or index - starts[-1] >= WINDOW_SENTENCES):
                starts.append(index)
                size = 0
            size += len(text)
        spans = zip(starts, [*starts[1:], len(self.said)], strict=True)
        return [Window(self.title, self.said[max(0, start - 1) : end]) for start, end in spans]


def score_sentences(model: str, windows: Sequence[tuple[str, Window]]) -> list[Logits]:
    """Give a row of logits for each sentence of each window, which is read after the text that goes with it."""
    cut = [(first, window.pieces()) for first, window in windows]
    scored = iter(encoder(model).score_parts([(first, piece.parts()) for first, pieces in cut for piece in pieces]))
    return [np.concatenate([next(scored)[2 if n else 1 :] for n in range(len(pieces))]) for _, pieces in cut]
