"""Meetings held in Discord and exported as Markdown (`**nick:** text`), cut into thread-sized captures."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from onrecord.schema.records import Capture, Segment

_MESSAGE = re.compile(r"^\*\*([^*\n]{1,40}):\*\* ", re.MULTILINE)
_REACTION = re.compile(r"^ \* .*$", re.MULTILINE)
_NEW_TOPIC = re.compile(r"\b(next|first|last) (item|topic|issue|up)\b|moving on|agenda item", re.IGNORECASE)
_FEWEST, _MOST = 8, 45


def captures(text: str, path: str) -> Iterator[Capture]:
    """One capture for each topic that the chair announces, or for each long run of messages."""
    parts = _MESSAGE.split(_REACTION.sub("", text))[1:]
    runs: list[list[Segment]] = [[]]
    for speaker, words in zip(parts[::2], parts[1::2], strict=True):
        if len(runs[-1]) >= (_FEWEST if _NEW_TOPIC.search(words) else _MOST):
            runs.append([])
        if words.strip():
            runs[-1].append(Segment(text=words.strip(), speaker=speaker))
    title = f"Meeting {PurePosixPath(path).stem.removesuffix('-transcript')}"
    for number, run in enumerate(runs):
        yield Capture(external_id=f"{path}#{number}", title=title, kind="message", segments=tuple(run), groups=())
