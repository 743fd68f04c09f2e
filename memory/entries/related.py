"""The standing entries nearest to a statement, among those that the viewer may read. No model judges them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Row, Select, func, select, true
from sqlalchemy.orm import aliased

from ...access.caller import Caller
from ...access.check import Viewer, viewing
from ...access.rights import readable_space
from ...distill.embeddings import embed
from ...schema.requests import RelatedRequest
from ...schema.tables.access import Audience, Space
from ...schema.tables.knowledge import Entry, Proposal
from ..review.neighbours import WORDINGS, as_sql, entries_by_distance
from .history import current
from .read import EntryLink

MOST = 5
FROM_COSINE = 0.1


class Related(EntryLink):
    space: str
    at: datetime  # when it was said, or else written


def find_related(caller: Caller, request: RelatedRequest) -> list[Related]:
    """Find what a statement that is still being written may repeat or replace. Nothing of it is stored."""
    caller.require_person("write an entry")
    vector = embed([request.statement])[0]
    with viewing(caller, "entry.related") as viewer:
        found = related_to_vector(viewer, vector, readable_space(viewer, request.space))
        viewer.audited["served"] = [each.id.hex for each in found]
        return found


def related_to_vector(viewer: Viewer, vector: NDArray[np.float32], space: Space) -> list[Related]:
    near = _nearest(as_sql(vector))
    if space.client_id:
        near = near.where(func.coalesce(Space.client_id, space.client_id) == space.client_id)
    return _listed(viewer.db.execute(near))


def related_to_entry(viewer: Viewer, entry: Entry) -> list[Related]:
    wordings = select(Proposal.id).where(Proposal.entry_id == entry.id, Proposal.embedding.is_not(None))
    id = viewer.db.scalar(wordings.where(Proposal.status == "approved").order_by(Proposal.created_at.desc()).limit(1))
    return related_to_proposals(viewer, [id])[id] if id else []


def related_to_proposals(viewer: Viewer, ids: Collection[UUID]) -> dict[UUID, list[Related]]:
    """Find each proposal's, in one query. One client's entries are never offered for another's."""
    audience, space = aliased(Audience), aliased(Space)
    same_wall = func.coalesce(Space.client_id == space.client_id, True)
    not_itself = Entry.id.is_distinct_from(Proposal.entry_id)
    not_its_original = (Proposal.op != "promote") | Entry.id.is_distinct_from(Proposal.target_id)
    near = _nearest(Proposal.embedding).where(same_wall, not_itself, not_its_original)
    near = near.correlate(Proposal, space).lateral()
    query = select(Proposal.id.label("owner"), near).select_from(Proposal)
    query = query.join(audience, audience.id == Proposal.audience_id).join(space, space.id == audience.space_id)
    query = query.join(near, true()).where(Proposal.id == func.any(list(ids)), Proposal.embedding.is_not(None))
    rows = defaultdict(list)
    for row in viewer.db.execute(query):
        rows[row.owner].append(row)
    return {id: _listed(rows[id]) for id in ids}


def including(related: list[Related], entry: Entry) -> list[Related]:
    """Add the entry if it is missing. It is then further than the rest, so it comes last."""
    if any(each.id == entry.id for each in related):
        return related
    at = entry.happened_at or entry.created_at
    return [
        *related[: MOST - 1],
        Related(id=entry.id, statement=entry.statement, space=entry.audience.space.path, at=at),
    ]


def _nearest(vector: Any) -> Select[*tuple[Any, ...]]:
    at = func.coalesce(Entry.happened_at, Entry.created_at).label("at")
    near = entries_by_distance(vector, Entry.id, Entry.statement, Space.path.label("space"), at).where(current())
    near = near.join(Audience, Audience.id == Entry.audience_id).join(Space, Space.id == Audience.space_id)
    return near.limit(MOST * WORDINGS)


def _listed(rows: Iterable[Row[*tuple[Any, ...]]]) -> list[Related]:
    near = sorted((row for row in rows if -row.distance >= FROM_COSINE), key=lambda row: (row.distance, row.id))
    return list({row.id: Related.model_validate(row) for row in near}.values())[:MOST]
