"""Stores screened captures and applies deletions. Storing the same thing again changes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal
from uuid import UUID, uuid4

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ...access.groups import NOBODY, audience_of, group_ids, is_live, is_older
from ...schema import records
from ...schema.bulk import insert_all
from ...schema.crypto import digest
from ...schema.database import lock
from ...schema.records import Deleted
from ...schema.screened import ScreenedCapture
from ...schema.tables.access import Audience
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Evidence
from ...schema.tables.sources import Source
from ..sources.routing import space_for
from .consequences import follow_changes
from .details import metadata_in
from .receipts import add_receipts
from .segments import NO_TEXT, Changes, Merge, assign, erase, id_key, withhold

Status = Literal["stored", "unchanged", "withheld", "deleted"]

DISTILLED_BACK = timedelta(days=90)  # what a live source has that is older is distilled only on request


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Status
    id: UUID | None = None
    changed: bool = False


def lock_source(db: Session, source: Source) -> None:
    # Imports and live sources hand captures to each other, so they share one lock.
    lock(db, f"captures of {source.id}" if source.kind == "webhook" else "provider captures")


def store(db: Session, source: Source, items: Sequence[ScreenedCapture | Deleted]) -> list[Outcome]:
    if not items:
        return []
    lock_source(db, source)
    with db.no_autoflush:
        batch = _Batch(db, source, items)
        outcomes = [batch.delete(item) if isinstance(item, Deleted) else batch.put(item) for item in items]
    batch.finish()
    return outcomes


def blank(row: Capture, source: Source, state: str) -> bool:
    """Clears the capture's own texts, and says whether it was in another state."""
    assign(row, title="", url=None, imported=None, participants=[], tags=[], details={})
    if not is_live(source):
        row.external_id = ""
    return assign(row, state=state)


def _insert(db: Session, segments: Sequence[Segment]) -> None:
    """They get their ids, and stay outside the session: nothing changes them again in this transaction."""
    numbers = select(func.nextval(func.pg_get_serial_sequence("segments", "id")))
    ids = db.scalars(numbers.select_from(func.generate_series(1, len(segments)))) if segments else ()
    for segment, id in zip(segments, ids, strict=True):
        segment.id = id
    names = Segment.__table__.columns.keys()
    insert_all(db, Segment, [{name: vars(segment).get(name) for name in names} for segment in segments])


class _Batch:
    """Reads what the items touch in a few queries, merges in memory, and writes once."""

    def __init__(self, db: Session, source: Source, items: Sequence[ScreenedCapture | Deleted]) -> None:
        self.db, self.source = db, source
        self.changes = Changes()
        self.touched: dict[UUID, Capture] = {}
        self.moved: list[Capture] = []
        self.withheld: list[tuple[UUID, str]] = []
        self.audiences: dict[tuple[object, ...], Audience] = {}
        captures = [item.capture for item in items if isinstance(item, ScreenedCapture)]
        self.groups = group_ids(db, {key for capture in captures for key in capture.groups})
        for capture in captures:  # making a space flushes, which must not meet a half-made capture
            self._audience(capture)

        # A live source takes over what imports hold, and an import leaves alone what a live source holds.
        self.peers: set[int] = set()
        if source.kind != "webhook":
            kinds = Source.kind == "import" if is_live(source) else Source.kind.not_in(["import", "webhook"])
            self.peers = set(db.scalars(select(Source.id).where(kinds)))
        names = [item.external_id for item in items if isinstance(item, Deleted)]
        names += [name for capture in captures for name in (capture.external_id, *capture.aliases)]
        named = func.any([digest(name) for name in names])
        ids = select(Capture.id).where((Capture.external_key == named) | (Capture.alias_key == named))
        if keys := [id_key(segment.key) for capture in captures for segment in capture.segments if segment.key]:
            ids = ids.union(select(Segment.capture_id).where(Segment.key == func.any(keys)))
        ours = Capture.source_id.in_([source.id, *self.peers])
        rows = db.scalars(select(Capture).where(Capture.id.in_(ids), ours).order_by(Capture.id).with_for_update())
        self.rows = {row.id: row for row in rows}
        self.named: dict[str, list[Capture]] = defaultdict(list)
        self.aliased: dict[str | None, list[Capture]] = defaultdict(list)
        for row in self.rows.values():
            self.named[row.external_key].append(row)
            self.aliased[row.alias_key].append(row)

        self.segments: dict[UUID, list[Segment]] = defaultdict(list)
        self.cited: set[int] = set()
        if self.rows:
            theirs = select(Segment).where(Segment.capture_id == func.any(list(self.rows)))
            for segment in db.scalars(theirs.order_by(Segment.position)):
                self.segments[segment.capture_id].append(segment)
            self.cited = set(db.scalars(theirs.with_only_columns(Segment.id).join(Evidence)))
        self.keyed = {row.key: row for rows in self.segments.values() for row in rows if row.key.startswith("id:")}

    def put(self, screened: ScreenedCapture) -> Outcome:
        capture = screened.capture
        state = self._audience(capture).space.state
        if state == "erased" or (state == "closed" and not self.named[digest(capture.external_id)]):
            return Outcome("unchanged")  # a closed space still follows the edits and deletions of what it holds
        row = self._row_for(capture.external_id, capture.aliases)
        if row is None:
            return Outcome("unchanged")
        older, newer = is_older(capture.as_of, row.as_of), is_older(row.as_of, capture.as_of)
        renamed = row.external_key != digest(capture.external_id)
        merges = capture.partial and not renamed and row.state in ("stored", "empty")
        poorer = renamed and not capture.aliases and not newer
        if (older and not merges) or poorer or self._stays_away(row, screened, newer):
            return Outcome("withheld") if row.state == "withheld" else Outcome("unchanged", row.id)

        if capture.partial and row.state == "stored" and is_older(row.occurred_at, capture.occurred_at):
            # Late replies alone do not say what the thread is about.
            screened = replace(screened, withheld=None, capture=replace(capture, title=row.title))
        take = partial(self._take, row, screened)
        merge = Merge(screened, self.segments[row.id], older, newer, renamed, self.cited, take, self.changes)
        self.segments[row.id], changed = merge.run()
        if not screened.withheld and all(segment.state in NO_TEXT for segment in self.segments[row.id]):
            self._place(row, capture)
            self._empty(row, "empty")
            return Outcome("unchanged")
        if not older or row.state == "empty":
            changed |= self._place(row, capture) | self._describe(row, screened)
        if screened.withheld:
            changed = self._empty(row, "withheld")
            if changed:
                self.withheld.append((row.id, screened.withheld))
            return Outcome("withheld", changed=changed)
        if changed:
            self.touched[row.id] = row
        return Outcome("stored" if changed else "unchanged", row.id, changed)

    def delete(self, deleted: Deleted) -> Outcome:
        if deleted.as_of is None and self.source.kind == "webhook" and not self.named[digest(deleted.external_id)]:
            return Outcome("deleted")
        row = self._row_for(deleted.external_id, ())
        if row is None or is_older(deleted.as_of, row.as_of):
            return Outcome("unchanged")
        existed = row.state in ("stored", "withheld")
        if row.audience_id is None:
            row.audience_id = audience_of(self.db, self.source.space, group_ids(self.db, [NOBODY]).values()).id
        row.as_of, row.missing = deleted.as_of or row.as_of, None
        self._empty(row, "deleted")
        return Outcome("deleted", row.id, existed)

    def finish(self) -> None:
        # A capture that gave all its messages to others has nothing left to be.
        for row in list(self.touched.values()):
            if row.state == "stored" and all(segment.state in NO_TEXT for segment in self.segments[row.id]):
                self._empty(row, "empty")
        self.db.flush()
        _insert(self.db, self.changes.added)
        add_receipts(self.db, self.rows, self.changes.screened, self.withheld)
        touched = [(row, self.segments[row.id]) for row in self.touched.values()]
        history = datetime.now(UTC) - DISTILLED_BACK if is_live(self.source) else None
        follow_changes(self.db, touched, self.changes, self.moved, distil_since=history)

    def _row_for(self, external_id: str, aliases: Sequence[str]) -> Capture | None:
        """The row to write, which may be new. None if a live source holds it and this is an import."""
        key = digest(external_id)
        # An alias, such as an issue's key, can pass to another issue, so it names only what has no better id.
        copies = self.named[key] + [row for alias in aliases for row in self.named[digest(alias)]]
        copies += self.aliased[key] if self.source.kind == "import" else []
        if self.source.kind == "import" and any(row.source_id in self.peers for row in copies):
            return None
        if not copies:
            row = Capture(id=uuid4(), source_id=self.source.id, external_key=key, state="empty")
            row.created_at = datetime.now(UTC)  # reading back the database's default would make the insert much slower
            self.db.add(row)
            self.rows[row.id] = row
            self.named[key].append(row)
            return row
        row, *others = sorted(set(copies), key=lambda row: (row.source_id != self.source.id, row.external_key != key))
        for other in others:
            self._empty(other, "deleted")
        if row.source_id != self.source.id:
            row.source_id, row.as_of = self.source.id, None
        return row

    def _stays_away(self, row: Capture, screened: ScreenedCapture, newer: bool) -> bool:
        """Part of a thread does not bring back what was deleted, or withheld for its opening."""
        capture = screened.capture
        if not capture.partial or row.state in ("stored", "empty"):
            return False
        if row.state == "deleted":
            return not newer
        return self.source.topic_screen and is_older(row.occurred_at, capture.occurred_at)

    def _take(self, row: Capture, screened: ScreenedCapture, key: str) -> Segment | None:
        segment = self.keyed.get(key)
        if segment is None:
            segment = Segment(key=key, position=0, state="new", text="", speaker="", distilled=False)
            self.changes.added.append(segment)
        else:
            holder = self.rows[segment.capture_id]
            if holder.source_id in self.peers and self.source.kind == "import":
                return None
            if holder.source_id == self.source.id and is_older(screened.capture.as_of, holder.as_of):
                return None
            self.segments[holder.id].remove(segment)
            self.touched[holder.id] = holder
            self.moved.append(row)
        segment.capture_id = row.id
        if key.startswith("id:"):
            self.keyed[key] = segment
        return segment

    def _audience(self, capture: records.Capture) -> Audience:
        route = (capture.container, *capture.groups)
        if route not in self.audiences:
            space = space_for(self.db, self.source, capture.container)
            self.audiences[route] = audience_of(self.db, space, (self.groups[key] for key in capture.groups))
        return self.audiences[route]

    def _place(self, row: Capture, capture: records.Capture) -> bool:
        """Sets what is kept even of a capture that is withheld."""
        container, audience = capture.container, self._audience(capture)
        if row.audience_id not in (None, audience.id):
            self.moved.append(row)
        occurred_at = capture.occurred_at
        if capture.partial and is_older(row.occurred_at, occurred_at):
            occurred_at = row.occurred_at
        row.as_of, row.external_key = capture.as_of, digest(capture.external_id)
        row.url_key = capture.url and digest(capture.url)
        row.alias_key = digest(capture.aliases[0]) if capture.aliases else None
        if is_live(self.source):  # the provider made this id, and a sweep must be able to ask for it
            row.external_id = capture.external_id
        return assign(
            row,
            audience_id=audience.id,
            missing=None,
            container_key=container and container.key,
            container_name=container and container.name,
            occurred_at=occurred_at,
        )

    def _describe(self, row: Capture, screened: ScreenedCapture) -> bool:
        capture = screened.capture
        return not screened.withheld and assign(
            row,
            state="stored",
            external_id=capture.external_id if is_live(self.source) else screened.shown_id,
            kind=capture.kind,
            title=capture.title,
            url=capture.url,
            finished=capture.finished,
            topic_screen=self.source.topic_screen,
            participants=list(capture.participants),
            tags=list(capture.tags),
            details=metadata_in(capture.metadata),
        )

    def _empty(self, row: Capture, state: Literal["withheld", "deleted", "empty"]) -> bool:
        """Says whether the capture was in another state."""
        for segment in self.segments[row.id]:
            (withhold if state == "withheld" else erase)(segment, self.changes)
        self.touched[row.id] = row
        return blank(row, self.source, state)
