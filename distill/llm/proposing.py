"""What the two ways of distilling with a language model share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from ...schema.drafts import Draft, Material

Item = TypeVar("Item")

TITLE_CHARACTERS = 200

_listener: ContextVar[Callable[[float], object]] = ContextVar("listener", default=lambda share: None)


@dataclass(slots=True)
class Proposed:
    model: str
    drafts: list[Draft] = field(default_factory=list)
    tokens: int = 0
    unfounded: int = 0  # answers that point at no line, or are no statement


def describe(material: Material) -> dict[str, str]:
    """Tell a model what it is reading."""
    genre = {"transcript": "call transcript", "message": "chat"}.get(material.kind, "document")
    if material.finished is not None:
        genre = "closed ticket" if material.finished else "open ticket"
    return {"type": genre, "title": material.title[:TITLE_CHARACTERS]}


@contextmanager
def reporting_progress(listener: Callable[[float], object]) -> Iterator[None]:
    """Tell the listener, after each request inside this block, what share of its capture is done."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def with_progress(requests: Sequence[Item]) -> Iterator[Item]:
    for done, request in enumerate(requests, 1):
        yield request
        _listener.get()(done / len(requests))
