"""Jira's CSV export, also after a spreadsheet has saved it. Each row is reshaped as the REST API's issue."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from ...schema import limits
from ...schema.errors import BadInput
from ...schema.records import Failed, Record
from ..jira.issues import issue_records
from ..json_input import Json
from .dates import DateOrder, infer_order, parse_date

_HEADER_LINES = 30
_ISSUE_KEY = re.compile(r"[A-Z][A-Z0-9_]*-[0-9]+")
_COMMENT = re.compile(r"([^;\n]{0,40}\d[^;\n]{0,20});([^;\n]{0,200});(.*)", re.DOTALL)
_COLUMN_NOISE = re.compile(r"[\W_]+|\.\d+$")  # pandas numbers repeated columns: Comment.1
_SAME_COLUMN = {"key": "issuekey", "comments": "comment", "label": "labels", "security": "securitylevel"}
_PEOPLE = ("reporter", "creator", "assignee", "watchers", "projectlead")


@dataclass(frozen=True, slots=True)
class _Row:
    line: int
    cells: dict[str, list[str]]  # a field with several values repeats its column

    def all(self, column: str) -> list[str]:
        return [cell for cell in self.cells.get(column, []) if cell]

    def one(self, column: str) -> str:
        return next(iter(self.all(column)), "")


def jira_delimiter(text: str) -> str | None:
    """The delimiter with which one of the first lines is a Jira header, if there is one."""
    for line in text[:1_000_000].splitlines()[:_HEADER_LINES]:
        for delimiter in ",;\t|":
            if _is_header(line.split(delimiter)):
                return delimiter
    return None


def jira_csv_records(text: str, delimiter: str, date_order: DateOrder | None) -> Iterator[Record]:
    # The first pass learns what only the whole file shows: the order of its dates, and the names of account ids.
    names: dict[str, str] = {}
    dates: list[str] = []
    for row in _rows(text, delimiter):
        if isinstance(row, _Row):
            dates += _dates(row)
            for role in _PEOPLE:
                pairs = zip(row.cells.get(f"{role}id", []), row.cells.get(role, []), strict=False)
                names.update(pair for pair in pairs if all(pair))
    order = date_order or infer_order(dates)
    row = None
    for row in _rows(text, delimiter):
        if isinstance(row, Failed):
            yield row
            continue
        try:
            yield from issue_records(_issue(row, order, names), groups=(), names=names)
        except BadInput as error:
            yield Failed(item=f"line {row.line}", cause=str(error))
    if row is None:
        raise BadInput("the CSV has a header but no issues")


def _column(heading: str) -> str:
    name = _COLUMN_NOISE.sub("", heading.lower())
    return _SAME_COLUMN.get(name, name)


def _is_header(cells: list[str]) -> bool:
    return any("summary" in cell[:20].lower() for cell in cells) and {"issuekey", "summary"} <= set(map(_column, cells))


def _rows(text: str, delimiter: str) -> Iterator[_Row | Failed]:
    csv.field_size_limit(limits.FILE_BYTES)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    while True:
        line = reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            yield Failed(item=f"line {line}", cause="a quotation mark is misplaced or never closed")
            continue
        if _is_header(cells):  # again and again where pages of an export were joined
            header = [_column(cell) for cell in cells]
        elif not header or not any(cells):
            continue
        elif any(cells[len(header) :]) or _is_cut(cells, header):
            yield Failed(item=f"line {line}", cause=f"the row has {len(cells)} cells, and the header {len(header)}")
        else:
            by_column = defaultdict(list)
            for column, cell in zip(header, cells, strict=False):
                by_column[column].append(cell)
            yield _Row(line, by_column)


def _is_cut(cells: list[str], header: list[str]) -> bool:
    """Jira writes every cell. A shorter row may have lost its security level or the end of its text."""
    return any(header[len(cells) :])


def _dates(row: _Row) -> list[str]:
    dates = [date for column in ("created", "updated", "resolved", "lastviewed", "duedate") for date in row.all(column)]
    return dates + [match[1] for match in map(_COMMENT.fullmatch, row.all("comment")) if match]


def _issue(row: _Row, order: DateOrder | None, names: dict[str, str]) -> Json:
    if not _ISSUE_KEY.fullmatch(key := row.one("issuekey").upper()):
        raise BadInput("the Issue key is missing or is not like OPS-7")
    category = row.one("statuscategory").lower()
    fields: Json = {
        "summary": row.one("summary"),
        "security": row.one("securitylevel"),
        "created": _time(row, "Created", order),
        "updated": _time(row, "Updated", order),
        "reporter": {"name": row.one("reporter") or row.one("creator")},
        "assignee": {"name": row.one("assignee")},
        "project": {"name": row.one("projectname")},
        "status": {"name": row.one("status"), "statusCategory": {"key": category if category == "done" else ""}},
        "resolution": row.one("resolution").lower() not in ("", "unresolved") or row.one("resolved"),
        "labels": row.all("labels"),
        "comment": {"comments": list(_comments(row, order, names))},
    }
    if "description" in row.cells:
        fields["description"] = row.one("description")
    return {"key": key, "fields": fields}


def _time(row: _Row, column: str, order: DateOrder | None) -> str | None:
    if not (text := row.one(column.lower())):
        return None
    if not (time := parse_date(text, order)):
        raise BadInput(f"{column} is not a date" + (f" in {order} order" if order else " such as 03/Nov/26 9:15 AM"))
    return time.isoformat()


def _comments(row: _Row, order: DateOrder | None, names: dict[str, str]) -> Iterator[Json]:
    """A CSV has no comment ids. The time and the author stand in for one, as an edit leaves them alone."""
    seen = Counter[str]()
    for cell in row.all("comment"):
        match = _COMMENT.fullmatch(cell)
        if match and (time := parse_date(match[1], order)):
            author = match[2].strip()
            anchor = f"{time:%Y%m%d%H%M} {author}"
            comment = {"created": time.isoformat(), "author": {"name": names.get(author, author)}, "body": match[3]}
        else:
            anchor, comment = cell, {"body": cell}
        seen[anchor] += 1
        yield comment | {"id": sha256(f"{anchor} {seen[anchor]}".encode(errors="replace")).hexdigest()[:16]}
