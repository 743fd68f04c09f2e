"""GitHub issues as captures, with the same ids whether they come from `gh --json` or from the REST API."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Iterable
from datetime import datetime

from ...schema.errors import BadInput
from ...schema.records import Capture, Container, Segment
from ..files.segments import issue_metadata, issue_opening, speakers
from ..json_input import Json, list_at, object_at, text_at, time_at, web_url

_ISSUE_URL = re.compile(r"https?://([^/@]+)/([^/]+/[^/]+)/(?:issues|pull)/([0-9]+)/?")
_COMMENT_ANCHOR = re.compile(r"#(issuecomment-|discussion_r|pullrequestreview-)([0-9]+)$")
# A node id wraps the numeric id: as text in the old form, as the last of three MessagePack integers in the new.
_OLD_NODE = re.compile(rb"012:IssueComment([0-9]+)")
_NEW_NODE = re.compile(rb"\x93\x00(?:\xcd.{2}|\xce.{4}|\xcf.{8})(?:\xce(.{4})|\xcf(.{8}))", re.DOTALL)


def repository_key(host: str, full_name: str) -> str:
    """Of the container. The host is that of the web pages: github.com, not api.github.com."""
    return f"github:{host}/{full_name}".lower()


def issue_id(host: str, full_name: str, number: int | str) -> str:
    return f"{repository_key(host, full_name)}#{number}"


def linked_comment_key(host: str, url: str) -> str | None:
    anchor = _COMMENT_ANCHOR.search(url)
    return f"github:{host.lower()}:{anchor[1]}{anchor[2]}" if anchor else None


def comment_key(host: str, comment: Json) -> str:
    """Without the repository's name, so that what quotes the comment survives a rename."""
    if key := linked_comment_key(host, _page(comment) or ""):
        return key
    if not (given := text_at(comment, "id")):
        raise BadInput("a comment has neither an id nor a URL")
    return f"github:{host.lower()}:issuecomment-{given if given.isdigit() else _numeric_id(given)}"


def _numeric_id(node_id: str) -> str:
    try:
        packed = urlsafe_b64decode(node_id.removeprefix("IC_") + "==")
    except ValueError:
        return node_id
    if old := _OLD_NODE.fullmatch(packed):
        return old[1].decode()
    new = _NEW_NODE.fullmatch(packed)
    return str(int.from_bytes(new[1] or new[2])) if new else node_id


def comment_segment(host: str, comment: Json) -> Segment:
    """An issue comment, a review or a review comment. An empty one is marked as deleted."""
    text = _body(comment)
    created, updated = _time(comment, "created") or _time(comment, "submitted"), _time(comment, "updated")
    return Segment(
        text=text,
        speaker=_author(comment),
        key=comment_key(host, comment),
        at=created,
        edited_at=updated if updated != created else None,
        url=_page(comment),
        deleted=not text,
    )


def issue_capture(issue: Json, comments: Iterable[Json], *, groups: tuple[str, ...], partial: bool = True) -> Capture:
    """Takes an issue or a pull request, and its comments in order, in either `gh`'s spelling or the REST API's."""
    url = _page(issue)
    if not (place := _ISSUE_URL.fullmatch(url or "")):
        raise BadInput("the issue's `url` is missing or is not that of an issue")
    if not (title := text_at(issue, "title").strip()):
        raise BadInput("the issue has no `title`")
    host, full_name, number = place.groups()
    external_id = issue_id(host, full_name, number)
    created = _time(issue, "created")
    body = _body(issue) if "body" in issue else None
    node = text_at(issue, "node_id") or text_at(issue, "id")  # unlike the external id, it outlasts a rename
    segments = issue_opening(
        f"github:{host.lower()}:{node}" if node else external_id,
        title,
        body,
        author=_author(issue),
        at=created,
        url=url,
    )
    state = text_at(issue, "state").strip().lower()
    segments += [comment_segment(host, comment) for comment in comments]
    return Capture(
        external_id=external_id,
        title=f"{full_name}#{number}: {title}",
        kind="message",
        segments=tuple(segment for segment in segments if partial or not segment.deleted),
        groups=groups,
        container=Container(key=repository_key(host, full_name), name=full_name),
        url=url,
        occurred_at=created,
        as_of=_time(issue, "updated"),
        partial=partial,
        finished=state in ("closed", "merged"),
        participants=speakers(segments),
        tags=tuple(label if isinstance(label, str) else text_at(label, "name") for label in list_at(issue, "labels")),
        metadata=issue_metadata(state, (text_at(assignee, "login") for assignee in list_at(issue, "assignees"))),
    )


def _page(item: Json) -> str | None:
    return web_url(text_at(item, "html_url") or text_at(item, "url"))


def _body(item: Json) -> str:
    return text_at(item, "body").replace("\r\n", "\n").strip()


def _time(item: Json, event: str) -> datetime | None:
    return time_at(item, f"{event}_at") or time_at(item, f"{event}At")


def _author(item: Json) -> str:
    login = text_at(object_at(item, "user") or object_at(item, "author"), "login")
    return login.removeprefix("app/").removesuffix("[bot]") or "ghost"
