"""Answers a mention in Slack. The thread gets what all who can open the channel may read, and the asker the rest."""

import textwrap
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ..access.caller import Caller
from ..connectors.slack.messages import ts_time
from ..connectors.slack.posting import Bot, Line, Question
from ..memory.search.ask import NOTHING, Answer, ask
from ..memory.sources.events import sharing_credential
from ..schema.database import worker_session
from ..schema.errors import Unavailable
from ..schema.facts import fact, set_fact
from ..schema.limits import QUESTION_CHARACTERS
from ..schema.requests import AskRequest
from ..schema.tables.access import Account, Person
from ..schema.tables.sources import Fact
from .connecting import access_to, live_source
from .members import refresh

TOO_LATE = timedelta(days=1)  # a question is remembered as answered for this long, and is never answered later
ANSWERED = "answered:"
EXCERPT = 500

UNLINKED = "Your Slack account is not linked to a person in OnRecord, so I cannot answer. An admin can link it."
NO_QUESTION = f"Mention me with a question of up to {QUESTION_CHARACTERS:,} characters."
FOR_YOU = "Only you can see this. You may read more on it than everyone who can open this channel:"


def answer_mention(key: str, mention: str) -> None:
    channel_id, ts = mention.split(":")
    with worker_session() as db:
        if fact(db, ANSWERED + mention) or ts_time(ts) < datetime.now(UTC) - TOO_LATE:
            return
        keys = sharing_credential(db, key)
    for each in keys:
        bot = Bot(access_to(live_source(each)))
        if question := bot.question(channel_id, ts):
            if any(failed.item == question.group for failed in refresh(each)):
                raise Unavailable("Slack did not list the channel's members, so a question waits.")
            _reply(bot, question)
            break
    with worker_session() as db:
        _remember(db, mention)


def _reply(bot: Bot, question: Question) -> None:
    asker = select(Person.id).join(Account, Account.person_id == Person.id).where(Account.key == question.account)
    # Another company's workspace could give its member anyone's email, and so get that person's answers.
    vouched = Account.source_id.is_not(None) | Account.linked_by.is_not(None)
    with worker_session() as db:
        person_id = db.scalar(asker.where(vouched, Account.active, Person.active))
    if person_id is None:
        return bot.whisper(question, [Line(UNLINKED)])
    if not 0 < len(question.text) <= QUESTION_CHARACTERS:
        return bot.whisper(question, [Line(NO_QUESTION)])

    caller = Caller(person_id=person_id, app="slack-bot", is_agent=True)
    asked = partial(AskRequest, question=question.text, channel=question.channel.name)
    shared = _without_questions(ask(caller, asked(destination=question.group)), question)
    bot.answer(question, _lines(shared))  # before the asker's own answer is even worked out
    own = _without_questions(ask(caller, asked()), question)
    rest = [Line(FOR_YOU), *_lines(own)] if _drawn_on(own) - _drawn_on(shared) else []
    if rest := rest + [Line(notice, small=True) for notice in own.notices]:
        bot.whisper(question, rest, answered=True)


def _without_questions(answer: Answer, question: Question) -> Answer:
    """A question to the bot is a message too, and would be its own best lead."""
    return answer.model_copy(update={"leads": [lead for lead in answer.leads if question.bot_name not in lead.text]})


def _drawn_on(answer: Answer) -> set[object]:
    cited = ((each.entry_id, each.quote) for each in answer.citations)
    return {*cited, *(hit.id for hit in (*answer.leads, *answer.related))}


def _lines(answer: Answer) -> list[Line]:
    lines = [Line(NOTHING if answer.basis == "leads" and not answer.leads else answer.answer)]
    for each in answer.citations:
        said = (
            _quoted(each.quote, each.speaker, each.title, at=each.at)
            if each.quote
            else "An entry with no quote to show"
        )
        lines.append(Line(f"[{each.number}] {said}", each.url, small=True))
    for lead in answer.leads:
        state = lead.ticket and " and assigned to ".join(filter(None, [lead.ticket.state, lead.ticket.assignee]))
        said = _quoted(lead.highlight, lead.speaker, state, lead.title, at=lead.at)
        lines.append(Line(f"Lead, not reviewed: {said}", lead.url, small=True))
    for hit in answer.related:
        lines.append(Line(f"Related, not an answer: {_quoted(hit.text)}", hit.url, small=True))
    return lines


def _quoted(text: str, *about: str | None, at: datetime | None = None) -> str:
    origin = textwrap.shorten(", ".join(filter(None, about)), EXCERPT, placeholder="…")
    if at and f"{at:%Y-%m-%d}" not in origin:
        origin = f"{origin}, {at:%Y-%m-%d}".removeprefix(", ")
    return f"“{text[:EXCERPT]}{'…' * (len(text) > EXCERPT)}” {origin}".strip()


def _remember(db: Session, mention: str) -> None:
    now = datetime.now(UTC)
    db.execute(delete(Fact).where(Fact.name.startswith(ANSWERED), Fact.value < f"{now - 2 * TOO_LATE:%Y%m%d}"))
    set_fact(db, ANSWERED + mention, f"{now:%Y%m%d}")
