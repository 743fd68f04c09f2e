"""How each source is doing, what waits, and what to do next. Counts only."""

from datetime import UTC, datetime, timedelta
from typing import Any, Literal, get_args

from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ...access.caller import Caller
from ...access.check import operating, viewing
from ...access.groups import is_live
from ...access.membership import FRESH
from ...schema.database import is_held, worker_session
from ...schema.errors import Forbidden
from ...schema.tables.access import Account, Group
from ...schema.tables.captures import Capture
from ...schema.tables.sources import Job, Source
from .. import jobs
from ..captures.missing import within_reach
from .events import socket_error
from .pace import Backlog, backlog

Health = Literal["needs setup", "needs sync", "healthy", "stale", "paused", "error"]

SYNC_OVERDUE = timedelta(days=1)


class SourceStatus(BaseModel):
    key: str
    kind: str
    space: str
    health: Health
    detail: str
    next_step: str | None
    captures: int
    missing: int  # hidden after a mass disappearance
    paused: bool
    topic_screen: bool
    directory: bool
    base_url: str | None
    options: dict[str, Any]
    synced_at: datetime | None
    refreshed_at: datetime | None
    last_run: dict[str, int]


class Waiting(BaseModel):
    kind: str
    count: int
    oldest: datetime
    why: str


class Status(BaseModel):
    sources: list[SourceStatus]
    queues: list[Waiting]
    distilling: Backlog | None  # what waits for a language model
    worker_running: bool
    unlinked_accounts: int


def status(caller: Caller) -> Status:
    """An admin sees every source, and a colleague those they added."""
    with viewing(caller, "status"), worker_session() as db:
        if caller.is_agent:
            raise Forbidden("Only a person can see the sources.")
        sources = select(Source).where(*([] if caller.is_admin else [Source.owner_id == caller.person_id]))
        running = is_held(jobs.WORKER)
        unlinked = select(func.count()).where(Account.person_id.is_(None), Account.active)
        return Status(
            sources=[_source_status(db, source) for source in db.scalars(sources.order_by(Source.key)).all()],
            queues=_queues(db, running) if caller.is_admin else [],
            distilling=backlog(db) if caller.is_admin else None,
            worker_running=running,
            unlinked_accounts=db.scalars(unlinked).one() if caller.is_admin else 0,
        )


def _queues(db: Session, running: bool) -> list[Waiting]:
    def why(kind: str, error: str | None) -> str:
        if error:
            return f"Failed, and will be tried again: {error}"
        by_hand = ", or run `onrecord process`" if kind in ("index", *jobs.DISTILLING) else ""
        return "A worker is on it." if running else f"No worker runs: start `onrecord serve`{by_hand}."

    lots = select(Job.kind, Job.error, func.count(), func.min(Job.created_at)).group_by(Job.kind, Job.error)
    return [
        Waiting(kind=kind, count=count, oldest=oldest, why=why(kind, error))
        for kind, error, count, oldest in db.execute(lots.order_by(Job.kind))
    ]


def _source_status(db: Session, source: Source) -> SourceStatus:
    captures = db.scalars(select(func.count()).where(Capture.source_id == source.id, Capture.state == "stored")).one()
    held = select(func.count()).where(within_reach(source), Capture.missing == "held")
    missing = db.scalars(held).one() if is_live(source) else 0
    health, detail, next_step = _health(db, source, captures, missing)
    copied = ("key", "kind", "paused", "topic_screen", "directory", "options", "synced_at", "refreshed_at", "last_run")
    return SourceStatus(
        **{name: getattr(source, name) for name in copied},
        space=source.space.path,
        health=health,
        detail=detail,
        next_step=next_step,
        captures=captures,
        missing=missing,
        base_url=source.credential and source.credential.base_url,
    )


def _health(db: Session, source: Source, captures: int, missing: int) -> tuple[Health, str, str | None]:
    key, now = source.key, datetime.now(UTC)
    if error := source.refresh_error or source.sync_error:
        return "error", error, f"onrecord source test {key}"
    if missing:
        detail = f"{missing:,} captures vanished at once. They are hidden, not erased."
        return (
            "error",
            detail,
            f"onrecord source missing {key} --erase, or --keep if the provider's retention took them",
        )
    if source.paused:
        return "paused", "No content arrives. Readers are still kept current.", f"onrecord source resume {key}"
    if not is_live(source):
        waiting = source.kind == "webhook" and not captures
        return ("needs sync", "Nothing has been posted yet.", "POST /v1/captures") if waiting else ("healthy", "", None)
    unlisted = db.scalars(select(func.count()).where(Group.source_id == source.id, Group.unlisted)).one()
    if unlisted and not source.options.get("audience"):
        detail = f"The token may not list the readers of {unlisted:,} of its parts, so they are closed to everyone."
        return "needs setup", detail, f"onrecord source edit {key} --audience team:NAME"
    if source.synced_at is None:
        return "needs sync", "It has not finished a sync yet.", f"onrecord sync {key}"
    if stale := db.scalars(select(func.count()).where(Group.source_id == source.id, ~FRESH)).one():
        detail = f"The readers of {stale:,} of its parts have not been refreshed, so that content is hidden."
        return "stale", detail, f"onrecord sync {key}, and keep `onrecord serve` running"
    if failed := {what: count for what, count in source.last_run.items() if what.startswith("failed: ")}:
        causes = "; ".join(f"{count:,} {what}" for what, count in sorted(failed.items()))
        return "error", f"In its last sync, {causes}. The rest arrived.", f"onrecord sync {key} names the items"
    if error := socket_error(db, source):
        detail = f"Socket Mode is down, so changes wait for the next sync and mentions get no answer. {error}"
        return "error", detail, f"onrecord source edit {key} --app-token-stdin, if the token is at fault"
    if source.synced_at < now - SYNC_OVERDUE:
        return "needs sync", "Its last sync was more than a day ago.", f"onrecord sync {key}"
    return "healthy", "", None


def retry_failed(caller: Caller) -> None:
    with operating(caller, "jobs.retry") as viewer:
        jobs.retry_now(viewer.db, get_args(jobs.Kind))
