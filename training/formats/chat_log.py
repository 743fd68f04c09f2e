"""Text chat logs (IRC lines, or Markdown bullets of `_nick:_ text`), cut into thread-sized captures."""

import re
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

from onrecord.schema.records import Capture, Segment

_IRC = re.compile(
    r"(?:(?P<room>\S+) \d{4}-\d\d-\d\d )?\[?\d\d:\d\d(?::\d\d)?\]?\s+<[ @+]?(?P<who>[^>]+)>\s*(?P<text>.+)"
)
_BULLET = re.compile(r"\s*[-*] _(?P<who>[\w.-]+):_\s+(?P<text>.+)")
_TOPIC = re.compile(r"\d{1,2}\) |\[topic\]|#topic", re.IGNORECASE)
_SIZES = (1, 3, 6, 10, 14, 20, 26, 32, 40, 40)


def _topics(text: str) -> Iterator[tuple[str, list[Segment]]]:
    """Runs of messages between headings or topic lines, each with its heading or room."""
    title = ""
    run: list[Segment] = []
    for line in text.splitlines():
        if line.startswith("#"):
            yield title, run
            title, run = line.lstrip("# 0123456789."), []
        elif found := _IRC.match(line) or _BULLET.match(line):
            if _TOPIC.match(found["text"]) and len(run) > 7:
                yield title, run
                run = []
            if room := found.groupdict().get("room"):
                title = f"#{room}"
            run.append(Segment(text=found["text"].strip(), speaker=found["who"]))
    yield title, run


def captures(text: str, path: str) -> Iterator[Capture]:
    """One capture a topic; a topic of over 40 messages is cut at varied, repeatable lengths."""
    count = 0
    for title, run in _topics(text):
        while run:
            key = f"{path}#{count}"
            size = len(run) if len(run) <= 40 else _SIZES[zlib.crc32(key.encode()) % len(_SIZES)]
            name = title or f"Meeting {PurePosixPath(path).stem}"
            yield Capture(external_id=key, title=name, kind="message", segments=tuple(run[:size]), groups=())
            run, count = run[size:], count + 1
