"""The one check that every draft passes, whoever wrote it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from ..schema.drafts import Draft, EntryKind, Material
from ..schema.limits import STATEMENT_CHARACTERS
from .support import doubts_in
from .terms import REDACTION, words

MOST_QUOTES = 12
QUOTE_CHARACTERS = 10_000
LABEL_CHARACTERS = 200
MOST_ENTITIES = 20


def fault(draft: Draft, material: Material) -> str | None:
    """Say why the draft cannot be proposed, in words that hold no captured text. None if it is sound."""
    return _shape_fault(draft) or _quote_fault(draft, material)


def with_doubts(drafts: Sequence[Draft], material: Material) -> list[Draft]:
    """Mark each sound draft that its capture may not bear out. It is still proposed, and its reviewer is told."""
    doubts = doubts_in(material, [(draft.statement, draft.quotes) for draft in drafts])
    return [replace(draft, doubt=doubt) for draft, doubt in zip(drafts, doubts, strict=True)]


def _shape_fault(draft: Draft) -> str | None:
    labels = (draft.topic, draft.who, *draft.entities)
    if len(draft.statement) > STATEMENT_CHARACTERS:
        return f"The statement is longer than {STATEMENT_CHARACTERS} characters."
    if not words(REDACTION.sub("", draft.statement)):
        return "The statement is empty."
    if draft.kind not in get_args(EntryKind):
        return f"The kind is not one of {', '.join(get_args(EntryKind))}."
    if not 0 <= draft.confidence <= 1:
        return "The confidence is not between 0 and 1."
    if len(draft.entities) > MOST_ENTITIES:
        return f"The draft has more than {MOST_ENTITIES} entities."
    if any(len(label) > LABEL_CHARACTERS for label in labels):
        return f"The topic, who or an entity is longer than {LABEL_CHARACTERS} characters."
    if any("\0" in text for text in (draft.statement, *labels)):
        return "The draft holds a NUL character."
    return None


def _quote_fault(draft: Draft, material: Material) -> str | None:
    if not 1 <= len(draft.quotes) <= MOST_QUOTES:
        return f"A draft needs 1 to {MOST_QUOTES} quotes."
    for number, quote in enumerate(draft.quotes, 1):
        if not quote.text.strip():
            return f"Quote {number} is empty."
        if len(quote.text) > QUOTE_CHARACTERS:
            return f"Quote {number} is longer than {QUOTE_CHARACTERS} characters."
        if not 0 <= quote.turn < len(material.turns):
            return f"Quote {number} points at a turn that the capture does not have."
        if quote.text not in material.turns[quote.turn].text:
            return f"Quote {number} is not found word for word in its turn."
    return None
