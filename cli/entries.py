"""`entry` and `distill`."""

from datetime import datetime
from typing import Annotated, Any

import typer

from .importing import embed_waiting, process
from .terminal import As, AsJson, InSpace, Yes, commands, confirm, indented, person, say, show_id, show_json, table

app = commands()
entry = commands("Read, write and change entries.")
app.add_typer(entry, name="entry")

ConfirmOn = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Ask its reviewer again on this day.")]


@app.command()
def distill(
    id: Annotated[str, typer.Argument(help="A capture's id, or a passage's.")],
    question: Annotated[str | None, typer.Option(help="Draft the passage's sentence that answers this.")] = None,
    as_: As = None,
) -> None:
    """Distil a capture again, or draft a proposal from one passage."""
    from ..memory.review.on_request import LeadRequest, distil_again, put_on_record
    from ..schema.errors import NotFound

    try:
        say(put_on_record(person(as_), id, LeadRequest(question=question)).outcome.capitalize() + ".")
    except NotFound:
        distil_again(person(as_), id)
        process()


@entry.command()
def show(id: str, as_: As = None, json: AsJson = False) -> None:
    """An entry with its evidence and history."""
    from ..memory.entries.read import get_entry

    view = get_entry(person(as_), id)
    if json:
        return show_json(view)
    say(view.statement, bold=True)
    say(f"{view.status} {view.kind} in {view.space}, {view.origin} by {view.author_id}\n", dim=True)
    for quote in view.evidence:
        say(f"{'Also said' if quote.corroborates else 'Rests on'}: {quote.title}  {quote.url or quote.external_id}")
        say(indented(f"“{quote.quote}”"))
    for label, others in ("Supersedes", view.supersedes), ("Superseded by", view.superseded_by):
        for other in others:
            say(f"{label}: {other.statement} ({other.id})")
    rows = [(each.version, f"{each.at:%Y-%m-%d %H:%M}", each.by, each.change, each.statement) for each in view.history]
    table(("Version", "When", "By", "Change", "Statement"), rows, "")


@entry.command()
def write(
    statement: str,
    space: InSpace = None,
    kind: Annotated[str, typer.Option(help="Such as decision, policy or process.")] = "fact",
    confirm_on: ConfirmOn = None,
    supersedes: Annotated[str | None, typer.Option(metavar="ID", help="The entry that it replaces.")] = None,
    as_: As = None,
) -> None:
    """Put a statement on record as your own, in a space that you write."""
    from ..memory.entries.write import write_entry
    from ..schema.requests import NewEntry

    fields = {"statement": statement, "space": space, "kind": kind, "supersedes": supersedes}
    written = write_entry(person(as_), NewEntry.model_validate(fields | _dated(confirm_on)))
    show_id(written.entry_id, "On record.")
    if written.related:
        say("Nearest on record:", err=True)
        for each in written.related:
            say(f"  {each.id}  {each.statement}", err=True)
        say(f"If it replaces one: onrecord entry supersede {written.entry_id} ID", err=True)
    embed_waiting()


@entry.command()
def supersede(new: str, old: str, as_: As = None) -> None:
    """Say that the entry NEW replaces the entry OLD."""
    from ..memory.entries.write import supersede_entry
    from ..schema.requests import Replacement

    supersede_entry(person(as_), new, Replacement(supersedes=old))
    say("Superseded.")


@entry.command()
def edit(
    id: str,
    statement: Annotated[str | None, typer.Argument()] = None,
    quote: Annotated[str | None, typer.Option(help="Other words from its source, verbatim, that support it.")] = None,
    confirm_on: ConfirmOn = None,
    as_: As = None,
) -> None:
    """Reword an entry. Its history keeps the old wording."""
    from ..memory.entries.quotes import OWN_STATEMENT
    from ..memory.entries.write import edit_entry
    from ..schema.requests import Edit

    is_own = edit_entry(person(as_), id, Edit(statement=statement, quote=quote, **_dated(confirm_on)))
    say(f"Changed. {OWN_STATEMENT} To cite another, give --quote." if is_own else "Changed.")
    embed_waiting()


@entry.command()
def mark(
    id: str,
    must_apply: Annotated[bool | None, typer.Option(help="Always in a context pack.")] = None,
    external_ok: Annotated[bool | None, typer.Option(help="May be used in a reply that leaves the company.")] = None,
    canonical: Annotated[bool | None, typer.Option(help="Mirrored by `vault mirror`.")] = None,
    as_: As = None,
) -> None:
    """Mark an entry, as a lead of its space."""
    from ..memory.entries.write import mark_entry
    from ..schema.requests import Marks

    if must_apply is external_ok is canonical is None:
        raise typer.BadParameter("give a mark, such as --must-apply")
    mark_entry(person(as_), id, Marks(must_apply=must_apply, external_ok=external_ok, canonical=canonical))
    say("Changed.")


@entry.command()
def archive(id: str, as_: As = None) -> None:
    """Take an entry out of answers. Its history stays."""
    from ..memory.entries.write import archive_entry

    archive_entry(person(as_), id)
    say("Archived.")


@entry.command()
def withdrawn(as_: As = None) -> None:
    """Entries whose evidence was deleted, which you may reaffirm or dismiss."""
    from ..memory.entries.write import withdrawn_entries

    rows = [(each.id, each.statement) for each in withdrawn_entries(person(as_))]
    table(("Id", "Statement"), rows, "No entry has lost its evidence.")


@entry.command()
def reaffirm(id: str, statement: Annotated[str | None, typer.Argument()] = None, as_: As = None) -> None:
    """Put a withdrawn entry back, as your own statement."""
    from ..memory.entries import write
    from ..schema.requests import Edit

    write.reaffirm(person(as_), id, Edit(statement=statement))
    say("Back on record, as your own statement.")
    embed_waiting()


@entry.command()
def dismiss(id: str, as_: As = None, yes: Yes = False) -> None:
    """Erase a withdrawn entry."""
    from ..memory.entries import write

    confirm("Erase this entry and its history?", yes)
    write.dismiss(person(as_), id)
    say("Erased.")


def _dated(confirm_on: datetime | None) -> dict[str, Any]:
    return {"confirm_on": confirm_on.date()} if confirm_on else {}
