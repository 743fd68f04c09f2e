"""What callers ask for. REST, MCP, the pages and the command line all build these."""

import re
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from . import limits
from .drafts import EntryKind


def _storable(value: Any) -> Any:
    """Postgres takes neither NUL nor half a surrogate pair."""
    return value.replace("\0", " ").encode(errors="replace").decode() if isinstance(value, str) else value


def _end_of_day(value: Any) -> Any:
    is_bare_date = isinstance(value, str) and len(value) == len("2026-01-31") and value[4] == "-"
    return datetime.combine(date.fromisoformat(value), time.max) if is_bare_date else value


def _dated(value: Any) -> Any:
    """Pydantic would take a bare year for seconds since 1970."""
    if not re.match(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError("must be a date such as 2026-03-31, with or without a time")
    return value


def _in_utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _words(most: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=most)


Name = Annotated[str, _words(320), BeforeValidator(_storable)]
QuestionText = Annotated[str, _words(limits.QUESTION_CHARACTERS), BeforeValidator(_storable)]
StatementText = Annotated[str, _words(limits.STATEMENT_CHARACTERS), BeforeValidator(_storable)]
Limit = Annotated[int, Field(ge=1, le=limits.PAGE_SIZE)]
Moment = Annotated[datetime, AfterValidator(_in_utc), BeforeValidator(_dated)]
Day = Annotated[date, BeforeValidator(_dated)]
AsOf = Annotated[Moment, BeforeValidator(_end_of_day)]


class Request(BaseModel):
    # A misspelt `recipients` that was ignored would widen an answer.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Scope(Request):
    """What a caller declares about a request. It can only narrow."""

    recipients: Annotated[list[Name], Field(max_length=10_000)] | None = Field(
        default=None, description="Person ids or emails. Only what all of them may also read is used."
    )
    destination: Name | None = Field(
        default=None, description="A synced channel or a space. Only what all its readers may also read is used."
    )
    space: Name | None = Field(default=None, description="Only this space and those under it.")
    place: Name | None = Field(default=None, description="The space being worked in. It sets the client wall.")
    git_remote: Name | None = Field(default=None, description="Finds the place through a mapping.")
    jira_project: Name | None = Field(default=None, description="Finds the place through a mapping.")
    channel: Name | None = Field(default=None, description="Finds the place through a mapping.")
    purpose: Name | None = Field(default=None, description="`outside_reply` when the text will leave the company.")
    model: Name | None = Field(default=None, description="The model that will read the reply, for usage figures.")
    token_budget: int | None = Field(default=None, ge=50, le=1_000_000, description="About how long the reply may be.")
    format: Literal["json", "markdown"] = Field(default="json", description="`markdown` gives the reply as text.")

    @property
    def is_outside_reply(self) -> bool:
        return self.purpose is not None and "outside" in self.purpose.lower()


class Filters(Request):
    """What narrows entries and passages within a space."""

    kind: EntryKind | None = Field(default=None, description="Only entries of this kind, and no passages.")
    source: Name | None = Field(default=None, description="Only what came from the source with this key.")
    person: Name | None = Field(default=None, description="Part of the name of whoever said or wrote it.")
    since: Day | None = Field(default=None, description="Only what was said on or after this day.")
    until: Day | None = Field(default=None, description="Only what was said on or before this day.")


class Retrieval(Filters, Scope):
    """What a search and a question have in common."""

    as_of: AsOf | None = Field(default=None, description="What was on record at this time.")


class SearchRequest(Retrieval):
    query: QuestionText = Field(description='Words, a "quoted phrase", an identifier or a ticket key.')
    limit: Limit = Field(default=10, description="The most hits to return.")


class AskRequest(Retrieval):
    question: QuestionText = Field(description="One question, in plain words.")
    compose: bool = Field(
        default=False, description="Also have the configured LLM write a short, cited answer. It takes seconds."
    )


class QueueFilter(Request):
    mine: bool = Field(default=True, description="False adds what was handed to others but I may still review.")
    parked: bool = Field(
        default=False, description="The proposals that aged or overran a budget, instead of the pending ones."
    )
    space: Name | None = None
    source: Name | None = None
    container: Name | None = Field(default=None, description="A channel, project or repository.")
    imported: Name | None = Field(default=None, description="The name of an imported file or folder.")
    kind: EntryKind | None = None
    issues: Literal["open", "finished"] | None = None


class QueueRequest(QueueFilter):
    limit: Limit = 20
    cursor: Name | None = None


class BulkRequest(QueueFilter):
    action: Literal["approve", "reject"]
    reason: StatementText | None = None
    confirm: Name | None = Field(
        default=None, description="The `confirm` of the count. Without it, nothing is decided."
    )


class Ticked(Request):
    proposals: Annotated[list[UUID], Field(min_length=1, max_length=1_000)] = Field(description="Their ids.")
    action: Literal["approve", "reject"] = "approve"
    reason: StatementText | None = Field(default=None, description="Rejecting needs one.")


class Wording(Request):
    statement: StatementText | None = None
    confirm_on: date | None = Field(default=None, description="When its reviewer is asked whether it still holds.")


class Edit(Wording):
    quote: StatementText | None = Field(
        default=None, description="Other words from the same source, verbatim, that support the statement."
    )


class Approval(Edit):
    """With none of the last three, the proposal's own `target` is superseded."""

    supersedes: Name | None = Field(default=None, description="The id of the entry that this replaces.")
    same_as: Name | None = Field(
        default=None, description="The id of an entry that says this already. The quote joins it, and no entry is made."
    )
    both_hold: bool = Field(default=False, description="It replaces nothing, whatever was guessed.")

    @model_validator(mode="after")
    def _one_verdict(self) -> Self:
        if sum(map(bool, (self.supersedes, self.same_as, self.both_hold))) > 1:
            raise ValueError("give only one of supersedes, same_as and both_hold")
        if self.same_as and (self.statement or self.quote or self.confirm_on):
            raise ValueError("same_as makes no entry, so it takes no statement, quote or date")
        return self


class Rejection(Request):
    reason: StatementText


class NewEntry(Wording):
    statement: StatementText  # pyright: ignore[reportGeneralTypeIssues, reportIncompatibleVariableOverride]
    space: Name | None = Field(default=None, description="Default: the company's.")
    kind: EntryKind = "fact"
    supersedes: Name | None = Field(default=None, description="The id of the entry that this replaces.")


class RelatedRequest(Request):
    statement: StatementText
    space: Name | None = Field(default=None, description="Where it would be written. Default: the company's.")


class Replacement(Request):
    supersedes: Name = Field(description="The id of the entry that this one replaces.")


class ChangeRequest(Request):
    statement: StatementText | None = Field(
        default=None, description="The new wording. Without one, it asks to archive."
    )
    reason: StatementText


class Marks(Request):
    """Only a lead of the entry's space sets these."""

    must_apply: bool | None = Field(default=None, description="Always in a context pack.")
    external_ok: bool | None = Field(default=None, description="May be used in a reply that leaves the company.")
    canonical: bool | None = Field(default=None, description="Mirrored to a Markdown folder.")
