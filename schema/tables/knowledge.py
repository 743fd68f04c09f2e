"""Proposals, the entries that people make of them, and the quotes that both rest on."""

from datetime import date, datetime
from typing import Any
from uuid import UUID

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .access import Audience
from .base import (
    VECTOR_DIMENSIONS,
    AudienceId,
    Base,
    BigSerial,
    Created,
    Flag,
    Json,
    PublicId,
    Words,
    belongs_to,
    nearest_index,
    points_at,
)


class Statement:
    """The columns that pass from a proposal to its entry."""

    id: Mapped[PublicId]
    audience_id: Mapped[AudienceId]
    kind: Mapped[str]
    statement: Mapped[str]
    topic: Mapped[str] = mapped_column(default="")
    entities: Mapped[Words]
    who: Mapped[str] = mapped_column(default="")
    happened_at: Mapped[datetime | None]
    created_at: Mapped[Created]


class Entry(Statement, Base):
    __tablename__ = "entries"
    __table_args__ = (
        Index("entries_newest", "created_at"),
        Index("entries_that_must_apply", "audience_id", postgresql_where=text("must_apply")),
        Index("entries_in_doubt", "status", postgresql_where=text("status <> 'active'")),
        Index("entries_that_end", "last_day", postgresql_where=text("last_day IS NOT NULL")),
    )

    # active; suspended (its evidence changed); withdrawn (its evidence is gone); archived
    status: Mapped[str] = mapped_column(default="active")
    origin: Mapped[str]  # reviewed, written, promoted, or agent (not reviewed)
    author_id: Mapped[str]  # who approved or wrote it
    version: Mapped[int] = mapped_column(default=1)
    confirm_on: Mapped[date | None]
    last_day: Mapped[date | None]  # until which its statement says that it holds
    promoted_from: Mapped[UUID | None] = points_at("entries.id")
    must_apply: Mapped[Flag]
    external_ok: Mapped[Flag]
    canonical: Mapped[Flag]

    audience: Mapped[Audience] = relationship()


class Supersession(Base):
    """Holds for readers of this audience only, and outlives the successor, so that nothing is silently revived."""

    __tablename__ = "supersessions"

    id: Mapped[BigSerial]
    old_id: Mapped[UUID] = belongs_to("entries.id")
    new_id: Mapped[UUID | None] = points_at("entries.id")
    audience_id: Mapped[AudienceId]
    at: Mapped[Created]


class EntryVersion(Base):
    __tablename__ = "entry_versions"

    entry_id: Mapped[UUID] = belongs_to("entries.id", primary_key=True, index=False)
    version: Mapped[int] = mapped_column(primary_key=True)
    change: Mapped[str]
    status: Mapped[str]
    statement: Mapped[str]
    last_day: Mapped[date | None]
    by: Mapped[str | None]  # None: the source changed
    at: Mapped[Created]


class Proposal(Statement, Base):
    __tablename__ = "proposals"
    __table_args__ = (
        UniqueConstraint("capture_id", "fingerprint"),
        nearest_index("proposals_nearest"),
        # Most proposals are never approved, and a search for entries must not wade through them.
        nearest_index("proposals_on_record_nearest", postgresql_where=text("entry_id IS NOT NULL")),
    )

    op: Mapped[str] = mapped_column(default="create")  # create, update, supersede, archive or promote
    # pending; parked (aged or over budget); folded (into its reversal); approved; rejected; merged (into an entry)
    status: Mapped[str] = mapped_column(default="pending", index=True)
    capture_id: Mapped[UUID | None] = belongs_to("captures.id", index=False)
    fingerprint: Mapped[str | None] = mapped_column(index=True)  # of the statement as first drafted
    target_id: Mapped[UUID | None] = points_at("entries.id")  # what it changes, supersedes or promotes
    entry_id: Mapped[UUID | None] = points_at("entries.id")  # what approving it made, or what it was merged into
    reverses_id: Mapped[UUID | None] = points_at("proposals.id")  # if that is approved first, this supersedes it
    folded_into: Mapped[UUID | None] = points_at("proposals.id")
    confidence: Mapped[float] = mapped_column(default=1.0)
    demand: Mapped[int] = mapped_column(default=0)  # unanswered questions that it bears on
    flags: Mapped[Words]
    doubt: Mapped[str | None]  # why it is flagged as unsupported
    proposed_by: Mapped[str] = mapped_column(index=True)
    seconded_by: Mapped[Words]  # others who asked for the same change
    embedding: Mapped[Any | None] = mapped_column(HALFVEC(VECTOR_DIMENSIONS), deferred=True)
    decided_by: Mapped[str | None]
    decided_at: Mapped[datetime | None] = mapped_column(index=True)
    reason: Mapped[str | None]

    audience: Mapped[Audience] = relationship()


class Evidence(Base):
    __tablename__ = "evidence"
    __table_args__ = (CheckConstraint("btrim(quote) <> ''", name="quote_is_not_empty"),)

    id: Mapped[BigSerial]
    segment_id: Mapped[int] = belongs_to("segments.id")
    proposal_id: Mapped[UUID | None] = belongs_to("proposals.id")
    entry_id: Mapped[UUID | None] = belongs_to("entries.id")
    quote: Mapped[str]
    corroborates: Mapped[Flag]  # a further sighting, which the statement does not rest on
    created_at: Mapped[Created]


class Delegation(Base):
    """The review of a space, or of one channel, project or repository in it, handed to a person or a team."""

    __tablename__ = "delegations"

    id: Mapped[PublicId]
    space_id: Mapped[int] = belongs_to("spaces.id")
    container: Mapped[str | None]
    grant: Mapped[str]
    by: Mapped[str] = belongs_to("people.id")


class StandIn(Base):
    __tablename__ = "stand_ins"

    person_id: Mapped[str] = belongs_to("people.id", primary_key=True, index=False)
    stand_in_id: Mapped[str] = belongs_to("people.id")
    until: Mapped[date | None]


class Distillation(Base):
    """What one run of a distiller cost and gave."""

    __tablename__ = "distillations"

    id: Mapped[BigSerial]
    capture_id: Mapped[UUID] = belongs_to("captures.id")
    distiller: Mapped[str]
    drafts: Mapped[int]
    invalid: Mapped[int]
    tokens: Mapped[int]
    seconds: Mapped[float]
    at: Mapped[Created]


class Gap(Base):
    """A question that found no answer, posted for colleagues to fill."""

    __tablename__ = "gaps"

    id: Mapped[PublicId]
    audience_id: Mapped[AudienceId]
    question: Mapped[str]
    asked_by: Mapped[str] = belongs_to("people.id")
    created_at: Mapped[Created]
    closed_at: Mapped[datetime | None]
    entry_id: Mapped[UUID | None] = points_at("entries.id")
    proposal_id: Mapped[UUID | None] = points_at("proposals.id")


class AudienceVersion(Base):
    """Raised by a trigger whenever an audience's entries change, so that "is my context current?" reads no entry."""

    __tablename__ = "audience_versions"

    audience_id: Mapped[int] = mapped_column(ForeignKey("audiences.id"), primary_key=True, autoincrement=False)
    version: Mapped[int]


class Delivery(Base):
    """The entries that one app holds under one manifest: their ids and versions, never their text."""

    __tablename__ = "deliveries"

    app: Mapped[str] = mapped_column(primary_key=True)
    manifest: Mapped[str] = mapped_column(primary_key=True)
    entries: Mapped[Json]
    at: Mapped[Created]
