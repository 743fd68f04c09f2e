"""Shows how far indexing and distilling are."""

import time
from typing import TYPE_CHECKING

from ..flows.processing import KINDS
from ..memory import jobs
from ..memory.sources.pace import backlog
from ..schema.database import worker_session

if TYPE_CHECKING:
    from rich.progress import Progress

EVERY = 0.5  # seconds


class ProcessingBar:
    """Counts jobs. Under a language model it counts text instead, since one capture can take many minutes."""

    def __init__(self, bar: "Progress") -> None:
        from rich.progress import BarColumn, TaskProgressColumn, TextColumn

        self.bar, self.jobs, self.characters, self.shown_at = bar, jobs.count(KINDS), 1, 0.0
        self.task = bar.add_task("Indexing and distilling", total=self.jobs)
        # Rich guesses the time left from the last half minute, in which a slow model may have finished nothing.
        self.own_estimate = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
        self.refresh()

    def refresh(self) -> None:
        if self.bar.disable or time.monotonic() - self.shown_at < EVERY:
            return
        self.shown_at = time.monotonic()
        with worker_session() as db:
            left = backlog(db)
        if left is None:
            return self.bar.update(self.task, total=self.jobs, completed=self.jobs - jobs.count(KINDS))
        self.bar.columns, self.characters = self.own_estimate, max(self.characters, left.characters)
        description = f"Distilling: {left.captures:,} to go, {left.time_left()}"
        self.bar.update(
            self.task, description=description, total=self.characters, completed=self.characters - left.characters
        )
