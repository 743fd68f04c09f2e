"""Knoxville and Knox County public meetings: speech-to-text in a Markdown table, without speakers."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from onrecord.schema.records import Capture, Segment

ROW = re.compile(r"^\| *\d+:\d\d:\d\d\| *(.*?)\|", re.MULTILINE)


def captures(text: str, path: str) -> Iterator[Capture]:
    """Yield the meeting, joining rows into a segment until one ends a sentence."""
    segments: list[Segment] = []
    pending: list[str] = []
    for words in ROW.findall(text):
        pending.append(words.strip())
        if pending[-1].endswith((".", "?", "!")):
            segments.append(Segment(text=" ".join(pending)))
            pending = []
    if pending:
        segments.append(Segment(text=" ".join(pending)))
    title = f"Knox {PurePosixPath(path).stem}"
    yield Capture(external_id=path, title=title, kind="transcript", segments=tuple(segments), groups=())
