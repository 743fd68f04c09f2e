"""`source`: adding, editing and removing."""

import sys
from typing import Annotated, Any, Literal

import typer

from .importing import Since, process
from .terminal import (
    As,
    AsJson,
    InSpace,
    NoTopicScreen,
    Yes,
    commands,
    confirm,
    say,
    shell,
    show_access_change,
    show_json,
    table,
)

app = commands()
source = commands("Webhooks and live sources.")
app.add_typer(source, name="source")

TokenStdin = Annotated[bool, typer.Option("--token-stdin", help="Read the provider's token from standard input.")]
CredentialOf = Annotated[str | None, typer.Option(metavar="KEY", help="Share that source's token and address.")]
SecretBlock = Annotated[str | None, typer.Option(metavar="NAME", help="Take the token from a Prefect Secret block.")]
Include = Annotated[
    list[str] | None, typer.Option(help="A channel, project, repository or folder: id, name or pattern.")
]
Routes = Annotated[list[str] | None, typer.Option("--route", metavar="PATTERN=SPACE", help="client-*=Clients/{name}")]
Audience = Annotated[list[str] | None, typer.Option(metavar="GRANT", help="Who reads where readers cannot be listed.")]
Directory = Annotated[bool | None, typer.Option(help="Slack: take people and teams from this workspace.")]
OwnerOnly = Annotated[bool | None, typer.Option(help="Granola: attendees do not read a note.")]


@source.command()
def add(
    kind: Literal["webhook", "slack", "jira", "github", "granola"],
    key: str,
    space: InSpace = None,
    token_stdin: TokenStdin = False,
    credential_of: CredentialOf = None,
    secret_block: SecretBlock = None,
    base_url: str | None = None,
    include: Include = None,
    route: Routes = None,
    since: Since = None,
    audience: Audience = None,
    directory: Directory = None,
    owner_only: OwnerOnly = None,
    no_topic_screen: NoTopicScreen = False,
) -> None:
    """Add a source. For a webhook, prints its ingest token."""
    from ..memory.sources.live import NewSource, add_source
    from ..memory.sources.registry import add_webhook

    given = {"token": secret("Token") if token_stdin else None, "credential_of": credential_of}
    given |= {"secret_block": secret_block, "base_url": base_url, "include": include, "since": since}
    given |= {"audience": audience, "directory": directory, "owner_only": owner_only}
    if kind == "webhook":
        if route or any(value is not None for value in given.values()):
            raise typer.BadParameter("a webhook takes only --space and --no-topic-screen")
        return print(add_webhook(shell(), key, space, topic_screen=not no_topic_screen))
    if not (token_stdin or credential_of or secret_block):
        raise typer.BadParameter("give its token with --token-stdin, --credential-of or --secret-block")
    named = {
        "provider": kind,
        "key": key,
        "space": space,
        "routes": _routes(route),
        "topic_screen": not no_topic_screen,
    }
    add_source(shell(), NewSource.model_validate(given | named))
    say(f"Added {key}. Next: `onrecord source pilot {key}`, then `onrecord sync {key}`.")


@source.command()
def edit(
    key: str,
    space: str | None = None,
    route: Routes = None,
    no_routes: Annotated[bool, typer.Option("--no-routes", help="Drop every route.")] = False,
    token_stdin: TokenStdin = False,
    event_secret_stdin: Annotated[bool, typer.Option("--event-secret-stdin", help="What signs its events.")] = False,
    app_token_stdin: Annotated[bool, typer.Option("--app-token-stdin", help="Slack: for Socket Mode.")] = False,
    credential_of: CredentialOf = None,
    secret_block: SecretBlock = None,
    base_url: str | None = None,
    include: Include = None,
    since: Since = None,
    audience: Audience = None,
    directory: Directory = None,
    owner_only: OwnerOnly = None,
    topic_screen: bool | None = None,
    yes: Yes = False,
) -> None:
    """Change a source. Includes, routes and audiences replace the old lists."""
    from ..memory.sources.live import SourceEdit, edit_source

    secrets = {"token": token_stdin, "event_secret": event_secret_stdin, "app_token": app_token_stdin}
    if sum(secrets.values()) > 1:
        raise typer.BadParameter("give one secret at a time on standard input")
    given: dict[str, Any] = {
        name: secret(name.replace("_", " ").capitalize()) for name, read in secrets.items() if read
    }
    given |= {"credential_of": credential_of, "secret_block": secret_block, "base_url": base_url, "include": include}
    given |= {"since": since, "audience": audience, "directory": directory, "owner_only": owner_only}
    if space or route or no_routes:
        _reroute(key, {"space": space, "routes": _routes(route) if route or no_routes else None}, yes)
    edit_source(shell(), key, SourceEdit(**given, topic_screen=topic_screen))
    say(f"Changed {key}.")


def _reroute(key: str, routing: dict[str, Any], yes: bool) -> None:
    from ..memory.sources.moving import Routing, reroute

    plan = reroute(shell(), key, Routing(**routing))
    if plan.captures:
        show_access_change(plan.gain, plan.lose)
        confirm(f"Move {plan.captures:,} captures, with their entries?", yes)
    reroute(shell(), key, Routing(**routing, confirm=True))


@source.command("list")
def list_(json: AsJson = False) -> None:
    """List the sources and their health."""
    from ..memory.sources.status import status

    sources = status(shell()).sources
    rows = [(each.key, each.kind, each.space, each.health, each.captures) for each in sources]
    show_json(sources) if json else table(("Key", "Kind", "Space", "Health", "Captures"), rows, "No sources yet.")


@source.command()
def test(key: str) -> None:
    """Check the token and the includes."""
    from ..flows.errands import run_order
    from ..memory.sources.errands import check_source
    from ..schema.errors import DeadCredential

    try:
        say(f"The token works: {check_source(shell(), key, run_order)}")
    except DeadCredential as error:
        raise DeadCredential(f"{error} `onrecord source edit {key} --token-stdin` replaces it.") from None


@source.command()
def pilot(key: str, as_: As = None, json: AsJson = False) -> None:
    """Report what a small sample would store, withhold and propose, and for whom. Nothing is stored."""
    from ..access.people import default_person
    from ..flows.errands import run_order
    from ..memory.sources.errands import pilot_source

    report = pilot_source(shell(), key, run_order, reader=default_person(as_))
    if json:
        return show_json(report)
    for part in report.parts:
        say(f"{part.name} -> {part.space}, read by {', '.join(part.readers or []) or 'nobody'}", bold=True)
        screened = "".join(f"; {what} ({count})" for what, count in sorted(part.screened.items()))
        say(f"  {part.stored} stored, {part.withheld} withheld, {part.proposals} proposed{screened}")
        for statement in part.statements or ():
            say(f"  - {statement}")
    for reason, count in report.left_out.items():
        say(f"Left out: {count} {reason}")
    say("Statements are shown only where --as may read them." if report.parts else "The sample is empty.", dim=True)


@source.command()
def redistill(key: str, since: Since = None, yes: Yes = False) -> None:
    """Distil a source again, with the model that is set up now. What was approved or rejected stays."""
    from ..memory.sources.redistill import redistill_source

    if not (count := redistill_source(shell(), key, since=since, confirm=False)):
        return say(f"{key} has nothing to distil again.")
    confirm(f"Distil {count:,} captures again, and replace their undecided proposals?", yes)
    redistill_source(shell(), key, since=since, confirm=True)
    process()


@source.command()
def pause(key: str) -> None:
    """Stop content from arriving. Readers are still kept current."""
    _set_paused(key, True)


@source.command()
def resume(key: str) -> None:
    """Let content arrive again."""
    _set_paused(key, False)


def _set_paused(key: str, paused: bool) -> None:
    from ..memory.sources.live import SourceEdit, edit_source

    edit_source(shell(), key, SourceEdit(paused=paused))
    say(f"{'Paused' if paused else 'Resumed'} {key}.")


@source.command()
def rotate(key: str) -> None:
    """Print a new ingest token for a webhook. The old one stops working."""
    from ..memory.sources.registry import rotate_token

    print(rotate_token(shell(), key))


@source.command()
def remove(key: str, yes: Yes = False) -> None:
    """Erase a source, its captures and what rests on them."""
    from ..memory.sources.moving import remove_source

    plan = remove_source(shell(), key, confirm=False)
    confirm(f"Erase {plan.captures:,} captures, {plan.entries:,} entries and {plan.proposals:,} proposals?", yes)
    remove_source(shell(), key, confirm=True)
    say(f"Removed {key}.")


@source.command()
def missing(key: str, erase: Annotated[bool, typer.Option("--erase/--keep")], yes: Yes = False) -> None:
    """Decide on captures that vanished at once: erase them, or keep them if the provider's retention took them."""
    from ..memory.sources.moving import settle_held

    confirm("Erase them, and withdraw their entries?" if erase else "Show them again, though the source has not?", yes)
    say(f"{'Erased' if erase else 'Kept'} {settle_held(shell(), key, erase=erase):,} captures.")


def secret(name: str) -> str:
    return (typer.prompt(name, hide_input=True) if sys.stdin.isatty() else sys.stdin.read()).lstrip("\ufeff").strip()


def _routes(routes: list[str] | None) -> list[dict[str, str]]:
    if not all("=" in route for route in routes or ()):
        raise typer.BadParameter("a route is PATTERN=SPACE, such as 'client-*=Clients/{name}'")
    return [dict(zip(("pattern", "space"), route.split("=", 1), strict=True)) for route in routes or ()]
