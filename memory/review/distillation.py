"""Runs the distiller over what is new in a capture, and files the drafts."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select, update

from ...distill.distiller import budget, distill
from ...distill.embeddings import embed
from ...schema.database import lock, worker_session
from ...schema.drafts import Distilled, Draft, Material
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Distillation, Entry, Proposal
from ..captures.intake import local_only
from ..captures.reading import Reading, reading_of, stored_segments
from .judging import Judge
from .neighbours import comparable_audiences, nearest_entries
from .propose import Proposer


def distil_captures(capture_ids: Sequence[UUID]) -> None:
    """No transaction is open while a model runs."""
    with worker_session() as db:
        captures = db.scalars(select(Capture).where(Capture.id == func.any(list(capture_ids)))).all()
        segments = stored_segments(db, capture_ids)
        readings = [reading_of(capture, segments[capture.id]) for capture in sorted(captures, key=_age)]
    readings = [reading for reading in readings if any(turn.fresh for turn in reading.material.turns)]
    file_drafts([(each, distill(each.material, local_only=local_only(each.space))) for each in readings], once=True)


def file_drafts(
    work: Sequence[tuple[Reading, Distilled]], *, whole: bool = True, once: bool = False
) -> list[Entry | Proposal | None]:
    """File the drafts, and say what became of each: None if its text changed meanwhile.

    With `whole`, the turns count as distilled. With `once`, a capture that another worker has finished is left alone.
    """
    drafts = [draft for _, distilled in work for draft in distilled.drafts]
    vectors = dict(zip(drafts, embed([draft.statement for draft in drafts]), strict=True))
    ids = [reading.capture_id for reading, _ in work]
    filed: dict[Draft, Entry | Proposal] = {}
    judge = _judge_ahead(work, vectors)
    with worker_session() as db:
        lock(db, "propose")
        held = select(Capture).where(Capture.id == func.any(ids)).order_by(Capture.id).with_for_update(read=True)
        captures, segments, done = {capture.id: capture for capture in db.scalars(held)}, stored_segments(db, ids), []
        for reading, distilled in (pair for pair in work if pair[0].capture_id in captures):
            intact = _intact(reading, segments[reading.capture_id])
            if once and all(segment.distilled for segment in intact.values()):
                continue
            if sound := [draft for draft in distilled.drafts if all(quote.turn in intact for quote in draft.quotes)]:
                proposer = Proposer(db, captures[reading.capture_id], intact, distilled.distiller, judge)
                # Earlier statements go first, so that a later one in the same capture is seen as the reversal.
                for draft in sorted(sound, key=lambda draft: _place(draft, reading.material)):
                    filed[draft] = proposer.add(draft, vectors[draft])
                if whole:
                    proposer.keep_within(budget(reading.material))
                else:  # someone asked for just these
                    proposer.unpark(filed.values())
            if whole:
                done += [segment.id for segment in intact.values() if not segment.distilled]
                costs = {name: getattr(distilled, name) for name in ("distiller", "invalid", "tokens", "seconds")}
                db.add(Distillation(capture_id=reading.capture_id, drafts=len(distilled.drafts), **costs))
        if done:
            db.connection().execute(update(Segment).where(Segment.id == func.any(done)).values(distilled=True))
    return [filed.get(draft) for draft in drafts]


def _judge_ahead(work: Sequence[tuple[Reading, Distilled]], vectors: Mapping[Draft, NDArray[np.float32]]) -> Judge:
    """Compare the drafts with their nearest entries before filing, which holds a lock that all workers share."""
    judge, pairs = Judge(), []
    with worker_session() as db:
        for reading, distilled in work:
            if distilled.drafts and (capture := db.get(Capture, reading.capture_id)):
                audiences = comparable_audiences(db, capture.audience)
                for draft in distilled.drafts:
                    near = nearest_entries(db, audiences, vectors[draft])
                    pairs += [(draft.statement, entry.statement) for entry in near]
    judge.judge(pairs)
    return judge


def _place(draft: Draft, material: Material) -> tuple[int, int]:
    return max((quote.turn, material.turns[quote.turn].text.find(quote.text)) for quote in draft.quotes)


def _intact(reading: Reading, segments: Sequence[Segment]) -> dict[int, Segment]:
    """The segments that still say what the distiller read, by turn."""
    now = {segment.id: segment for segment in segments}
    turns = enumerate(zip(reading.segment_ids, reading.material.turns, strict=True))
    return {index: now[id] for index, (id, turn) in turns if id in now and now[id].text == turn.text}


def _age(capture: Capture) -> datetime:
    return capture.occurred_at or capture.created_at
