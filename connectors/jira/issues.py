"""Jira's issue JSON as records, with the same ids whether it comes from a file or from the API."""

from collections.abc import Callable, Iterator, Mapping
from urllib.parse import quote, urlsplit

from ...schema.errors import BadInput
from ...schema.records import Capture, Container, Deleted, Segment, Skipped
from ..files.segments import issue_metadata, issue_opening, speakers
from ..json_input import Json, list_at, object_at, text_at, time_at, web_url
from .markup import rich_text

_FINISHED_STATUSES = {"done", "closed", "resolved"}


def issue_id(site_url: str, numeric_id: str) -> str:
    return f"jira:{urlsplit(site_url).hostname}:{numeric_id}"


def key_id(issue_key: str) -> str:
    """The id of an issue whose site is unknown, as in a CSV export, and an alias of any other."""
    return f"jira:{issue_key}"


def project_key(project: str) -> str:
    """Of the container, from a project's key such as OPS."""
    return f"jira:{project}"


def is_secured(issue: Json) -> bool:
    return bool(object_at(issue, "fields").get("security"))


def is_unrestricted(comment: Json) -> bool:
    """Readable by all who can read the issue: no role or group limit, and not a service desk's internal note."""
    internal = any(
        text_at(entry, "key") == "sd.public.comment" and text_at(entry, "value", "internal").lower() == "true"
        for entry in list_at(comment, "properties")
    )
    return not (internal or comment.get("visibility") or comment.get("jsdPublic") is False)


def issue_records(
    issue: Json,
    *,
    groups: tuple[str, ...],
    site_url: str | None = None,
    names: Mapping[str, str] | None = None,
    partial: bool = True,
) -> Iterator[Capture | Deleted | Skipped]:
    """The issue without what is secured or restricted. That is counted, and withdrawn in case it was stored."""
    if is_secured(issue):
        yield Skipped(reason="issues with a security level")
        for external_id in _ids(issue, site_url or _site(issue)):
            yield Deleted(external_id=external_id, as_of=time_at(issue, "fields", "updated"))
        return
    yield issue_capture(issue, groups=groups, site_url=site_url, names=names, partial=partial)
    comments = _comments(issue)
    if restricted := sum(not is_unrestricted(comment) for comment in comments):
        yield Skipped(reason="restricted comments", count=restricted)
    total = text_at(issue, "fields", "comment", "total").removesuffix(".0")  # as pandas saves a number
    if total.isdecimal() and len(total) < 10 and int(total) > len(comments):
        yield Skipped(reason="comments that Jira left out of the export", count=int(total) - len(comments))


def issue_capture(
    issue: Json,
    *,
    groups: tuple[str, ...],
    include: Callable[[Json], bool] = is_unrestricted,
    site_url: str | None = None,
    names: Mapping[str, str] | None = None,
    partial: bool = True,
) -> Capture:
    """Does not look at the security level. Comments are read from `fields.comment.comments`."""
    site_url = site_url or _site(issue)
    external_id, *aliases = _ids(issue, site_url)
    key, fields = text_at(issue, "key"), object_at(issue, "fields")
    if not (summary := text_at(fields, "summary").strip()):
        raise BadInput("the issue has no summary")
    url = f"{site_url.rstrip('/')}/browse/{quote(key, errors='replace')}" if site_url else None
    names = names or _names(issue)
    created = time_at(fields, "created")
    description = rich_text(fields["description"], names) if "description" in fields else None
    author = _person(object_at(fields, "reporter") or object_at(fields, "creator"))
    segments = issue_opening(external_id, summary, description, author=author, at=created, url=url)
    for comment in _comments(issue):
        segments.append(_comment(external_id, comment if include(comment) else {"id": comment.get("id")}, url, names))
    project = key.rpartition("-")[0] or key
    return Capture(
        external_id=external_id,
        title=f"{key}: {summary}",
        kind="message",
        segments=tuple(segment for segment in segments if partial or not segment.deleted),
        groups=groups,
        container=Container(key=project_key(project), name=text_at(fields, "project", "name") or project),
        url=url,
        occurred_at=created,
        as_of=time_at(fields, "updated"),
        partial=partial,
        finished=_finished(fields),
        aliases=tuple(aliases),
        participants=speakers(segments),
        tags=tuple(str(label) for label in list_at(fields, "labels")),
        metadata=issue_metadata(text_at(fields, "status", "name"), [_person(object_at(fields, "assignee"))]),
    )


def _site(issue: Json) -> str | None:
    site, found, _ = (web_url(text_at(issue, "self")) or "").partition("/rest/api/")
    # Atlassian's gateway serves every site under one host, and has no pages to link to.
    return site if found and urlsplit(site).hostname != "api.atlassian.com" else None


def _ids(issue: Json, site_url: str | None) -> list[str]:
    if not (key := text_at(issue, "key")):
        raise BadInput("the issue has no key")
    numeric_id = text_at(issue, "id")
    return [issue_id(site_url, numeric_id), key_id(key)] if site_url and numeric_id else [key_id(key)]


def _comments(issue: Json) -> list[Json]:
    comments = list_at(issue, "fields", "comment", "comments")
    if not all(text_at(comment, "id") for comment in comments):
        raise BadInput("a comment has no id")
    return comments


def _comment(external_id: str, comment: Json, url: str | None, names: Mapping[str, str]) -> Segment:
    comment_id, text = text_at(comment, "id"), rich_text(comment.get("body"), names)
    created, updated = time_at(comment, "created"), time_at(comment, "updated")
    return Segment(
        text=text,
        speaker=_person(object_at(comment, "author")),
        key=f"{external_id}:comment:{comment_id}",
        at=created,
        edited_at=updated if updated != created else None,
        url=url and f"{url}?focusedCommentId={quote(comment_id, errors='replace')}",
        deleted=not text,
    )


def _person(user: Json) -> str:
    return text_at(user, "displayName") or text_at(user, "name")


def _names(issue: Json) -> dict[str, str]:
    users = [object_at(issue, "fields", role) for role in ("reporter", "creator", "assignee")]
    users += [object_at(comment, "author") for comment in _comments(issue)]
    return {text_at(user, field): _person(user) for user in users if _person(user) for field in ("accountId", "name")}


def _finished(fields: Json) -> bool:
    if category := text_at(fields, "status", "statusCategory", "key"):
        return category == "done"
    resolved = fields.get("resolution") or fields.get("resolutiondate")
    return bool(resolved) or text_at(fields, "status", "name").lower() in _FINISHED_STATUSES
