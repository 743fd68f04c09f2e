"""The GitHub issue backup (archive.json, earlier issues.json) that IETF draft repositories keep on gh-pages."""

import json
from collections.abc import Iterator
from datetime import datetime

from onrecord.schema.records import Capture, Segment


def captures(text: str, path: str) -> Iterator[Capture]:
    """One capture for each issue: its description, then its comments."""
    for issue in json.loads(text)["issues"]:
        posts = [post for post in (issue, *issue["comments"]) if post["body"]]
        yield Capture(
            external_id=f"{path}#{issue['number']}",
            title=f"#{issue['number']}: {issue['title']}",
            kind="message",
            segments=tuple(Segment(text=p["body"].replace("\r\n", "\n"), speaker=p["author"] or "") for p in posts),
            groups=(),
            occurred_at=datetime.fromisoformat(issue["createdAt"]),
            finished=issue["state"] == "CLOSED",
        )
