"""Published call transcripts: paragraphs of speech, some opening with the speaker's name."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from onrecord.schema.records import Capture, Segment

TITLE = re.compile(r"^title: *\"?(.+?)\"?$|^(.+ Transcript for .+)$|^# (.+)$", re.MULTILINE)
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
SPEAKER = re.compile(
    r"(?:\*\*(?P<bold>[^*]{1,40}?):?\*\* *-?:?"
    r"|\[([A-Z][A-Za-z ]{1,30})\](?::| -)?"
    r"|([A-Za-z][\w.()-]*(?: [A-Z0-9(][\w.()-]*){0,3}):) +"
)
CLOCK = re.compile(r"^\[[\d:]+\] *")
HEADER_FIELDS = ("Location:", "Date:", "Video:", "Agenda:", "Link:", "**Link:")
NOT_SPEECH = ("#", "<", "Topic:", "---", "import ", "|")


def captures(text: str, path: str) -> Iterator[Capture]:
    """Yield the call, with one segment for each paragraph; a name in bold holds until the next name."""
    heading = TITLE.search(text)
    title = next(filter(None, heading.groups())) if heading else PurePosixPath(path).stem
    body = FRONT_MATTER.sub("", text).split("Video Transcript</summary>")[-1]
    segments: list[Segment] = []
    holder = None
    for line in re.sub(r" *\n  (?=\w)", " ", body).splitlines():
        speaker, speech = holder, CLOCK.sub("", line.strip())
        if speech.startswith(NOT_SPEECH):
            continue
        if not speech.startswith(HEADER_FIELDS) and (named := SPEAKER.match(speech)):
            speaker, holder, speech = next(filter(None, named.groups())), named["bold"], speech[named.end() :]
        if speech:
            segments.append(Segment(text=speech, speaker=speaker))
    yield Capture(external_id=path, title=title, kind="transcript", segments=tuple(segments), groups=())
