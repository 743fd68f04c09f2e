"""Screened content, and what the screen did to it."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .access import Audience
from .base import AudienceId, Base, BigSerial, Created, Flag, Json, PublicId, Words, belongs_to


class Capture(Base):
    __tablename__ = "captures"
    __table_args__ = (UniqueConstraint("external_key", "source_id"),)

    id: Mapped[PublicId]
    source_id: Mapped[int] = belongs_to("sources.id")
    audience_id: Mapped[AudienceId]
    external_key: Mapped[str]  # a digest, as the id that a sender chose may itself be sensitive
    alias_key: Mapped[str | None] = mapped_column(index=True)  # what a poorer export, such as a CSV, calls it
    external_id: Mapped[str] = mapped_column(default="")
    # stored, withheld, deleted or empty. All but the first keep no text, only what stops an older copy coming back.
    state: Mapped[str] = mapped_column(default="stored")
    kind: Mapped[str] = mapped_column(default="generic")
    title: Mapped[str] = mapped_column(default="")
    url: Mapped[str | None]
    url_key: Mapped[str | None] = mapped_column(index=True)  # a digest, so that what was withheld can be traced
    container_key: Mapped[str | None]
    container_name: Mapped[str | None]
    imported: Mapped[str | None]  # the name of the file or folder that first brought it
    occurred_at: Mapped[datetime | None]
    as_of: Mapped[datetime | None]
    finished: Mapped[bool | None]
    participants: Mapped[Words]
    tags: Mapped[Words]
    details: Mapped[Json]
    topic_screen: Mapped[bool] = mapped_column(default=True)
    # Gone at the source. noticed: hidden until the run ends. held: one of many, hidden until the operator decides.
    # expired: the operator kept it, as the provider's retention took it.
    # lost: hidden, as its source can no longer read it and another source can.
    missing: Mapped[str | None]
    created_at: Mapped[Created]

    audience: Mapped[Audience] = relationship()


class Segment(Base):
    __tablename__ = "segments"

    id: Mapped[BigSerial]
    capture_id: Mapped[UUID] = belongs_to("captures.id")
    key: Mapped[str] = mapped_column(index=True)  # a digest of the provider's id or, lacking one, of the text
    position: Mapped[int]
    state: Mapped[str]  # stored, withheld, quarantined or deleted
    speaker: Mapped[str]
    text: Mapped[str]
    instruction: Mapped[Flag]
    at: Mapped[datetime | None]
    edited_at: Mapped[datetime | None]
    start_ms: Mapped[float | None]
    url: Mapped[str | None]
    distilled: Mapped[Flag]


class Receipt(Base):
    """That the screen acted, and why. Never on what."""

    __tablename__ = "receipts"

    id: Mapped[PublicId]
    capture_id: Mapped[UUID] = belongs_to("captures.id")
    action: Mapped[str]  # redacted, withheld, quarantined, released, discarded or expired
    category: Mapped[str]
    policy_version: Mapped[str]
    at: Mapped[Created]


class Quarantined(Base):
    __tablename__ = "quarantine"

    id: Mapped[PublicId]
    segment_id: Mapped[int] = belongs_to("segments.id", unique=True)
    fingerprint: Mapped[str]
    sealed: Mapped[str]
    category: Mapped[str]
    expires_at: Mapped[datetime]

    segment: Mapped[Segment] = relationship()


class ScreenDecision(Base):
    """What became of a quarantined text, so that the next sync does not ask again."""

    __tablename__ = "screen_decisions"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    keep: Mapped[bool]
