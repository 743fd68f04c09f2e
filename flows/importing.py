"""Importing files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from ..access.accounts import account_named, link
from ..access.people import person_named
from ..connectors.files.dates import DateOrder
from ..connectors.files.reader import find_files, read_file
from ..memory.captures.intake import Tally, take_in
from ..memory.review.imports import import_name, note_import
from ..memory.sources.reach import unreadable
from ..memory.sources.registry import import_source
from ..schema.database import worker_session
from ..schema.errors import BadInput, OnRecordError, Unavailable
from ..schema.records import Account, Capture, Failed, Record
from ..schema.tables.sources import Source
from .batches import batches
from .steps import Step, content_free, run


@dataclass(frozen=True, kw_only=True)
class Import:
    paths: Sequence[Path]
    space: str | None = None
    since: datetime | None = None
    date_order: DateOrder | None = None
    me: str | None = None  # the member of the export that `person` is
    person: str | None = None
    topic_screen: bool = True


@dataclass
class Imported:
    files: int = 0
    files_read: int = 0
    tally: Tally = field(default_factory=Tally)
    accounts: set[str] = field(default_factory=set)
    unreadable: dict[str, int] = field(default_factory=dict)  # captures that nobody can read, by channel


def import_files(order: Import, on_progress: Callable[[Imported], None] = lambda _: None) -> Imported:
    """A file that cannot be read is reported in the tally, and the others still import."""
    source = import_source(order.space, topic_screen=order.topic_screen)
    with worker_session() as db:
        person_id = person_named(db, order.person).id if order.me else None
    found = list(find_files(order.paths))
    result = Imported(files=len(found))

    def work(step: Step) -> None:
        for item in found:
            if isinstance(item, Failed):
                result.tally.failed.append(item)
            else:
                _import_file(source, item, order, result, step, on_progress)
            result.files_read += 1
            on_progress(result)

    run("import", work)
    with worker_session() as db:
        if order.me:
            try:
                link(db, account_named(db, order.me, list(result.accounts)), person_id, "shell")
            except BadInput as error:
                result.tally.failed.append(Failed(item="--me", cause=str(error)))
        result.unreadable = unreadable(db, source)
    return result


def _import_file(
    source: Source, path: Path, order: Import, result: Imported, step: Step, on_progress: Callable[[Imported], None]
) -> None:
    failed_before = len(result.tally.failed)
    try:
        with content_free():
            name = import_name(_given_as(path, order).name, topics=order.topic_screen)
            for batch in batches(read_file(path, since=order.since, date_order=order.date_order)):
                result.accounts.update(record.key for record in batch if isinstance(record, Account))
                step("screen and store", partial(_take_in, source, name, batch, result.tally))
                on_progress(result)
    except Unavailable:
        raise
    except OnRecordError as error:
        result.tally.failed.append(Failed(item="", cause=str(error)))
    for index, failed in enumerate(result.tally.failed[failed_before:], failed_before):
        result.tally.failed[index] = Failed(item=f"{path}: {failed.item}".removesuffix(": "), cause=failed.cause)


def _given_as(path: Path, order: Import) -> Path:
    """Find the file or folder, of those that were named, that this file came in."""
    return next((given for given in order.paths if path.is_relative_to(given)), path).resolve()


def _take_in(source: Source, name: str, batch: Sequence[Record], tally: Tally) -> None:
    take_in(source, batch, tally)
    note_import(source, name, [record.external_id for record in batch if isinstance(record, Capture)])
