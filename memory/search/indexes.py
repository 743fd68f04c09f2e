"""A process's in-memory search indexes, which follow Postgres. They only suggest ids, so they cannot leak."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, delete, exists, func, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from ...schema.database import engines
from ...schema.errors import Unavailable
from ...schema.tables.search import Passage, PassageChange, Vector
from .keywords import KeywordIndex
from .model import FACT, Model, model_named
from .sketches import Sketches

LOG_KEPT = timedelta(days=2)

_NOW = f"SELECT pg_current_snapshot()::text, (SELECT value FROM facts WHERE name = '{FACT}')"
# Row numbers are not commit order, so the log is followed by transaction snapshot.
_CHANGES = text(
    f"""
    {_NOW}, array_agg(DISTINCT number) FILTER (WHERE NOT of_vector), array_agg(DISTINCT number) FILTER (WHERE of_vector)
    FROM passage_changes
    WHERE transaction BETWEEN pg_snapshot_xmin(CAST(:seen AS pg_snapshot))::text::bigint
                          AND pg_snapshot_xmax(pg_current_snapshot())::text::bigint
      AND NOT pg_visible_in_snapshot(transaction::text::xid8, CAST(:seen AS pg_snapshot))
    """
)
_UNEMBEDDED = select(Passage.number, Passage.audience_id, Passage.entry_id).where(
    Passage.entry_id.is_not(None), ~exists().where(Vector.number == Passage.number)
)


class Indexes:
    def __init__(self) -> None:
        self.keywords = KeywordIndex()
        self.entry_sketches, self.passage_sketches = Sketches(entries=True), Sketches(entries=False)
        self.model: Model = model_named(None)  # of the stored vectors. It is read with the log, to spare a query
        self.is_building = False
        self._unembedded: dict[int, Any] = {}  # rows of `_UNEMBEDDED`, by passage number
        self._lock = threading.Lock()
        self._seen: str | None = None
        self._seen_at = 0.0

    def catch_up(self) -> None:
        """On return, they hold everything that was committed before the call, unless one `is_building`."""
        if not self.is_building:
            self._catch_up()

    def follow(self, patience: float) -> None:
        """Builds them, and keeps them current, in the background. Past `patience`, searches use what there is."""
        built = threading.Event()
        self.is_building = True

        def keep_up() -> None:
            while True:
                try:
                    with suppress(DBAPIError, Unavailable):
                        self._catch_up()
                finally:  # after a failure too, so that searches meet it and do not answer from nothing
                    self.is_building = False
                    built.set()
                time.sleep(1)

        threading.Thread(target=keep_up, daemon=True).start()
        built.wait(patience)

    def unembedded_entries(self, audiences: Sequence[int]) -> list[UUID]:
        """Return the ids of these audiences' entries that have no vector yet, newest first."""
        if not (waiting := self._unembedded):
            return []
        theirs = set(audiences)
        return [row.entry_id for _, row in sorted(waiting.items(), reverse=True) if row.audience_id in theirs]

    def _catch_up(self) -> None:
        with self._lock, engines().following.connect() as connection:
            if self._seen is None or time.time() - self._seen_at > LOG_KEPT.total_seconds() / 2:
                self._seen = self._rebuild(connection)
            seen, model, passages, vectors = connection.execute(_CHANGES, {"seen": self._seen}).one()
            if passages:
                self.keywords.reload(connection, passages)
            if vectors:
                self.entry_sketches.reload(connection, vectors)
                self.passage_sketches.reload(connection, vectors)
            if changed := {*(passages or ()), *(vectors or ())}:
                rows = connection.execute(_UNEMBEDDED.where(Passage.number == func.any(list(changed))))
                kept = {number: row for number, row in self._unembedded.items() if number not in changed}
                self._unembedded = kept | {row.number: row for row in rows}  # replaced, as searches take no lock
            self._seen, self._seen_at, self.model = seen, time.time(), model_named(model)

    def _rebuild(self, connection: Connection) -> str:
        seen, model = connection.execute(text(_NOW)).one()
        self.model = model_named(model)
        self.entry_sketches.rebuild(connection)
        self.passage_sketches.rebuild(connection)
        self._unembedded = {row.number: row for row in connection.execute(_UNEMBEDDED)}
        self.keywords.rebuild()  # last, as it takes far the longest
        return seen


@cache
def indexes() -> Indexes:
    return Indexes()


def prune_log(db: Session) -> None:
    db.execute(delete(PassageChange).where(PassageChange.at < func.now() - LOG_KEPT))
