"""Keeps an entry's citation honest when a person rewords it."""

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from ...distill.support import doubts_in
from ...schema.drafts import Quote
from ...schema.errors import BadInput
from ...schema.tables.captures import Capture, Segment
from ...schema.tables.knowledge import Entry, Evidence
from ..captures.reading import Reading, read_for_distilling

OWN_STATEMENT = "Its quote does not support the new wording, so it is on record as your own statement, with no quote."


def check_quotes(db: Session, entry: Entry, by: str, quote: str | None = None) -> None:
    """Leave an entry cited only if its quotes, or this other quote from its source, support its statement.

    Otherwise it becomes this person's own. Its quotes are then kept but not shown, so that its source stays in charge.
    """
    basis = Evidence.entry_id == entry.id, ~Evidence.corroborates
    rows = db.execute(select(Evidence, Capture).join_from(Evidence, Segment).join(Capture).where(*basis)).all()
    if not rows:
        if quote:
            raise BadInput("quote: this entry was not drawn from a source, so it cannot take one.")
        return
    reading = read_for_distilling(db, rows[0].Capture)
    turns = {id: turn for turn, id in enumerate(reading.segment_ids)}
    quotes = [Quote(turn=turns[each.segment_id], text=each.quote) for each, _ in rows if each.segment_id in turns]
    if quote:
        quotes = [_located(reading, quote)]
    is_supported = bool(quotes) and not doubts_in(reading.material, [(entry.statement, quotes)])[0]
    if quote and not is_supported:
        raise BadInput("quote: it does not support the statement. Pick another, or leave it out to own the statement.")
    if quote:
        db.execute(delete(Evidence).where(*basis))
        db.add(Evidence(entry_id=entry.id, segment_id=reading.segment_ids[quotes[0].turn], quote=quote))
    if is_supported:
        entry.origin = "reviewed"
    else:
        entry.origin, entry.author_id = "written", by


def is_drawn_from_a_source(db: Session, entry: Entry) -> bool:
    return bool(db.scalar(select(exists().where(Evidence.entry_id == entry.id, ~Evidence.corroborates))))


def _located(reading: Reading, quote: str) -> Quote:
    for index, turn in enumerate(reading.material.turns):
        if quote in turn.text:
            return Quote(turn=index, text=quote)
    raise BadInput("quote: it is not found word for word in one message or paragraph of the entry's source.")
