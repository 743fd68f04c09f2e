"""Jira tickets flattened to one JSON object a line, whose comments are plain strings without authors."""

import json
from collections.abc import Iterator
from datetime import datetime

from onrecord.schema.records import Capture, Segment


def captures(text: str, path: str) -> Iterator[Capture]:
    """One capture for each ticket: its description, then its comments."""
    for issue in map(json.loads, text.strip().split("\n")):
        description = Segment(text=issue["description"] or "", speaker=issue["reporter"] or "")
        segments = (description, *(Segment(text=comment) for comment in issue["comments"]))
        yield Capture(
            external_id=issue["issue_id"],
            title=f"{issue['issue_id']}: {issue['title']}",
            kind="message",
            segments=tuple(segment for segment in segments if segment.text),
            groups=(),
            occurred_at=datetime.fromisoformat(issue["created"]),
            finished=issue["status"] in ("Closed", "Resolved"),
        )
