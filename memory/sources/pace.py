"""How fast the language models distil, and so how long the waiting captures will take. Counts only."""

import math
import time
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Uuid, cast, func, select
from sqlalchemy.orm import Session

from ...schema.database import lock, worker_session
from ...schema.facts import fact, set_fact
from ...schema.settings import settings
from ...schema.tables.captures import Segment
from ...schema.tables.sources import Job
from .. import jobs

FACT = "distilling pace"
MEMORY = 0.98  # the weight that the pace so far keeps at each request


class Pace(BaseModel):
    """Kept in the database, so that `status` can tell what another process is doing."""

    model: str
    characters: float = 0
    seconds: float = 0
    begun: dict[int, float] = {}  # the characters that are done, for each job in progress


class Backlog(BaseModel):
    captures: int
    characters: int  # still to be read
    seconds_left: int | None  # None until a model has answered once

    def time_left(self) -> str:
        if self.seconds_left is None:
            return "time left not known yet"
        minutes = math.ceil(self.seconds_left / 60)
        if minutes <= 1:
            return "under a minute left"
        return f"about {minutes} minutes left" if minutes < 120 else f"about {round(minutes / 60):,} hours left"


class Stopwatch:
    """Times one distilling job, and adds what it sees to the pace."""

    def __init__(self, kind: jobs.Kind, claim: jobs.Claim) -> None:
        wanted = Segment.capture_id == UUID(claim.subject), Segment.state == "stored"
        size = select(func.sum(func.length(Segment.text))).where(*wanted, ~Segment.distilled | (kind == "redistill"))
        with worker_session() as db:
            self.characters = db.scalar(size) or 0
        self.job_id, self.share, self.last = claim.id, 0.0, time.monotonic()

    def note(self, share: float) -> None:
        """Record that this share of the job is done."""
        if share <= self.share:  # it is finished already, or the next model has started it over
            return
        now = time.monotonic()
        with worker_session() as db:
            lock(db, FACT)
            pace = _pace(db)
            pace.characters = MEMORY * pace.characters + (share - self.share) * self.characters
            pace.seconds = MEMORY * pace.seconds + now - self.last
            running = _running(db)
            pace.begun = {id: done for id, done in pace.begun.items() if id in running}
            pace.begun[self.job_id] = share * self.characters
            set_fact(db, FACT, pace.model_dump_json())
        self.share, self.last = share, now


def backlog(db: Session) -> Backlog | None:
    """Measure what waits for a language model. None if nothing does."""
    captures = db.scalars(select(func.count()).where(Job.kind.in_(jobs.DISTILLING))).one() if settings().llms else 0
    if not captures:
        return None
    # Materialised, so that no other kind's subject is cast to an id.
    waiting = select(Job.kind, Job.subject).where(Job.kind.in_(jobs.DISTILLING)).cte().prefix_with("MATERIALIZED")
    unread = Segment.state == "stored", ~Segment.distilled | (waiting.c.kind == "redistill")
    size = select(func.sum(func.length(Segment.text))).where(
        Segment.capture_id == cast(waiting.c.subject, Uuid), *unread
    )
    pace, running = _pace(db), _running(db)
    left = max(0, (db.scalar(size) or 0) - sum(pace.begun.get(id, 0) for id in running))
    seconds = round(left * pace.seconds / pace.characters / max(1, len(running))) if pace.characters else None
    return Backlog(captures=captures, characters=round(left), seconds_left=seconds)


def _running(db: Session) -> set[int]:
    return set(db.scalars(select(Job.id).where(Job.kind.in_(jobs.DISTILLING), Job.leased_until > func.now())))


def _pace(db: Session) -> Pace:
    """Read the pace, which starts afresh when the first model changes."""
    model, stored = settings().llms[0].model, fact(db, FACT)
    return pace if stored and (pace := Pace.model_validate_json(stored)).model == model else Pace(model=model)
