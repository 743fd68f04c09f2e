"""Calls written down as "Speaker: words" or "[speaker] words" lines, as scribes and transcribers do."""

import re
from collections.abc import Iterator

from onrecord.schema.records import Capture, Segment

TURN = re.compile(r"(?:\[([\w .'-]{1,30})\](?!\()\s*[-:]?|([A-Z][\w.'-]*(?: [\w.'()-]+){0,3}):)\s+(.+)")
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
TITLE = re.compile(r"^(?:title:|#) +(.+)", re.MULTILINE)


def captures(text: str, path: str) -> Iterator[Capture]:
    """Yield the call. An unattributed line continues the turn before it; a heading ends it."""
    turns: list[tuple[str, list[str]]] = []
    speaking = False
    for raw in FRONT_MATTER.sub("", text).splitlines():
        line = raw.strip().lstrip("*- ").replace("**", "")
        if line.startswith("#"):
            speaking = False
        elif match := TURN.fullmatch(line):
            turns.append((match[1] or match[2], [match[3]]))
            speaking = True
        elif line and speaking:
            turns[-1][1].append(line)
    title = TITLE.search(text)
    segments = tuple(Segment(text="\n\n".join(lines), speaker=speaker) for speaker, lines in turns)
    yield Capture(
        external_id=path,
        title=title[1].strip("'\" ") if title else path,
        kind="transcript",
        segments=segments,
        groups=(),
    )
