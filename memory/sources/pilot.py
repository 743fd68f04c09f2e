"""What a sample of a source would give, and to whom. Nothing of it is stored."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from ...access.accounts import save_teams
from ...access.groups import audience_of, group_ids
from ...access.membership import readers_of
from ...distill.distiller import distill
from ...schema.database import worker_session
from ...schema.drafts import Material, Turn
from ...schema.records import Capture, Failed, Record, Skipped
from ...schema.screened import ScreenedCapture
from ...schema.tables.sources import Source
from ..captures.intake import local_only, save_readers, screen_actions, screen_for
from .routing import path_for, space_for


class PilotPart(BaseModel):
    """One channel, project or repository, with one set of readers."""

    name: str | None  # None, as are the readers' names and the statements, where the caller may not read it
    space: str
    reader_count: int
    readers: list[str] | None
    stored: int = 0
    withheld: int = 0
    screened: dict[str, int] = {}
    proposals: int = 0
    statements: list[str] | None


class Pilot(BaseModel):
    parts: list[PilotPart]
    left_out: dict[str, int]


def report(source: Source, sample: Sequence[Record], person_id: str | None, *, for_shell: bool) -> Pilot:
    captures = [screen_for(source, record) for record in sample if isinstance(record, Capture)]
    parts: dict[object, PilotPart] = {}
    for screened, readers in zip(captures, _readers(source, sample, captures), strict=True):
        container, readable = screened.capture.container, person_id in readers
        blank = PilotPart(
            name=(container.name if container else source.key) if readable or for_shell else None,
            space=path_for(source, container) if readable or for_shell else "",
            reader_count=len(readers),
            readers=sorted(readers) if readable or for_shell else None,
            statements=[] if readable else None,
        )
        part = parts.setdefault((container, frozenset(readers)), blank)
        part.screened = Counter(part.screened) + Counter(screen_actions(screened))
        part.withheld += bool(screened.withheld)
        part.stored += not screened.withheld
        drafts = distill(_material(screened), local_only=local_only(path_for(source, container))).drafts
        part.proposals += len(drafts)
        if part.statements is not None:
            part.statements += [draft.statement for draft in drafts]
    left_out: Counter[str] = Counter()
    for record in sample:
        if isinstance(record, Skipped):
            left_out[record.reason] += record.count
        elif isinstance(record, Failed):
            left_out[f"that failed: {record.cause}"] += 1
    return Pilot(parts=list(parts.values()), left_out=left_out)


def _readers(source: Source, sample: Sequence[Record], captures: Sequence[ScreenedCapture]) -> list[set[str]]:
    """Asks the real access rules, in a transaction that is then undone."""
    with worker_session() as db:
        save_readers(db, source, sample)
        save_teams(db, source, sample)
        audiences = [
            audience_of(db, space_for(db, source, each.capture.container), group_ids(db, each.capture.groups).values())
            for each in captures
        ]
        readers = readers_of(db, audiences)
        found = [readers[audience.id] for audience in audiences]
        db.rollback()
    return found


def _material(screened: ScreenedCapture) -> Material:
    capture = screened.capture
    kept = [
        segment
        for segment, verdict in zip(capture.segments, screened.verdicts, strict=True)
        if verdict.action == "keep"
    ]
    turns = tuple(Turn(text=segment.text, speaker=segment.speaker, at=segment.at) for segment in kept)
    return Material(title=capture.title, kind=capture.kind, turns=turns, finished=capture.finished)
