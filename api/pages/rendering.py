"""Templates, and the filters that keep captured text as text."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from difflib import SequenceMatcher
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, get_args

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ...memory.search.words import matches
from ...schema.drafts import EntryKind

STATIC = Path(__file__).with_name("static")
AROUND_QUOTE = 300  # characters shown on each side of a quote in a long message

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_UNITS = ("day", 86_400), ("hour", 3_600), ("minute", 60)


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    page = _templates().get_template(f"{template}.html").render(values)
    return HTMLResponse(page.encode(errors="replace"), status, HEADERS)


def web_link(url: str | None) -> str | None:
    """Only these are ever clickable."""
    return url if url and re.match(r"https?://[^\s/]", url, re.IGNORECASE | re.ASCII) else None


def marked(text: str, quotes: Sequence[str]) -> Markup:
    """The text with its quotes highlighted. A long stretch without one is shortened, and says so."""
    parts, done = [], 0
    for start, end in sorted((at, at + len(quote)) for quote in quotes if (at := text.find(quote)) >= 0):
        start = max(start, done)
        if start < end:
            parts += [_shortened(text[done:start], head=bool(done), tail=True), _tagged("mark", text[start:end])]
            done = end
    return Markup("").join([*parts, _shortened(text[done:], head=True, tail=False)])


def clock(milliseconds: int) -> str:
    """Show a time offset as a player does."""
    return str(timedelta(seconds=milliseconds // 1000))


def matched(text: str, stems: Sequence[str]) -> Markup:
    """Highlight the words that a search looked for."""
    parts, done = [], 0
    for start, end in matches(text, stems) if stems else ():
        parts += [text[done:start], _tagged("mark", text[start:end])]
        done = end
    return Markup("").join([*parts, text[done:]])


def changes(text: str, other: str, tag: str) -> Markup:
    """The text, with the words that the other lacks in `tag`."""
    words = text.split()
    blocks = SequenceMatcher(None, _bare(text), _bare(other)).get_opcodes()
    runs = [(kind, " ".join(words[start:end])) for kind, start, end, _, _ in blocks if start < end]
    return Markup(" ").join(run if kind == "equal" else _tagged(tag, run) for kind, run in runs)


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def day(moment: datetime | None) -> str:
    return f"{moment.day} {moment:%b %Y}" if moment else ""


def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if abs(seconds) > 30 * 86_400:
        return day(moment)
    span = next((plural(round(abs(seconds) / size), unit) for unit, size in _UNITS if abs(seconds) >= size), None)
    return "just now" if span is None else f"{span} ago" if seconds > 0 else f"in {span}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return next((plural(round(seconds / size), unit) for unit, size in _UNITS if seconds >= size), f"{seconds:.1f} s")


def _bare(text: str) -> list[str]:
    return [word.lower().rstrip(".,;:") for word in text.split()]


def _tagged(tag: str, text: str) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(tag, text)


def _shortened(text: str, *, head: bool, tail: bool) -> Markup:
    if len(text) <= AROUND_QUOTE * (head + tail) + 100:
        return escape(text)
    ends = text[:AROUND_QUOTE] if head else "", text[-AROUND_QUOTE:] if tail else ""
    return Markup('{}<span class="muted"> […] </span>{}').format(*ends)


@cache
def static_path() -> str:
    """It changes with the files, so that no browser keeps an old script."""
    return "/static/" + sha256(b"".join(path.read_bytes() for path in sorted(STATIC.iterdir()))).hexdigest()[:8]


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = web_link, marked, matched, changes, plural, day, ago, duration, clock
    templates.filters |= {each.__name__: each for each in filters}
    templates.filters["number"] = "{:,}".format
    values: dict[str, Any] = {"STATIC": static_path(), "KINDS": get_args(EntryKind)}
    templates.globals |= values
    return templates
