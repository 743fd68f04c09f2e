"""Saved Jira REST replies and the output of `gh issue list --json`."""

from collections.abc import Iterator
from typing import Any

from ...schema.errors import BadInput
from ...schema.records import Failed, Record, Skipped
from ..github.issues import issue_capture
from ..jira.issues import issue_records
from ..json_input import Json, list_at

_GH_COMMENT_PAGE = 100
_GH_FIELDS = "id,number,title,body,state,author,assignees,comments,labels,url,createdAt,updatedAt"


def issue_json_records(value: Any) -> Iterator[Record]:
    issues = [issue for item in (value if isinstance(value, list) else [value]) for issue in _unpaged(item)]
    if not issues:
        raise BadInput("the JSON holds no issues")
    objects = [issue for issue in issues if isinstance(issue, dict)]
    if any("fields" in issue and "key" in issue for issue in objects):
        convert = _jira
    elif any("title" in issue and ("url" in issue or "html_url" in issue) for issue in objects):
        convert = _github
    else:
        raise BadInput(_unknown(objects))
    for position, issue in enumerate(issues, 1):
        try:
            if not isinstance(issue, dict):
                raise BadInput("not a JSON object")
            yield from convert(issue)
        except BadInput as error:
            yield Failed(item=f"issue {position} of {len(issues)}", cause=str(error))


def _unpaged(item: Any) -> list[Any]:
    if isinstance(item, dict) and "issues" in item:
        return list_at(item, "issues")
    return item if isinstance(item, list) else [item]


def _jira(issue: Json) -> Iterator[Record]:
    return issue_records(issue, groups=())


def _github(issue: Json) -> Iterator[Record]:
    # The REST API's lists give only the number of comments.
    missing = issue["comments"] if isinstance(issue.get("comments"), int) else 0
    comments = [] if missing else list_at(issue, "comments")
    yield issue_capture(issue, comments, groups=())
    if missing:
        yield Skipped(reason="comments that GitHub left out of the export", count=missing)
    if len(comments) == _GH_COMMENT_PAGE:
        yield Skipped(reason=f"ends of threads that gh may have cut at {_GH_COMMENT_PAGE} comments")


def _unknown(objects: list[Json]) -> str:
    fields = {name for item in objects for name in item}
    if "ts" in fields or {"id", "name", "members"} <= fields or {"id", "profile"} <= fields:
        return "this is one part of a Slack export; import the whole ZIP or folder, which says who may read it"
    if "errorMessages" in fields:
        return "this is an error reply from Jira, not a list of issues"
    if "number" in fields:
        return f"the issues lack `url` or `title`; export them with gh issue list --json {_GH_FIELDS}"
    return "unknown JSON: expected Jira issues with `key` and `fields`, or the output of gh issue list --json"
