"""`review --capture`: one meeting or document on one screen."""

from typing import TYPE_CHECKING

import typer

from .importing import embed_waiting
from .terminal import say, show_json, warn

if TYPE_CHECKING:
    from ..access.caller import Caller


def review_one_capture(caller: "Caller", id: str, json: bool) -> None:
    """List a capture's proposals in order, and approve those whose numbers are given."""
    from ..memory.review.by_capture import decide_ticked, review_capture
    from ..schema.requests import Ticked

    review = review_capture(caller, id)
    if json:
        return show_json(review)
    say(review.title or "Untitled", bold=True)
    tickable = {}
    for number, proposal in enumerate(review.proposals, 1):
        say(f"{number:>3}  {proposal.statement}{'  (parked)' if proposal.parked else ''}")
        for quote in proposal.evidence:
            if quote.quote != proposal.statement:
                say(f"     “{' '.join(quote.quote.split())}”", dim=True)
        if proposal.tickable:
            tickable[str(number)] = proposal.id
        elif review.reviewable:
            why = proposal.doubt or ", ".join(proposal.flags) or "it may replace something"
            say(f"     ! Decide it by itself, in `onrecord review`: {why}", fg="yellow")
    if not tickable:
        return say("Nothing here waits for you to tick it.")
    say(f"Who will read them: {review.proposals[0].readers.description}")
    while True:
        numbers = typer.prompt("Numbers to approve, or all", default="none").lower().replace(",", " ").split()
        if numbers in ([], ["none"]):
            return say("Nothing was decided.")
        numbers = list(tickable) if numbers == ["all"] else numbers
        if set(numbers) <= tickable.keys():
            break
        warn(f"Choose among {' '.join(tickable)}.")
    say(f"Approved {decide_ticked(caller, id, Ticked(proposals=[tickable[each] for each in numbers])).count}.")
    embed_waiting()
