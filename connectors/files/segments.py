"""What every kind of capture shares when its segments are built."""

from collections.abc import Iterable
from datetime import datetime

from ...schema import limits
from ...schema.errors import TooLarge
from ...schema.records import Capture, Segment


def check_size(*, segments: int = 0, characters: int = 0) -> None:
    if segments > limits.CAPTURE_SEGMENTS:
        raise TooLarge(f"more than {limits.CAPTURE_SEGMENTS:,} messages or paragraphs in one capture; split it")
    if characters > limits.CAPTURE_CHARACTERS:
        raise TooLarge(f"more than {limits.CAPTURE_CHARACTERS:,} characters in one capture; split it")


def within_limits(capture: Capture) -> Capture:
    check_size(segments=len(capture.segments), characters=sum(len(segment.text) for segment in capture.segments))
    return capture


def issue_opening(
    external_id: str, summary: str, description: str | None, *, author: str, at: datetime | None, url: str | None
) -> list[Segment]:
    """A description of None was not exported. An empty one withdraws whatever was stored before."""
    parts = {"summary": summary, "description": description}
    return [
        Segment(
            text=text.strip(), speaker=author, key=f"{external_id}:{part}", at=at, url=url, deleted=not text.strip()
        )
        for part, text in parts.items()
        if text is not None
    ]


def speakers(segments: list[Segment]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(segment.speaker for segment in segments if segment.speaker and not segment.deleted))


def issue_metadata(state: str, assignees: Iterable[str]) -> dict[str, str]:
    """Build an issue's metadata from its state and its assignees' names, leaving out what is unknown."""
    fields = {"state": state.strip(), "assignee": ", ".join(filter(None, assignees))}
    return {name: value for name, value in fields.items() if value}
