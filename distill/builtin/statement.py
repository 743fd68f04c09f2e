"""Makes a chosen line stand alone. It adds what the line leans on, and changes as few words as it can."""

import re

from ...schema.drafts import Material, Quote
from ..lines import Line
from ..markup import plain
from ..models.worth import Worth
from ..sentences import is_question
from .speech import tidy

LONGEST = 300  # context is added only up to this length
FOLLOWS = 0.3  # the chance from which the line before is taken in
ALONE = 0.6  # the chance below which the subject is added
SUBJECT_CHARACTERS = 110
FRAGMENT_WORDS = 6

_PROPOSAL = re.compile(r"(?:(?:should|shall|can|could) we|(?:how|what) about we|why don't we|we could) (.+?)\W*", re.I)
_YES = re.compile(
    r"(?:(?:yes|yep|yeah|ok(?:ay)?|sure|agreed|\+1|sounds good|let's do (?:that|it)|go ahead|do it)[\s,.!]*)+", re.I
)
_WHICH = re.compile(r"(?:what|when|where|who)(?:['’]s| is| are) ((?:the|our) .+)\?", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"(?<![\w./`-])(?:I|i(?=[ '’])|[Mm]y|me)(?![\w./`-]\w|\w)")
_I_DO = re.compile(
    r"(?<![\w./`-])[Ii](?:['’](?P<short>m|ll|ve|d)| (?P<irregular>am|have|do|don't)"
    r"|(?P<same> (?:will|would|can|could|should|must|was|had|did|\w{2,}[^e\W]ed))"
    r"| (?P<plain>own|lead|maintain|run|manage|handle|think|believe|propose|suggest|recommend|want|need|use|plan))\b"
)
_THIRD_PERSON = {"m": "is", "ll": "will", "ve": "has", "d": "would", "am": "is", "have": "has", "do": "does"}


def statement_of(line: Line, before: Line | None, worth: Worth, material: Material) -> tuple[str, list[Quote]]:
    """Word a line as a statement, and list the quotes that it rests on."""
    own = worded(line, material)
    if before and is_question(before.text) and _is_reply(line, before, worth):
        statement, quotes = _settled(before, line, material), [before.quote, line.quote]
    elif before and worth.follows >= FOLLOWS and len(joined := f"{worded(before, material)} {own}") <= LONGEST:
        statement, quotes = joined, [before.quote, line.quote]
    elif line.introduction and len(line.introduction) + len(own) < LONGEST:
        statement, quotes = f"{line.introduction} {own}", [line.quote]
    else:
        statement, quotes = own, [line.quote]
    return _with_subject(statement, line, worth, material), quotes


def worded(line: Line, material: Material) -> str:
    """Give a line's own words as a sentence, with its speaker's name for "I"."""
    linked = plain(line.marked)
    text = tidy(linked if len(linked) <= LONGEST - 60 else line.text, spoken=material.kind == "transcript")
    text = re.sub(r"^[Ll]et['’]?s (?:just |all )?", "We will ", text)
    if line.speaker and _FIRST_PERSON.search(text):
        named = re.sub(r"(?<![\w./`-])[Mm]y(?= )", lambda _: f"{line.speaker}'s", text)
        named = _I_DO.sub(lambda verb: line.speaker + _in_third_person(verb), named)
        if _FIRST_PERSON.search(named) or '"' in text or "“" in text:
            return f"{line.speaker}: {as_sentence(text)}"
        text = named
    return as_sentence(text)


def as_sentence(text: str) -> str:
    """Give a text its capital and its full stop. `kubectl`, iOS and a closing address are left as they are."""
    text = text.strip().rstrip(",;:!…–— ")
    first = text.partition(" ")[0]
    if first.replace("'", "").rstrip(",:").isalpha() and first.islower():
        text = text[0].upper() + text[1:]
    is_closed = text.endswith((".", "?", '."', ".”", "。")) or text.rpartition(" ")[2].startswith("http")
    return text if is_closed else f"{text}."


def _is_reply(line: Line, question: Line, worth: Worth) -> bool:
    leans = worth.follows >= FOLLOWS or worth.alone < ALONE or len(line.text.split()) <= FRAGMENT_WORDS
    return leans and not is_question(line.text) and len(question.text) + len(line.text) < LONGEST


def _settled(question: Line, reply: Line, material: Material) -> str:
    asked = tidy(plain(question.marked), spoken=material.kind == "transcript")
    if _YES.fullmatch(reply.text) and " or " not in asked and (proposal := _PROPOSAL.fullmatch(asked)):
        return f"We agreed to {proposal[1]}."
    if len(reply.text.split()) <= FRAGMENT_WORDS + 2 and (thing := _WHICH.fullmatch(asked)):
        answer = worded(reply, material)
        return as_sentence(
            f"{thing[1]}: {reply.text[0] if answer[0].lower() == reply.text[0] else answer[0]}{answer[1:]}"
        )
    return f"{as_sentence(asked)} {worded(reply, material)}"


def _in_third_person(verb: re.Match[str]) -> str:
    if verb["same"] or verb["plain"]:
        return verb["same"] or f" {verb['plain']}s"
    return " " + _THIRD_PERSON.get(verb["short"] or verb["irregular"], "doesn't")


def _with_subject(statement: str, line: Line, worth: Worth, material: Material) -> str:
    """Name the ticket, or the document and section, that a statement is about."""
    title = plain(material.title, addresses=False).rstrip(".:")
    if material.finished is not None:
        state = "closed issue " * material.finished  # its fault may be gone
        subjects = [state + title] if line.text.rstrip(".") not in title else []
        subjects.append(state + title.partition(": ")[0])
    elif worth.alone >= ALONE or material.kind == "message":
        return statement
    else:
        section = [heading for heading in line.headings[-1:] if heading != title]
        subjects = [" › ".join([title] * (" " in title or not section) + section), *section]
        subjects = [each for each in subjects if material.kind != "transcript" or line.headings]
    fitting = (
        each for each in subjects if len(each) <= SUBJECT_CHARACTERS and len(statement) + len(each) + 3 <= LONGEST
    )
    subject = next(fitting, "")
    if not subject or subject.lower() in statement.lower():
        return statement
    return f"{statement.removesuffix('.')} ({subject})."
