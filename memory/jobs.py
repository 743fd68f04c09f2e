"""The work that is left to do, as rows that workers claim under a lease."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, delete, func, or_, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from ..schema.database import worker_session
from ..schema.errors import Unavailable
from ..schema.tables.sources import Job

Kind = Literal["index", "distill", "redistill", "sync", "sweep", "members", "reread", "mention", "errand"]
DISTILLING: tuple[Kind, ...] = ("distill", "redistill")

WORKER = "serving worker"  # the lock that the worker of a running `serve` holds

LEASE = timedelta(seconds=20)  # renewed while the work runs, so it only bounds the wait after a crash
LONGEST_BACKOFF = timedelta(minutes=15)

_UNLEASED = or_(Job.leased_until.is_(None), Job.leased_until < func.now())
_KEY = [Job.kind, Job.subject]
_ENQUEUE = insert(Job).on_conflict_do_update(
    index_elements=_KEY, set_={"revision": Job.revision + 1, "due_at": func.now()}
)


@dataclass(frozen=True, slots=True)
class Claim:
    id: int
    subject: str
    revision: int


def enqueue(db: Session, kind: Kind, subjects: Collection[object]) -> None:
    if subjects:
        db.execute(_ENQUEUE, [{"kind": kind, "subject": subject} for subject in sorted(set(map(str, subjects)))])


def hold(db: Session, kind: Kind, subject: object, period: timedelta) -> None:
    """Keeps the workers off a job that someone else is doing. They take it up when the period ends."""
    until = func.now() + period
    held = insert(Job).values(kind=kind, subject=str(subject), leased_until=until, due_at=until)
    db.execute(held.on_conflict_do_update(index_elements=_KEY, set_={"leased_until": until, "due_at": until}))


def is_undisturbed(db: Session, kind: Kind, subject: object) -> bool:
    """Whether the job is still on hold, and was not asked for again since."""
    held = select(Job.id).filter_by(kind=kind, subject=str(subject))
    return db.scalar(held.where(Job.due_at == Job.leased_until, ~_UNLEASED)) is not None


@contextmanager
def claimed(kind: Kind, most: int) -> Iterator[list[Claim]]:
    """Leases due jobs, oldest first. Any that is neither finished nor failed inside the block is handed back."""
    due = select(Job.id).where(Job.kind == kind, Job.due_at <= func.now(), _UNLEASED).order_by(Job.id).limit(most)
    picked = due.with_for_update(skip_locked=True).cte().prefix_with("MATERIALIZED")
    with worker_session() as db:
        lease = update(Job).where(Job.id == picked.c.id).values(leased_until=func.now() + LEASE)
        claims = [Claim(*row) for row in db.connection().execute(lease.returning(Job.id, Job.subject, Job.revision))]
    if not claims:
        yield []
        return
    done = threading.Event()
    renewer = threading.Thread(target=_renew, args=(claims, done), daemon=True)
    renewer.start()
    try:
        yield sorted(claims, key=lambda claim: claim.id)
    finally:
        done.set()
        renewer.join()
        _lease(claims, None)


def finish(db: Session, claims: Sequence[Claim]) -> None:
    """Call in the transaction that stores the result. A job that was asked for again meanwhile stays."""
    unchanged = tuple_(Job.id, Job.revision).in_([(claim.id, claim.revision) for claim in claims])
    db.execute(delete(Job).where(unchanged))


def fail(claims: Sequence[Claim], cause: str) -> None:
    """The jobs wait, visibly, and are tried again after a growing pause."""
    pause = func.least(timedelta(seconds=5) * func.power(2, func.least(Job.attempts, 10)), LONGEST_BACKOFF)
    with worker_session() as db:
        failed = Job.id.in_([claim.id for claim in claims])
        db.execute(update(Job).where(failed).values(attempts=Job.attempts + 1, error=cause, due_at=func.now() + pause))


def retry_now(db: Session, kinds: Collection[Kind]) -> None:
    db.execute(update(Job).where(Job.kind.in_(kinds), Job.error.is_not(None)).values(due_at=func.now(), error=None))


def is_waiting(kinds: Collection[Kind], *, unclaimed: bool = False, unfailed: bool = False) -> bool:
    """Whether any job is due or running. One that is pausing after a failure is neither."""
    with worker_session() as db:
        due = select(Job.id).where(Job.kind.in_(kinds), Job.due_at <= func.now(), *([_UNLEASED] if unclaimed else []))
        return db.scalar(due.where(*([Job.error.is_(None)] if unfailed else [])).limit(1)) is not None


def count(kinds: Collection[Kind]) -> int:
    with worker_session() as db:
        return db.scalars(select(func.count()).where(Job.kind.in_(kinds))).one()


def failures(db: Session, kinds: Collection[Kind]) -> list[tuple[str, str, int]]:
    """Each kind and cause that keeps jobs waiting, with their number."""
    failed = select(Job.kind, Job.error, func.count()).where(Job.kind.in_(kinds), Job.error.is_not(None))
    return [(kind, error or "", n) for kind, error, n in db.execute(failed.group_by(Job.kind, Job.error))]


def _renew(claims: Sequence[Claim], done: threading.Event) -> None:
    while not done.wait(LEASE.total_seconds() / 4):
        # A model may work for an hour, so one missed renewal must not end the rest.
        with suppress(SQLAlchemyError, Unavailable):
            _lease(claims, func.now() + LEASE)


def _lease(claims: Sequence[Claim], until: ColumnElement[object] | None) -> None:
    in_order = select(Job.id).where(Job.id.in_([claim.id for claim in claims])).order_by(Job.subject)
    with worker_session() as db:  # rows are locked in the order that `enqueue` takes them
        db.execute(update(Job).where(Job.id.in_(in_order.with_for_update())).values(leased_until=until))
