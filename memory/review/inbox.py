"""Everything that waits for one person."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, model_validator
from sqlalchemy import Select, func, select

from ...access import break_glass
from ...access.audit_trail import POLLING
from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.sharing import ShareView, shares_for
from ...access.write_grants import GrantView, grants_for
from ...schema.requests import QueueFilter
from ...schema.tables.knowledge import Proposal
from ..captures.quarantine import Doubt, count_doubts, doubts
from ..context.saving import SESSION_SUMMARY
from ..entries.read import EntrySummary
from ..entries.write import withdrawn_for
from .gaps import GapView, gaps_for
from .queue import waiting
from .states import CONFIRM, SOURCE_CHANGED

LISTED = 20
_IN_DOUBT = Proposal.flags.overlap([SOURCE_CHANGED, CONFIRM])
_IS_SUMMARY = Proposal.flags.contains([SESSION_SUMMARY])


class Item(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    op: str
    statement: str
    status: str
    flags: list[str]
    proposed_by: str
    reason: str | None
    entry_id: UUID | None
    created_at: datetime

    @model_validator(mode="after")
    def _without_another_entry(self) -> Self:
        if self.status == "merged":  # whoever asked may be unable to read what it was merged into
            self.entry_id = None
        return self


class Counts(BaseModel):
    reviews: int
    suspended: int  # among the reviews, as are the summaries
    summaries: int
    quarantine: int
    withdrawn: int
    gaps: int
    offers: int
    openings: int

    @property
    def besides_plain_reviews(self) -> int:
        return sum(self.model_dump(exclude={"reviews"}).values())


class Inbox(BaseModel):
    counts: Counts
    suspended: list[Item]  # entries whose source changed, or that are due to be confirmed
    summaries: list[Item]
    quarantine: list[Doubt]
    withdrawn: list[EntrySummary]
    gaps: list[GapView]
    shares: list[ShareView]
    grants: list[GrantView]
    openings: list[break_glass.Opening]
    requests: list[Item]  # the person's own, and their agents'


def inbox(caller: Caller) -> Inbox:
    with viewing(caller, "inbox") as viewer:
        return _inbox(viewer, listed=True)


def count_inbox(caller: Caller) -> Counts:
    with viewing(caller, POLLING) as viewer:
        return _inbox(viewer, listed=False).counts


def _inbox(viewer: Viewer, *, listed: bool) -> Inbox:
    db, me = viewer.db, viewer.caller.require_person("open an inbox")
    reviews = waiting(viewer, QueueFilter())
    tally = reviews.with_only_columns(func.count(), func.count().filter(_IN_DOUBT), func.count().filter(_IS_SUMMARY))
    total, suspended, summaries = db.execute(tally).one()
    withdrawn, gaps, openings = withdrawn_for(viewer), gaps_for(viewer), break_glass.notices(viewer)
    shares = [share for share in shares_for(viewer) if share.mine_to_accept]
    grants = [grant for grant in grants_for(viewer) if grant.person == me and not grant.consented]
    counts = Counts(
        reviews=total,
        suspended=suspended,
        summaries=summaries,
        quarantine=count_doubts(viewer),
        withdrawn=len(withdrawn),
        gaps=sum(bool(gap.answer_id) == gap.mine for gap in gaps),
        offers=len(shares) + len(grants),
        openings=sum(opening.is_open for opening in openings),
    )

    def items(query: Select[Any], any_there: object = True) -> list[Item]:
        newest = query.with_only_columns(Proposal).order_by(Proposal.created_at.desc()).limit(LISTED)
        return [Item.model_validate(row) for row in db.scalars(newest)] if listed and any_there else []

    by_me = (Proposal.proposed_by == me) | Proposal.proposed_by.startswith(f"{me}/", autoescape=True)
    asked = by_me | Proposal.seconded_by.contains([me]), Proposal.statement != "", ~_IS_SUMMARY
    return Inbox(
        counts=counts,
        suspended=items(reviews.where(_IN_DOUBT), suspended),
        summaries=items(reviews.where(_IS_SUMMARY), summaries),
        quarantine=doubts(viewer) if listed and counts.quarantine else [],
        withdrawn=withdrawn,
        gaps=gaps,
        shares=shares,
        grants=grants,
        openings=openings,
        requests=items(select(Proposal).where(*asked, Proposal.decided_by.is_distinct_from(me))),
    )
