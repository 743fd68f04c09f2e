"""Call transcripts in which a line with a bold name and a time heads each speaker's paragraphs."""

import re
from collections.abc import Iterator

from onrecord.schema.records import Capture, Segment

_TITLE = re.compile(r"^title: *['\"]?(?:Transcript: )?(.+?)['\"]?$", re.MULTILINE)
_HEAD = re.compile(r"\*\*(?P<who>[^*]{1,40})\*\* *[\[(]?\d+:\d\d\S*")
_NOT_SPEECH = ("#", "<", "![", "{", "---", "*")


def captures(text: str, path: str) -> Iterator[Capture]:
    """Yield the call, with one segment for each spoken paragraph."""
    segments: list[Segment] = []
    speaker = None
    for line in map(str.strip, text.splitlines()):
        if head := _HEAD.fullmatch(line):
            speaker = head["who"]
        elif speaker and line and not line.startswith(_NOT_SPEECH):
            segments.append(Segment(text=line, speaker=speaker))
    title = _TITLE.search(text)
    yield Capture(
        external_id=path, title=title[1] if title else path, kind="transcript", segments=tuple(segments), groups=()
    )
