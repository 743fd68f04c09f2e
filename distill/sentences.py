"""Finds the prose in a text, sentence by sentence, with each sentence's place and heading."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

LONGEST = 700  # characters; anything longer without a full stop is cut at a comma or a space

Form = Literal["prose", "item", "row", "heading"]

_FENCE = re.compile(r"```|~~~|\{(?:code|noformat|quote)(?::[^{}\n]{0,80})?\}|<!--|-->")
_LINE = re.compile(r"[^\r\n]+")
_HEADING = re.compile(r"\s{0,3}(?:#{1,6}|h[1-6]\.)\s+\S.*|\s{0,3}\*{1,2}[^*\s.]+(?: [^*\s.]+){0,4}\*{1,2}:?\s*")
_RULE = re.compile(r"[-=_*|:+\s]+")
_BULLET = re.compile(r"\s*(?:[-*•#+]{1,3}|\d{1,2}[.)])\s+(?:\[[ xX]\]\s+)?")
_ROW = re.compile(r"\s*\|.*\||.* \| .* \| ")
_NOT_PROSE = re.compile(
    r"\s*(?:>|bq\. |\$ |//|#include|#define|at [\w.$/<>]+ ?\(|File \"|Traceback|Caused by:"
    r"|\[?\d{2,4}[-/]\d\d[-/]\d\d[ T]\d\d:|\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|[\w.]+(?:Error|Exception):|(?:SELECT|INSERT|UPDATE|DELETE) |def \w+\(|import [\w.]+$|[\w.\[\]]+ [-+]?= "
    r"|\[[^\]]+\]: \S+$)"
)
_SYMBOL = re.compile(r"[=_{}<>/#;|]|\w\(")
_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\beg)(?<!\bie)(?<!\bvs)(?<!\betc)(?<!\b[DM]r)(?<!\bapprox)(?<!\.\.)(?<!\.[A-Z])"
    r"[.!?][\"”')*]{0,2}(?=\s|“)|[。！？]"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str  # verbatim
    start: int
    form: Form

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def sentences(text: str) -> list[Sentence]:
    """Split a text into sentences, headings and table rows. Code, logs and quoted replies are left out."""
    found = []
    for start, end in _paragraphs(text):
        line = text[start:end]
        if len(line) <= 200 and (_HEADING.fullmatch(line) or _is_underlined(text, end)):
            form, spans = "heading", [(start, end)]
        elif len(line) <= LONGEST and _ROW.match(line):
            form, spans = "row", [(start, end)]
        elif bullet := _BULLET.match(line):
            form, spans = "item", _split(text, start + bullet.end(), end)
        else:
            form, spans = "prose", _split(text, start, end)
        for first, last in spans:
            if words := text[first:last].strip():
                found.append(Sentence(words, text.index(words, first), form))
    return found


def is_question(sentence: str) -> bool:
    """Tell a question from a statement, also from one that ends in a tag such as ", right?"."""
    return sentence.rstrip("\"”')*_! ").endswith(("?", "？")) and not re.search(r", \w{1,5}\?$", sentence[-10:])


def _split(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in [*(match.end() for match in _END.finditer(text, start, end)), end]:
        while stop - start > LONGEST:
            cuts = (text.rfind(mark, start + LONGEST // 3, start + LONGEST) + 1 for mark in ", ")
            cut = next(filter(None, cuts), start + LONGEST)
            yield start, cut
            start = cut
        yield start, stop
        start = stop


def _is_underlined(text: str, end: int) -> bool:
    return text[end : end + 6].lstrip("\r\n")[:3] == "==="


def _paragraphs(text: str) -> list[tuple[int, int]]:
    """Find the spans of the lines of prose, with wrapped lines put together."""
    spans: list[tuple[int, int]] = []
    for start, end in _unfenced(text):
        for line in _LINE.finditer(text, start, end):
            if _is_code(line[0]):
                continue
            if spans and _is_wrapped(text[spans[-1][0] : spans[-1][1]], text[spans[-1][1] : line.start()], line[0]):
                spans[-1] = (spans[-1][0], line.end())
            else:
                spans.append(line.span())
    return spans


def _is_code(line: str) -> bool:
    content = line.strip()
    if not content or _RULE.fullmatch(content) or _NOT_PROSE.match(line[:200]):
        return True
    return (content[-1] in "{}" and "{{" not in content) or content.endswith(");")


def _is_wrapped(before: str, gap: str, line: str) -> bool:
    last = before[-200:].rpartition("\n")[2].strip()
    if gap not in ("\n", "\r\n") or last.startswith(("#", "|")):
        return False
    if _BULLET.match(line) or line.lstrip().startswith(("#", "|")):
        return False
    first, is_open = line.lstrip()[0], last[-1].isalpha() or last[-1] in ",`"
    if len(last) < 50:  # an editor wraps early only before a long link
        return first == "[" and last[-1].islower()
    return first.islower() or (is_open and len(last) <= 120 and (len(last) > 60 or first in "[`("))


def _unfenced(text: str) -> Iterator[tuple[int, int]]:
    start, opened, closer = 0, 0, ""
    for fence in _FENCE.finditer(text):
        if closer and fence[0].startswith(closer):
            if closer != "-->" and _is_pasted_prose(text[opened : fence.start()]):
                yield opened, fence.start()
            start, closer = fence.end(), ""
        elif not closer and fence[0] != "-->":
            yield start, fence.start()
            opened, closer = fence.end(), "-->" if fence[0] == "<!--" else fence[0][:3]
    if not closer:
        yield start, len(text)


def _is_pasted_prose(block: str) -> bool:
    """People paste a whole transcript or mail between fences too."""
    return len(block) > 1500 and len(_SYMBOL.findall(block)) < len(block) / 200 < block.count(". ") + block.count(".\n")
