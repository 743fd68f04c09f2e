"""Indexing and distillation: works through the jobs that wait."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from uuid import UUID

from ..distill.llm.proposing import reporting_progress
from ..memory import jobs
from ..memory.review.distillation import distil_captures
from ..memory.search.vectors import embed_passages
from ..memory.sources.pace import Stopwatch
from ..memory.sources.redistill import redistill_captures
from ..schema.database import is_held, worker_session
from ..schema.errors import OnRecordError, Unavailable
from ..schema.settings import settings
from .steps import Step, content_free, directly, run

WORK: dict[jobs.Kind, Callable[[list[UUID]], object]] = {  # the most urgent first
    "index": embed_passages,
    "distill": distil_captures,
    "redistill": redistill_captures,
}
KINDS = tuple(WORK)
BATCH = 200


def process(on_progress: Callable[[], object] = lambda: None) -> None:
    """Returns once nothing waits. Raises `Unavailable` if work failed, and so waits for another try."""
    with worker_session() as db:
        jobs.retry_now(db, KINDS)
    while jobs.is_waiting(KINDS, unfailed=True):
        # A serving worker has the models loaded already, and a second would only share its cores.
        with suppress(Unavailable):  # the jobs keep the cause, which is reported below
            if is_held(jobs.WORKER) or not work_off(on_progress):
                on_progress()
                time.sleep(0.1)
    with worker_session() as db:
        failures = jobs.failures(db, KINDS)
    if failures:
        raise Unavailable(" ".join(f"{count:,} {kind} jobs wait: {why}" for kind, why, count in failures))


def work_off(on_progress: Callable[[], object] = lambda: None) -> bool:
    """One run for each kind of job that is due. Says whether there was any."""
    due: list[jobs.Kind] = [kind for kind in KINDS if jobs.is_waiting([kind], unclaimed=True)]
    for kind in due:
        run(kind, partial(drain, kind, on_progress=on_progress))
    return bool(due)


def drain(kind: jobs.Kind, step: Step, on_progress: Callable[[], object] = lambda: None) -> None:
    """Raises if a batch fails as a whole, so that the run shows as failed. Its jobs wait and are tried again."""
    while jobs.is_waiting([kind], unclaimed=True) and step(f"{kind} batch", lambda: _batch(kind, on_progress)):
        on_progress()
        for sooner in KINDS[: KINDS.index(kind)]:
            drain(sooner, step, on_progress)


def _batch(kind: jobs.Kind, on_progress: Callable[[], object]) -> int:
    work, by_model = WORK[kind], kind in jobs.DISTILLING and bool(settings().llms)
    with jobs.claimed(kind, 1 if by_model else BATCH) as claims:
        try:
            with _timed(kind, claims[0], on_progress) if by_model and claims else nullcontext():
                _attempt(work, claims)
        except Unavailable as outage:
            jobs.fail(claims, str(outage))
            raise
        except OnRecordError:
            for claim in claims:  # finds the one at fault, and lets the others through
                try:
                    _attempt(work, [claim])
                except OnRecordError as error:
                    jobs.fail([claim], str(error))
    return len(claims)


def _attempt(work: Callable[[list[UUID]], object], claims: list[jobs.Claim]) -> None:
    with content_free():
        work([UUID(claim.subject) for claim in claims])
        with worker_session() as db:
            jobs.finish(db, claims)


@contextmanager
def _timed(kind: jobs.Kind, claim: jobs.Claim, on_progress: Callable[[], object]) -> Iterator[None]:
    """Record and show the progress of one capture, after each request to the model."""
    stopwatch = Stopwatch(kind, claim)

    def after_request(share: float) -> None:
        stopwatch.note(share)
        on_progress()
        with suppress(Unavailable):  # search should not wait behind a slow model. Its jobs keep the cause
            drain("index", directly)

    with reporting_progress(after_request):
        yield
    stopwatch.note(1)  # small talk may need no request, and counts towards the pace too
