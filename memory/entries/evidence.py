"""The quotes under entries and proposals, as far as the viewer may read them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import bindparam, func, select, true, union_all

from ...access.check import Viewer
from ...schema.tables.access import Audience
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Entry, Evidence, Proposal
from .servable import is_the_clients


class EvidenceView(BaseModel):
    quote: str
    external_id: str
    url: str | None
    capture_id: UUID
    title: str
    speaker: str
    at: datetime | None
    corroborates: bool
    segment_id: int = Field(exclude=True)
    position: int = Field(exclude=True)


_QUOTES = (
    select(
        Evidence.id,
        Evidence.quote,
        Evidence.segment_id,
        Segment.speaker,
        Segment.position,
        Segment.capture_id,
        Capture.external_id,
        Capture.title,
        Capture.audience_id,
        func.coalesce(Segment.url, Capture.url).label("url"),
        func.coalesce(Segment.at, Capture.occurred_at).label("at"),
    )
    .join_from(Evidence, Segment)
    .join(Capture)
)
_ids = func.any(bindparam("ids"))
_OF_PROPOSALS = _QUOTES.add_columns(Evidence.corroborates, Evidence.proposal_id.label("owner")).where(
    Evidence.proposal_id == _ids
)
# Sightings from before the approval stay with the proposal, as its reviewer may not be able to read them all.
# So do the quotes of a proposal that was merged into the entry, to which they are only further sightings.
_OF_ENTRIES = union_all(
    _QUOTES.add_columns(Evidence.corroborates, Evidence.entry_id.label("owner"))
    .join(Entry, Entry.id == Evidence.entry_id)
    # What a person made their own is not cited by the quotes of its draft. Only its reviewer sees them, if they change.
    .where(Entry.id == _ids, Evidence.corroborates | (Entry.origin != "written") | (Entry.status == "suspended")),
    _QUOTES.add_columns(true(), Proposal.entry_id)
    .join(Proposal, Proposal.id == Evidence.proposal_id)
    .where(Proposal.entry_id == _ids),
)


def evidence_of(
    viewer: Viewer, *, entries: Sequence[UUID] = (), proposals: Sequence[UUID] = ()
) -> dict[UUID, list[EvidenceView]]:
    """By the id of the entry or proposal: first what it rests on, then further sightings."""
    found: dict[UUID, list[EvidenceView]] = defaultdict(list)
    quotable = None
    if viewer.scope.is_outside_reply:  # an entry that is cleared for outside does not clear the talk behind it
        quotable = set(viewer.db.scalars(select(Audience.id).where(is_the_clients(viewer, Audience.id))))
    for query, ids in (_OF_ENTRIES, entries), (_OF_PROPOSALS, proposals):
        rows = viewer.db.connection().execute(query, {"ids": list(ids)}).mappings() if ids else ()
        for row in sorted(rows, key=lambda row: (row["corroborates"], row["id"])):
            if quotable is None or row["audience_id"] in quotable:
                found[row["owner"]].append(EvidenceView(**row))
    return found
