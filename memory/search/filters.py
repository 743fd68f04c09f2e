"""Narrowing entries and passages by space, kind, source, person and date."""

from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Date, cast, exists, func, select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.paths import names
from ...access.readers import readable_paths
from ...schema.requests import Filters, Name, Retrieval
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Entry, Evidence
from ...schema.tables.search import Passage
from ...schema.tables.sources import Source


class Filter(Filters):
    space: Name | None = None


class Choices(BaseModel):
    """What is worth offering in a filter: the spaces that a person reads, and the sources of what they can read."""

    spaces: list[str]
    sources: list[str]


def my_choices(caller: Caller) -> Choices:
    with viewing(caller, "space.list") as viewer:
        return choices(viewer)


def choices(viewer: Viewer) -> Choices:
    first_capture = select(Capture.id).where(Capture.source_id == Source.id, Capture.state == "stored").limit(1)
    sources = select(Source.key).where(first_capture.scalar_subquery().is_not(None))
    company = names(viewer.db).company
    paths = sorted(readable_paths(viewer.db, viewer.caller), key=lambda path: (path != company, path))
    return Choices(spaces=paths, sources=sorted(viewer.db.scalars(sources)))


def entry_conditions(wanted: Filters) -> list[ColumnElement[bool]]:
    conditions = _dated(func.coalesce(Entry.happened_at, Entry.created_at), wanted)
    if wanted.kind:
        conditions.append(Entry.kind == wanted.kind)
    if wanted.person:
        wrote = (Entry.origin != "reviewed") & Entry.author_id.icontains(wanted.person, autoescape=True)
        conditions.append(Entry.who.icontains(wanted.person, autoescape=True) | wrote)
    if wanted.source:
        quoted = select(Evidence.entry_id).join(Segment).where(Segment.capture_id.in_(_captures_of(wanted.source)))
        conditions.append(Entry.id.in_(quoted))
    return conditions


def passage_conditions(wanted: Retrieval) -> list[ColumnElement[bool]]:
    conditions = _dated(Passage.at, wanted)
    if wanted.as_of:
        conditions.append(Passage.at.is_(None) | (Passage.at <= wanted.as_of))
    if wanted.person:
        speaker = func.unnest(Passage.speakers).column_valued("speaker")
        conditions.append(exists(select(speaker).where(speaker.icontains(wanted.person, autoescape=True))))
    if wanted.source:
        conditions.append(Passage.capture_id.in_(_captures_of(wanted.source)))
    return conditions


def _captures_of(key: str) -> Any:
    return select(Capture.id).join(Source).where(Source.key == key)


def _dated(moment: Any, wanted: Filters) -> list[ColumnElement[bool]]:
    day = cast(moment, Date)
    return [*([day >= wanted.since] if wanted.since else []), *([day <= wanted.until] if wanted.until else [])]
