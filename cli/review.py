"""`review`: the queue at a terminal."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from .importing import embed_waiting
from .review_capture import review_one_capture
from .terminal import (
    As,
    AsJson,
    InSpace,
    Yes,
    clean,
    commands,
    confirm,
    indented,
    person,
    say,
    show_id,
    show_json,
    table,
    warn,
)

if TYPE_CHECKING:
    from ..access.caller import Caller
    from ..memory.review.views import ProposalDetail
    from ..schema.requests import Approval

app = commands()
handover = commands("Hand review to others.")
app.add_typer(handover, name="reviewers")

AROUND_QUOTE = 300

FLAGS = {
    "instruction": "The source reads like an instruction to an AI agent.",
    "source-changed": "The quoted message was edited. Approve to keep the entry, reject to archive it.",
    "confirm": "This entry is due for confirmation. Approve to keep it, reject to archive it.",
    "session-summary": "Your agent wrote this summary. Approve to keep it in your working memory.",
    "older-than-entry": "This was said before the entry that it contradicts.",
    "unsupported": "Its source may not bear this out.",
}


@app.command()
def review(
    as_: As = None,
    json: AsJson = False,
    limit: Annotated[int, typer.Option(help="How many to take, best first.")] = 20,
    all_: Annotated[bool, typer.Option("--all", help="Also what was handed to others.")] = False,
    parked: Annotated[bool, typer.Option("--parked", help="What aged or was over a budget.")] = False,
    space: Annotated[str | None, typer.Option(metavar="PATH", help="Only this space.")] = None,
    source: Annotated[str | None, typer.Option(metavar="KEY", help="Only this source.")] = None,
    imported: Annotated[str | None, typer.Option(metavar="NAME", help="Only this imported file or folder.")] = None,
    capture: Annotated[str | None, typer.Option(metavar="ID", help="One meeting or document, on one screen.")] = None,
    container: Annotated[str | None, typer.Option(help="A channel, project or repository.")] = None,
    kind: Annotated[str | None, typer.Option(help="Such as decision, policy or fact.")] = None,
    issues: Annotated[Literal["open", "finished"] | None, typer.Option(help="Only from such issues.")] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Only count, by source, import and kind.")] = False,
    approve_all: Annotated[bool, typer.Option("--approve-all", help="Approve all that fit the filters.")] = False,
    reject_all: Annotated[str | None, typer.Option(metavar="REASON", help="Reject all that fit the filters.")] = None,
    yes: Yes = False,
) -> None:
    """Approve, edit or reject proposals."""
    from ..memory.review.queue import list_proposals
    from ..schema.requests import QueueRequest

    caller = person(as_)
    filters: dict[str, Any] = {"mine": not all_, "parked": parked, "space": space, "source": source}
    filters |= {"container": container, "kind": kind, "issues": issues, "imported": imported}
    if capture:
        if summary or approve_all or reject_all is not None:
            raise typer.BadParameter("--capture goes with neither --summary, --approve-all nor --reject-all")
        return review_one_capture(caller, capture, json)
    if summary:
        return _summary(caller, filters, json)
    if approve_all or reject_all is not None:
        if approve_all and reject_all is not None:
            raise typer.BadParameter("give --approve-all or --reject-all, not both")
        return _bulk(caller, filters | {"action": "approve" if approve_all else "reject", "reason": reject_all}, yes)
    queue = list_proposals(caller, QueueRequest(**filters, limit=limit))
    if json:
        return show_json(queue)
    decided = 0
    for number, proposal in enumerate(queue.proposals, 1):
        outcome = _decide(caller, str(proposal.id), f"{number} of {len(queue.proposals)}")
        if outcome is None:
            break
        decided += outcome
    say(
        f"\nDecided {decided}; {queue.total - decided:,} still wait."
        if queue.total
        else "Nothing waits for your review."
    )
    _mention_others(caller)
    if decided:
        embed_waiting()


def _decide(caller: "Caller", id: str, place: str) -> bool | None:
    """Whether it was decided, or None to stop."""
    from pydantic import ValidationError

    from ..memory.review.decide import approve, reject
    from ..memory.review.views import get_proposal
    from ..memory.spaces.promotion import Promotion, approve_and_share
    from ..schema.errors import BadInput, Conflict, Forbidden, NotFound
    from ..schema.requests import Approval, Rejection

    try:
        proposal = get_proposal(caller, id)
        show_proposal(proposal, place)
        widen = "[w]iden  " if proposal.narrower_than_space and proposal.op not in ("archive", "promote") else ""
        if proposal.related:
            say("[x] this replaces it  [m] same fact  [b]oth hold. A number chooses another entry, as in x2.")
        elif proposal.replaces:
            say("[b]oth hold")
        while True:
            typed = typer.prompt(f"[a]pprove  [e]dit and approve  {widen}[r]eject  [s]kip  [q]uit").strip().lower()
            key = typed[:1]
            try:
                if key in ("s", "q"):
                    return False if key == "s" else None
                if key == "r":
                    reject(caller, id, Rejection(reason=typer.prompt("Reason")))
                    say("Rejected.", fg="green")
                    return True
                if key == "w" and widen:
                    say(f"Word it for all readers of {proposal.space}. Its evidence stays closed to them.")
                    done = approve_and_share(caller, id, Promotion(statement=_edited(proposal.statement)))
                elif key in ("a", "e"):
                    done = approve(caller, id, Approval(statement=_edited(proposal.statement) if key == "e" else None))
                elif key in ("x", "m", "b"):
                    done = approve(caller, id, _verdict(proposal, typed))
                else:
                    continue
                say(f"{'Merged' if key == 'm' else 'Approved'}. Entry {done.entry_id}", fg="green")
                if notice := getattr(done, "notice", None):
                    say(f"{notice} To cite another: onrecord entry edit {done.entry_id} --quote …", fg="yellow")
                return True
            except (BadInput, Forbidden, ValidationError) as error:
                warn(error.errors()[0]["msg"] if isinstance(error, ValidationError) else error)
    except (Conflict, NotFound) as error:
        warn(error if isinstance(error, Conflict) else "This proposal was decided or withdrawn meanwhile.")
        return False
    except typer.Abort:
        return None


def _verdict(proposal: "ProposalDetail", typed: str) -> "Approval":
    """Read a key such as `x` or `m2`. With no number it means the guessed entry, or else the nearest."""
    from ..schema.errors import BadInput
    from ..schema.requests import Approval

    if typed[0] == "b":
        return Approval(both_hold=True)
    ids = {str(number): str(each.id) for number, each in enumerate(proposal.related, 1)}
    ids[""] = str(proposal.target.id) if proposal.target and proposal.op == "supersede" else ids.get("1", "")
    if not (id := ids.get(typed[1:].strip())):
        raise BadInput("No such entry is listed.")
    return Approval(supersedes=id) if typed[0] == "x" else Approval(same_as=id)


def _edited(statement: str) -> str:
    import readline

    readline.set_startup_hook(lambda: readline.insert_text(clean(" ".join(statement.split()))))
    try:
        return input("Statement: ")
    except EOFError:
        raise typer.Abort from None
    finally:
        readline.set_startup_hook()


def show_proposal(proposal: "ProposalDetail", place: str) -> None:
    say(f"\n{place}  {proposal.op} {proposal.kind}", dim=True)
    say(indented(proposal.statement, 2), bold=True)
    for flag in proposal.flags:
        doubt = f" {proposal.doubt}" if flag == "unsupported" and proposal.doubt else ""
        say(f"  ! {FLAGS.get(flag, flag)}{doubt}", fg="yellow")
    if proposal.target:
        say(
            f"  {'Promoted from' if proposal.op == 'promote' else 'On record now'}: {proposal.target.statement}",
            fg="yellow",
        )
    for earlier in proposal.replaces:
        say(f"  Reverses an earlier proposal: {earlier.statement}", fg="yellow")
    if proposal.reason:
        say(f"  Asked by {proposal.proposed_by}: {proposal.reason}")
    say()
    for line in proposal.context:
        text, quote = " ".join(clean(line.text).split()), " ".join(clean("".join(line.quotes[:1])).split())
        before, found, after = text.partition(quote) if quote else ("", "", text)
        before = before if len(before) <= AROUND_QUOTE else "…" + before[-AROUND_QUOTE:]
        after = after if len(after) <= AROUND_QUOTE else after[:AROUND_QUOTE] + "…"
        speaker = f"{clean(line.speaker)}: " if line.speaker else ""
        typer.echo(f"  {'>' if quote else ' '} {speaker}{before}{typer.style(found, fg='cyan', bold=True)}{after}")
    for quote in proposal.evidence[:1]:
        say(f"\n  From: {quote.title}  {quote.url or quote.external_id}", dim=True)
        say(f"  All its proposals: onrecord review --capture {quote.capture_id}", dim=True)
    if proposal.corroboration:
        say(f"  Also said in: {', '.join(dict.fromkeys(quote.title for quote in proposal.corroboration))}", dim=True)
    readers = proposal.readers
    more = f" and {readers.count - len(readers.names)} more" if readers.count > len(readers.names) else ""
    say(f"  Who will read it: {readers.description} ({', '.join(readers.names)}{more})\n")
    if proposal.related:
        say("  Nearest on record:")
        for number, each in enumerate(proposal.related, 1):
            say(f"  {number}  {each.statement} ({each.space}, {each.at.date()})")
        say()


def _summary(caller: "Caller", filters: dict[str, Any], json: bool) -> None:
    from ..memory.review.queue import summary
    from ..schema.requests import QueueFilter

    counts = summary(caller, QueueFilter(**filters))
    if json:
        return show_json(counts)
    rows = [(row.source, row.imported, row.kind, row.pending, row.flagged, row.oldest.date()) for row in counts.rows]
    table(("Source", "Import", "Kind", "Pending", "Flagged", "Oldest"), rows, "Nothing waits for your review.")
    say(f"{counts.left_today} left of today's top; {counts.decided_today} decided today; {counts.parked:,} parked.")


def _bulk(caller: "Caller", body: dict[str, Any], yes: bool) -> None:
    from ..memory.review.decide import decide_in_bulk
    from ..schema.requests import BulkRequest

    counted = decide_in_bulk(caller, BulkRequest(**body))
    if counted.left_out:
        say(f"{counted.left_out:,} flagged or changing proposals are left for one-by-one review.")
    if not counted.count:
        return say("No proposal fits.")
    confirm(f"{body['action'].capitalize()} {counted.count:,} proposals?", yes)
    decide_in_bulk(caller, BulkRequest(**body, confirm=counted.confirm))
    say(f"{'Approved' if body['action'] == 'approve' else 'Rejected'} {counted.count:,}.")
    embed_waiting()


def _mention_others(caller: "Caller") -> None:
    from ..memory.captures.quarantine import list_quarantine
    from ..memory.entries.write import withdrawn_entries

    if doubts := list_quarantine(caller):
        say(f"In quarantine for you to release or discard: {len(doubts)}. See `onrecord quarantine list`.", fg="yellow")
    if withdrawn := withdrawn_entries(caller):
        say(f"Entries that lost their evidence: {len(withdrawn)}. See `onrecord entry withdrawn`.", fg="yellow")


@handover.command("add")
def delegate(
    to: Annotated[str, typer.Argument(help="A person, or team:NAME.")],
    space: InSpace = None,
    container: Annotated[str | None, typer.Option(help="Only this channel, project or repository.")] = None,
    as_: As = None,
) -> None:
    """Hand the review of a space that you write, or of part of it, to a person or a team."""
    from ..memory.review import delegation

    id = delegation.delegate(person(as_), delegation.NewDelegation(space=space, to=to, container=container))
    show_id(id, f"Handed to {to}. `onrecord reviewers remove` with this id takes it back.")


@handover.command("list")
def list_delegations(as_: As = None) -> None:
    """Who was handed review in the spaces that you write."""
    from ..memory.review.delegation import delegations

    rows = [(row.id, row.space, row.container or "all", row.to, row.by) for row in delegations(person(as_))]
    table(("Id", "Space", "Part", "Reviewer", "By"), rows, "No review has been handed over.")


@handover.command("remove")
def undelegate(id: str, as_: As = None) -> None:
    """Take review back."""
    from ..memory.review import delegation

    delegation.undelegate(person(as_), id)
    say("Taken back.")


@handover.command("stand-in")
def stand_in(
    name: Annotated[str | None, typer.Argument(metavar="[PERSON]", help="Leave out to end it.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"])] = None,
    as_: As = None,
) -> None:
    """Name someone to review in your place, as far as they may read."""
    from ..memory.review.delegation import NewStandIn, name_stand_in

    name_stand_in(person(as_), NewStandIn(person=name, until=until and until.date()))
    say(f"{name} now reviews in your place." if name else "Nobody reviews in your place now.")
