"""Turns a statement and its quotes into a draft, with its dates, topic, entities, who and when."""

import re
from collections.abc import Sequence

from ..schema.drafts import Draft, EntryKind, Material, Quote
from .dates import with_dates
from .markup import plain
from .terms import names
from .validator import LABEL_CHARACTERS, MOST_ENTITIES

TOPIC_CHARACTERS = 60

_CALENDAR = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|(?:Jan|Febr)uary|March|April|May|June|July|August"
    r"|(?:Septem|Octo|Novem|Decem)ber"
)


def drafted(material: Material, kind: EntryKind, statement: str, quotes: Sequence[Quote], confidence: float) -> Draft:
    turn = material.turns[quotes[-1].turn]
    when, entities = turn.at or material.occurred_at, _entities(statement)
    return Draft(
        kind=kind,
        statement=with_dates(statement, when.date()) if when else statement,
        quotes=tuple(dict.fromkeys(quotes)),
        confidence=round(confidence, 3),
        topic=_topic(material, [name for name in entities if name not in turn.speaker]),
        entities=entities,
        who=turn.speaker if len(turn.speaker) <= LABEL_CHARACTERS else "",
        when=when,
    )


def _entities(statement: str) -> tuple[str, ...]:
    found = [*names(re.sub(r"https?://\S+", "", statement)), *re.findall(r"`([^`]+)`", statement)]
    named = (name for name in found if not _CALENDAR.fullmatch(name) and len(name) <= LABEL_CHARACTERS)
    return tuple(dict.fromkeys(named))[:MOST_ENTITIES]


def _topic(material: Material, entities: list[str]) -> str:
    """Take a document's or a ticket's title, and in talk the first thing that is named."""
    title = plain(material.title, addresses=False)
    is_talk = material.kind == "transcript" or (material.kind == "message" and material.finished is None)
    return title if not is_talk and 0 < len(title) <= TOPIC_CHARACTERS else next(iter(entities), "")
