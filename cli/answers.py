"""`ask`, `search` and `eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .terminal import As, AsJson, commands, indented, person, say, show_json

app = commands()

To = Annotated[list[str] | None, typer.Option("--to", metavar="PERSON", help="Use only what they may read too.")]
Space = Annotated[str | None, typer.Option(metavar="PATH", help="Only this space.")]
Place = Annotated[str | None, typer.Option(metavar="PATH", help="The space being worked in. It sets the client wall.")]
Purpose = Annotated[str | None, typer.Option(help="outside_reply, for text that will leave the company.")]
Destination = Annotated[str | None, typer.Option(help="A channel or space. Use only what all its readers may read.")]
AsOf = Annotated[str | None, typer.Option(metavar="DATE", help="What was on record then.")]
Kind = Annotated[str | None, typer.Option(help="Only entries of this kind, such as decision, and no passages.")]
Source = Annotated[str | None, typer.Option(metavar="KEY", help="Only what came from this source.")]
Person = Annotated[str | None, typer.Option(metavar="NAME", help="Part of the name of whoever said or wrote it.")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="Only what was said on or after this day.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="Only what was said on or before this day.")]


@app.command()
def ask(
    text: str,
    as_: As = None,
    to: To = None,
    space: Space = None,
    kind: Kind = None,
    source: Source = None,
    person: Person = None,
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
    place: Place = None,
    purpose: Purpose = None,
    destination: Destination = None,
    json: AsJson = False,
) -> None:
    """Answer a question from approved entries, with citations."""
    scope = _scope(to, space, as_of, place, purpose, destination) | _filters(kind, source, person, since, until)
    reply = _reply("ask", as_, {"question": text} | scope)
    show_json(reply) if json else show_answer(reply)


@app.command()
def search(
    text: str,
    as_: As = None,
    limit: int = 10,
    to: To = None,
    space: Space = None,
    kind: Kind = None,
    source: Source = None,
    person: Person = None,
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
    place: Place = None,
    purpose: Purpose = None,
    destination: Destination = None,
    json: AsJson = False,
) -> None:
    """Find entries and passages."""
    scope = _scope(to, space, as_of, place, purpose, destination) | _filters(kind, source, person, since, until)
    reply = _reply("search", as_, {"query": text, "limit": limit} | scope)
    if json:
        return show_json(reply)
    for hit in reply["hits"]:
        _show_hit(hit)
    if not reply["hits"]:
        say("Nothing found.")
    _show_notices(reply)


def _scope(to: To, space: Space, as_of: AsOf, place: Place, purpose: Purpose, destination: Destination) -> dict:
    return dict(recipients=to, space=space, as_of=as_of, place=place, purpose=purpose, destination=destination)


def _filters(kind: Kind, source: Source, person: Person, since: Since, until: Until) -> dict:
    return dict(kind=kind, source=source, person=person, since=since, until=until)


def _reply(command: str, name: str | None, body: dict[str, Any]) -> dict[str, Any]:
    from .served import through_server

    if (reply := through_server(command, name, body)) is not None:
        return reply
    from ..memory.search.ask import ask
    from ..memory.search.search import search
    from ..schema.requests import AskRequest, SearchRequest

    if command == "ask":
        return ask(person(name), AskRequest(**body)).model_dump(mode="json")
    return search(person(name), SearchRequest(**body)).model_dump(mode="json")


def show_answer(reply: dict[str, Any]) -> None:
    say(reply["answer"], bold=reply["basis"] == "approved")
    for citation in reply["citations"]:
        if citation["quote"] is None:
            say(f"\n[{citation['number']}] Entry {citation['entry_id']}, which has no quote to show")
            continue
        say(f"\n[{citation['number']}] " + ", ".join(filter(None, [citation["speaker"], citation["title"]])))
        say(indented(f"“{citation['quote']}”"))
        say(indented(citation["url"] or citation["external_id"]), dim=True)
    if reply["leads"]:
        say("\nLeads (not reviewed):\n", fg="yellow")
    for lead in reply["leads"]:
        _show_hit(lead)
    _show_notices(reply)


def _show_hit(hit: dict[str, Any]) -> None:
    label = f"Approved {hit['kind']}" if hit["type"] == "entry" else "Passage"
    day = (hit["at"] or "")[:10]
    about = [hit["title"], *hit["speakers"], "" if day in hit["title"] else day]
    say(f"{label}: {', '.join(filter(None, about))}".removesuffix(": "), fg="green" if hit["type"] == "entry" else None)
    if ticket := hit["ticket"]:
        assigned = f", assigned to {ticket['assignee']}" if ticket["assignee"] else ""
        say(indented(f"{ticket['key']} is {ticket['state']}{assigned}"), dim=True)
    say(indented(hit["text"]))
    say(indented("  ".join(filter(None, [hit["url"] or hit["external_id"], f"id {hit['id']}"]))) + "\n", dim=True)


def _show_notices(reply: dict[str, Any]) -> None:
    for notice in reply["notices"]:
        say(notice, fg="yellow", err=True)


@app.command("eval")
def evaluate(
    file: Annotated[Path, typer.Argument(help="YAML or JSON: a list of {question, expect: [external ids or URLs]}.")],
    as_: As = None,
    limit: int = 10,
    json: AsJson = False,
) -> None:
    """Score your own questions against the sources that you expect."""
    from ..memory.search.evaluation import evaluate, read_cases

    scores = evaluate(person(as_), read_cases(file), limit)
    if json:
        return show_json(scores)
    for miss in scores.misses:
        say(f"{miss.number}. {miss.question}  {miss.why}", fg="yellow")
    for name, value in scores.model_dump(exclude={"misses"}, exclude_none=True).items():
        say(f"{name.replace('_', ' ').capitalize()}: {value:g}")
