"""Reading entries."""

from datetime import date, datetime
from uuid import UUID

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...schema.errors import NotFound
from ...schema.requests import Scope
from ...schema.tables.knowledge import Entry, EntryVersion, Supersession
from ..lookup import find
from ..served import Served, shaped
from .endings import has_ended
from .evidence import EvidenceView, evidence_of
from .history import READABLE, superseded
from .servable import fits_purpose


class VersionView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    version: int
    change: str
    statement: str
    by: str | None
    at: datetime


class EntryLink(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    statement: str


class EntrySummary(EntryLink):
    kind: str
    topic: str
    entities: list[str]
    who: str
    happened_at: datetime | None
    created_at: datetime
    origin: str
    author_id: str
    version: int
    confirm_on: date | None
    last_day: date | None  # after it, the entry has ended
    must_apply: bool
    external_ok: bool
    canonical: bool


class EntryView(Served, EntrySummary):
    status: str  # active, superseded, ended or archived
    space: str
    evidence: list[EvidenceView]
    history: list[VersionView]
    supersedes: list[EntryLink]
    superseded_by: list[EntryLink]


def access_entry(viewer: Viewer, id: str | UUID, *, lock: bool = False) -> Entry:
    try:
        return find(viewer, Entry, id, READABLE, fits_purpose(viewer), lock=lock)
    except NotFound:
        if viewer.caller.is_agent:
            raise NotFound(
                "No such entry. Use an id from a pack, a search or an answer, with the same `place`."
            ) from None
        raise


def get_entry(caller: Caller, id: str | UUID, scope: Scope | None = None) -> EntryView:
    with viewing(caller, "entry.read", scope) as viewer:
        return shaped(viewer, entry_view(viewer, access_entry(viewer, id)))


def shown_status(stored: str, last_day: date | None, *, is_superseded: bool) -> str:
    if stored != "active":
        return stored
    return "superseded" if is_superseded else "ended" if has_ended(last_day) else "active"


def entry_view(viewer: Viewer, entry: Entry) -> EntryView:
    db = viewer.db
    versions = select(EntryVersion).where(EntryVersion.entry_id == entry.id).order_by(EntryVersion.version)
    earlier = select(Entry).join(Supersession, Supersession.old_id == Entry.id).where(Supersession.new_id == entry.id)
    later = select(Entry).join(Supersession, Supersession.new_id == Entry.id).where(Supersession.old_id == entry.id)
    shown = READABLE & fits_purpose(viewer)
    summary = EntrySummary.model_validate(entry).model_dump()
    if viewer.scope.is_outside_reply:  # earlier wordings, and the names drawn from the evidence, were never cleared
        summary |= {"topic": "", "entities": [], "who": ""}
        versions = versions.where(EntryVersion.version == entry.version)
    is_superseded = db.scalar(select(superseded()).select_from(Entry).where(Entry.id == entry.id))
    return EntryView(
        **summary,
        status=shown_status(entry.status, entry.last_day, is_superseded=bool(is_superseded)),
        space=entry.audience.space.path,
        evidence=evidence_of(viewer, entries=[entry.id])[entry.id],
        history=[VersionView.model_validate(version) for version in db.scalars(versions)],
        supersedes=[EntryLink.model_validate(other) for other in db.scalars(earlier.where(shown))],
        superseded_by=[EntryLink.model_validate(other) for other in db.scalars(later.where(shown))],
    )
