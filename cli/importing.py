"""`import` and `process`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .terminal import As, InSpace, NoTopicScreen, commands, say, shell, warn

if TYPE_CHECKING:
    from rich.progress import Progress

app = commands()


def _moment(text: str) -> datetime:
    if text[:-1].isdecimal() and text.endswith("d") and len(text) < 7:
        return datetime.now(UTC) - timedelta(days=int(text[:-1]))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("give a date as 2026-03-31, or a number of days as 90d") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Since = Annotated[
    datetime | None, typer.Option(parser=_moment, metavar="DATE", help="Only what is newer: 2026-03-31, or 90d.")
]


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(readable=False, help="Files, folders or Slack export ZIPs.")],
    space: InSpace = None,
    since: Since = None,
    me: Annotated[str | None, typer.Option(help="Which member of a Slack export you are: handle, id or email.")] = None,
    as_: As = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="For dates such as 03/04/2026.")] = None,
    no_topic_screen: NoTopicScreen = False,
) -> None:
    """Import Slack exports, Jira and GitHub issues, transcripts and notes."""
    from ..flows.importing import Import, Imported, import_files

    shell()
    order = Import(
        paths=paths,
        space=space,
        since=since,
        date_order=date_order,
        me=me,
        person=as_,
        topic_screen=not no_topic_screen,
    )
    with progress_bar() as bar:
        task = bar.add_task("Importing", total=None)

        def show(sofar: Imported) -> None:
            total = sofar.files if sofar.files > 1 else None
            bar.update(
                task,
                total=total,
                completed=sofar.files_read,
                description=f"Importing: {sofar.tally.messages:,} messages",
            )

        result = import_files(order, show)
    for failed in result.tally.failed:
        warn(f"{failed.item}: {failed.cause}")
    for line in result.tally.lines():
        say(line)
    if result.unreadable:
        places = ", ".join(f"{name} ({count:,})" for name, count in sorted(result.unreadable.items()))
        say(f"Captures that nobody can read: {places}.", fg="yellow")
        say("Say which member you are with --me, give people their emails in org.yaml, or use `onrecord account link`.")
    process()
    if result.tally.failed:
        raise typer.Exit(1)


@app.command()
def process() -> None:
    """Index and distil everything that waits."""
    from ..flows import processing
    from ..flows.housekeeping import keep_house
    from ..memory.review.states import count_pending
    from .progress import ProcessingBar

    shell()
    keep_house()
    with progress_bar() as bar:
        processing.process(ProcessingBar(bar).refresh)
    say(f"Proposals waiting for review: {count_pending():,}. `onrecord review` opens yours.")


def embed_waiting() -> None:
    """With no worker running, a new entry would be found by its keywords alone until the next import."""
    from ..flows.processing import drain
    from ..flows.steps import directly
    from ..memory import jobs
    from ..schema.database import is_held
    from ..schema.errors import Unavailable

    if not is_held(jobs.WORKER):
        with suppress(Unavailable):  # the job keeps the cause, and `status` shows it
            drain("index", directly)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        yield bar
