"""Where a reader stands towards one entry: why they can see it, and what they may do with it."""

from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import func, select

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.readers import Readers, describe_audiences
from ...access.rights import is_lead
from ...schema.principals import ANYONE, EVERYONE
from ...schema.tables.access import Account, Audience, Group, Member, Space
from ..review.reviewers import may_review
from ..search.filters import choices
from .read import EntryView, access_entry, entry_view
from .related import Related, related_to_entry


class Reason(BaseModel):
    group: str
    because: str


class Standing(BaseModel):
    entry: EntryView
    readers: Readers
    reasons: list[Reason]  # one for each group that a reader must be in
    can_edit: bool
    can_mark: bool
    spaces: list[str]  # where it could be promoted to
    related: list[Related]  # the nearest standing entries, for those who can say that it replaces one


def standing(caller: Caller, id: str | UUID) -> Standing:
    with viewing(caller, "entry.read") as viewer:
        person_id, entry = caller.require_person("see who reads an entry"), access_entry(viewer, id)
        described = describe_audiences(viewer.db, [entry.audience])[entry.audience_id]
        changeable = entry.status == "active" and entry.audience.space.state == "open"
        view, can_edit = entry_view(viewer, entry), changeable and bool(may_review(viewer, [entry.audience_id]))
        return Standing(
            entry=view,
            readers=described.readers,
            reasons=_reasons(viewer, entry.audience),
            can_edit=can_edit,
            can_mark=changeable and is_lead(viewer.db, person_id, entry.audience.space),
            spaces=_wider(viewer, entry.audience.space, described.narrowed),
            related=related_to_entry(viewer, entry) if can_edit and view.status == "active" else [],
        )


def _wider(viewer: Viewer, home: Space, narrowed: bool) -> list[str]:
    if "promotion" in home.switched_off or (home.kind == "company" and not narrowed):
        return []
    return [path for path in choices(viewer).spaces if narrowed or path != home.path]


def _reasons(viewer: Viewer, audience: Audience) -> list[Reason]:
    held = {principal: _in_words(principal) for principal in viewer.principals()}
    for account in viewer.db.scalars(select(Account).filter_by(person_id=viewer.caller.person_id, active=True)):
        words = f"your {account.key.partition(':')[0].capitalize()} account ({account.name}) is in it"
        held = dict.fromkeys([account.key, *account.principals], words) | held
    through = select(Group.id, Group.label, func.min(Member.principal)).join(Member).group_by(Group.id)
    rows = viewer.db.execute(through.where(Group.id.in_(audience.group_ids), Member.principal.in_(held))).all()
    rows = sorted(rows, key=lambda row: row.id != audience.space.readers_id)
    return [Reason(group=label or "its source", because=held[principal]) for _, label, principal in rows]


def _in_words(principal: str) -> str:
    kind, _, name = principal.partition(":")
    return {
        EVERYONE: "you are on the staff",
        ANYONE: "it is open to all who read the space",
        "role": f"you have the role {name}",
        "team": f"you are in the team {name}",
        "below-team": f"your team is under {name}",
        "email": "it names your email address",
    }.get(kind, "it names you")
