"""Govmeeting transcripts: a JSON list of talks, each with a speaker and what was said."""

import json
from collections.abc import Iterator

from onrecord.schema.records import Capture, Segment


def captures(text: str, path: str) -> Iterator[Capture]:
    """Yield the meeting, with one segment for each talk."""
    talks = json.loads(text.removeprefix("\ufeff"))["talks"]
    segments = tuple(Segment(text=" ".join(talk["said"].split()), speaker=talk["speaker"]) for talk in talks)
    yield Capture(external_id=path, title="Council meeting", kind="transcript", segments=segments, groups=())
