"""Entries that say until when they hold."""

from datetime import UTC, date, datetime

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from ...distill.dates import last_day, with_dates
from ...schema.tables.knowledge import Entry, EntryVersion, Proposal
from ...schema.tables.sources import Fact

UNREAD = "endings unread"  # left by the migration that added the column

NOT_ENDED: ColumnElement[bool] = Entry.last_day.is_(None) | (Entry.last_day >= func.current_date())


def has_ended(day: date | None) -> bool:
    return day is not None and day < _today()


def ending_of(row: Entry | Proposal, statement: str | None = None) -> date | None:
    """Read the last day of its statement, or of this other wording, counting from when it was said."""
    said_on = _said_on(row)
    return last_day(with_dates(statement or row.statement, said_on), said_on)


def ending_once_reworded(entry: Entry, statement: str) -> date | None:
    """Read the last day of a new wording. A new "until Friday" counts from today, and one that was kept does not."""
    if ending_of(entry, statement) == ending_of(entry):
        return entry.last_day
    return last_day(with_dates(statement, _today()), _said_on(entry))


def read_old_endings(db: Session) -> None:
    """Give the entries from before an upgrade their last day, once."""
    if db.scalar(delete(Fact).where(Fact.name == UNREAD).returning(Fact.name)) is None:
        return
    versions = select(Entry, EntryVersion).join(EntryVersion).where(Entry.last_day.is_(None))
    for entry, version in db.execute(versions.where(EntryVersion.statement.regexp_match("til|through", "i"))).all():
        version.last_day = ending_of(entry, version.statement)
        if version.version == entry.version:
            entry.last_day = version.last_day


def _said_on(row: Entry | Proposal) -> date:
    moment = row.happened_at or row.created_at  # a row that is not stored yet has neither
    return min(moment.date(), _today()) if moment else _today()


def _today() -> date:
    return datetime.now(UTC).date()
