"""The `onrecord` command. Each command imports what it needs when it runs, so `--help` stays quick."""

import sys
from typing import Annotated

import typer

from ..schema.collector import start_and_exit_quickly
from . import (
    access,
    agents,
    answers,
    backups,
    demo,
    doctor,
    entries,
    importing,
    llms,
    operating,
    review,
    screen,
    serving,
    sources,
    spaces,
    vaults,
    web,
)
from .terminal import commands, say, warn

app = commands("A company's memory: reviewed, cited, and served only to those who could read its source.")
EVERYDAY = demo, importing, review, answers, serving, web, entries
for module in *EVERYDAY, sources, llms, operating, access, spaces, agents, screen, vaults, doctor, backups:
    app.add_typer(module.app)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"onrecord {version('onrecord')}")
        raise typer.Exit


@app.callback()
def options(version: Annotated[bool, typer.Option("--version", callback=_version, is_eager=True)] = False) -> None:
    pass


def main() -> None:
    start_and_exit_quickly()
    try:
        app(prog_name="onrecord")
    except Exception as error:
        if (line := one_line(error)) is None:
            raise
        warn(f"Error: {line}")
        sys.exit(1)


def one_line(error: Exception) -> str | None:
    """For the errors that are not bugs."""
    from pydantic import ValidationError

    from ..schema.errors import OnRecordError
    from ..schema.validation import explain

    if isinstance(error, OnRecordError):
        return str(error)
    if isinstance(error, ValidationError):
        return explain(error.errors())
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    from sqlalchemy.exc import OperationalError

    from ..schema.database import cause

    return f"Postgres failed: {cause(error)}" if isinstance(error, OperationalError) else None
