"""Reads a capture as lines: each sentence or table row, with its speaker and what it stands under."""

import re
from dataclasses import dataclass

from ..schema.drafts import Material, Quote
from .markup import plain, without_struck_out
from .sentences import Form, sentences

_LEVEL = re.compile(r"\s*(?:(#+)|h(\d)\.)")
_BELOW_ALL = 7  # the level of a heading that is only bold or underlined
_CELL = re.compile(r"(?<!\\)\|+")
_SAYS_NOTHING = re.compile(r"[\W\d]*|https?://\S+|n/a", re.IGNORECASE)
_HEADER_RULE = re.compile(r"[ \t]*\r?\n[ |:]*-{2,}[-|: ]*(?:\r?\n|$)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    quote: Quote
    start: int  # in its turn
    marked: str  # the quote less what is struck out; a row with its columns' names
    text: str  # without markup and links' addresses
    speaker: str
    form: Form
    headings: tuple[str, ...]  # outermost first
    introduction: str  # for an item, the line that introduces its list


def read_lines(material: Material) -> list[Line]:
    """List the lines in order. Headings, table headers and what is struck out are not among them."""
    lines: list[Line] = []
    headings: dict[int, str] = {}
    columns: list[str] = []
    introduction = ""
    for index, turn in enumerate(material.turns):
        if material.kind == "message":  # only a document's heading reaches into the next turn
            headings, introduction = {}, ""
        standing = without_struck_out(turn.text)
        for sentence in sentences(standing):
            marked = sentence.text
            if sentence.form == "heading":
                level = _level(marked)
                headings = {depth: text for depth, text in headings.items() if depth < level}
                headings[level], introduction = plain(marked, addresses=False).strip("#: "), ""
                continue
            if sentence.form == "row":
                if _HEADER_RULE.match(standing, sentence.end) or marked.startswith("||"):
                    columns = [plain(cell) for cell in _cells(marked)]
                    continue
                marked = _row(_cells(marked), columns)
            if not (text := plain(marked, addresses=False)):
                continue
            lines.append(
                Line(
                    quote=Quote(turn=index, text=turn.text[sentence.start : sentence.end]),
                    start=sentence.start,
                    marked=marked,
                    text=text,
                    speaker=turn.speaker,
                    form=sentence.form,
                    headings=tuple(headings.values()),
                    introduction=introduction if sentence.form == "item" else "",
                )
            )
            if sentence.form != "item":
                introduction = text if text.endswith(":") else ""
    return lines


def _level(heading: str) -> int:
    mark = _LEVEL.match(heading)
    return _BELOW_ALL if mark is None else len(mark[1]) if mark[1] else int(mark[2])


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL.split(row.strip().strip("|"))]


def _row(cells: list[str], columns: list[str]) -> str:
    """Word a row. A cell that is a sentence speaks for itself, and any other needs its column's name."""
    names = columns if len(columns) == len(cells) else [""] * len(cells)
    has_sentence = any(len(plain(cell, addresses=False).split()) > 5 for cell in cells)
    worded = []
    for name, cell in zip(names, cells, strict=True):
        text = plain(cell, addresses=False)
        # Beside a sentence, a bare first number or a linked time only indexes the row.
        indexes = has_sentence and _SAYS_NOTHING.fullmatch(text) and (cell is cells[0] or "http" in cell)
        if text and not indexes:
            worded.append(cell.rstrip(".") if not name or len(text.split()) > 5 else f"{name}: {cell}")
    return "; ".join(worded)
