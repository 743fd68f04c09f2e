"""`ask`, `search` and `eval`."""

from datetime import timedelta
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
    compose: Annotated[bool, typer.Option("--compose", help="Also have the configured LLM write an answer.")] = False,
    json: AsJson = False,
) -> None:
    """Answer a question from approved entries, with citations."""
    scope = _scope(to, space, as_of, place, purpose, destination) | _filters(kind, source, person, since, until)
    reply = _reply("ask", as_, {"question": text, "compose": compose} | scope)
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
    if written := reply["written"]:
        say(f"Written by {written['model']} from what follows, and not on record:", dim=True)
        say(written["text"] + "\n")
    say(reply["answer"], bold=reply["basis"] == "approved")
    for citation in reply["citations"]:
        mark, day = f"\n[{citation['number']}]", citation["at"][:10]
        if citation["quote"] is None:
            say(f"{mark} Entry {citation['entry_id']} of {day}, which has no quote to show")
            continue
        say(f"{mark} {_about(citation['title'], [citation['speaker']], day)}")
        say(indented(f"“{citation['quote']}”"))
        say(indented(citation["url"] or citation["external_id"]), dim=True)
    if reply["leads"]:
        say("\nLeads (not reviewed):\n", fg="yellow")
    for number, lead in enumerate(reply["leads"], 1):
        offset = "" if lead["start_ms"] is None else f"at {timedelta(seconds=lead['start_ms'] // 1000)}"
        say(f"Lead {number}: {_about(lead['title'], [lead['speaker'], offset], lead['at'])}")
        if lead["replying_to"]:
            say(indented(f"In reply to: {lead['replying_to']}"), dim=True)
        _show_text(lead, lead["highlight"])
    if reply["related"]:
        say("\nRelated entries (not an answer):\n", fg="yellow")
    for hit in reply["related"]:
        _show_hit(hit)
    _show_notices(reply)


def _show_hit(hit: dict[str, Any]) -> None:
    label = f"Approved {hit['kind']}" if hit["type"] == "entry" else "Passage"
    about = _about(hit["title"], hit["speakers"], hit["at"])
    say(f"{label}: {about}".removesuffix(": "), fg="green" if hit["type"] == "entry" else None)
    _show_text(hit, hit["text"])


def _about(title: str, others: list[str], at: str | None) -> str:
    day = (at or "")[:10]
    return ", ".join(filter(None, [title, *others, "" if day in title else day]))


def _show_text(hit: dict[str, Any], text: str) -> None:
    if ticket := hit["ticket"]:
        assigned = f", assigned to {ticket['assignee']}" if ticket["assignee"] else ""
        say(indented(f"{ticket['key']} is {ticket['state']}{assigned}"), dim=True)
    say(indented(text))
    say(indented("  ".join(filter(None, [hit["url"] or hit["external_id"], f"id {hit['id']}"]))) + "\n", dim=True)


def _show_notices(reply: dict[str, Any]) -> None:
    for notice in reply["notices"]:
        say(notice, fg="yellow", err=True)


@app.command("eval")
def evaluate(
    file: Annotated[
        Path, typer.Argument(help="YAML or JSON: a list of {question, expect: [sources], words: [words]}.")
    ],
    as_: As = None,
    limit: int = 10,
    json: AsJson = False,
) -> None:
    """Score your own questions against the sources and the words that you expect."""
    from ..memory.search.evaluation import evaluate, read_cases

    scores = evaluate(person(as_), read_cases(file), limit)
    if json:
        return show_json(scores)
    for miss in scores.misses:
        say(f"{miss.number}. {miss.question}  {miss.why}", fg="yellow")
    for name, value in scores.model_dump(exclude={"misses", "unchecked"}, exclude_none=True).items():
        say(f"{name.replace('_', ' ').capitalize()}: {value:g}")
    if scores.unchecked:
        say(f"Cases without `words`: {scores.unchecked}. In those, any text from the expected source counted as right.")
