"""`sync`, `status` and `trace`."""

from functools import partial
from typing import Annotated

import typer

from .importing import Since, process, progress_bar
from .terminal import As, AsJson, commands, person, say, shell, show_json, table, warn

app = commands()


@app.command()
def sync(
    key: Annotated[str | None, typer.Argument(help="Default: every live source.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Also find old edits and deletions.")] = False,
    since: Since = None,
) -> None:
    """Fetch changes and memberships."""
    from ..connectors.live import PROVIDERS
    from ..memory.sources.live import SourceEdit, edit_source
    from ..memory.sources.status import status

    keys = [key] if key else [each.key for each in status(shell()).sources if each.kind in PROVIDERS]
    for each in keys if since else ():
        edit_source(shell(), each, SourceEdit(since=since))
    succeeded = [_sync(each, full) for each in keys]
    for each in status(shell()).sources:
        if each.key in keys and each.next_step and (each.health != "error" or each.missing):
            say(f"{each.key}: {each.detail} Next: {each.next_step}", fg="yellow")
    process() if keys else say("There is no live source. `onrecord source add` adds one.")
    if not all(succeeded):
        raise typer.Exit(1)


def _sync(key: str, full: bool) -> bool:
    from ..flows import syncing
    from ..flows.steps import run
    from ..memory.captures.intake import Tally
    from ..schema.errors import OnRecordError

    try:
        with progress_bar() as bar:
            task = bar.add_task(key, total=None)

            def show(sofar: Tally) -> None:
                bar.update(task, description=f"{key}: {sofar.messages:,} messages")

            tally = run("sweep" if full else "sync", partial(syncing.sync, key, full=full, on_progress=show))
    except OnRecordError as error:
        warn(f"{key}: {error}")
        return False
    for failed in tally.failed:
        warn(f"{key}: {failed.item}: {failed.cause}")
    for line in tally.lines():
        say(f"{key}: {line}")
    return not tally.failed


@app.command()
def status(json: AsJson = False) -> None:
    """Each source's health, what waits and why, and the next step."""
    from ..memory.sources import status

    now = status.status(shell())
    if json:
        return show_json(now)
    rows = [
        (each.key, each.kind, each.health, each.captures, each.synced_at and f"{each.synced_at:%Y-%m-%d %H:%M} UTC")
        for each in now.sources
    ]
    table(("Source", "Kind", "Health", "Captures", "Synced"), rows, "No sources. Next: onrecord import, or source add")
    for each in now.sources:
        if each.next_step:
            say(f"\n{each.key}: {each.detail}\n  Next: {each.next_step}", fg="yellow")
    say()
    table(("Waiting", "Count", "Why"), [(each.kind, each.count, each.why) for each in now.queues], "No work waits.")
    if now.distilling:
        say(f"Captures waiting for the language model: {now.distilling.captures:,}, {now.distilling.time_left()}.")
    if now.unlinked_accounts:
        say(f"Accounts linked to nobody: {now.unlinked_accounts:,}. See `onrecord account list --unlinked`.")


@app.command()
def trace(url: str, as_: As = None, json: AsJson = False) -> None:
    """How far a message or issue got, and why it stopped. It shows no content."""
    from ..connectors.links import reference_or_none
    from ..memory.sources import trace

    traced = trace.trace(person(as_) if as_ else shell(), url, reference_or_none(url))
    if json:
        return show_json(traced)
    for stage in traced.stages:
        say(f"{'' if stage.reached else 'not '}{stage.name}: {stage.detail}", fg=None if stage.reached else "yellow")
