"""Handbook pages written as HTML fragments, with optional Jekyll front matter."""

import html
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from onrecord.connectors.files.reader import read_file
from onrecord.schema.records import Capture


def captures(text: str, path: str) -> Iterator[Capture]:
    """Reduce the page to Markdown and read it as the product reads any document."""
    found = re.search(r"^title:\s*(.+)$", text, re.MULTILINE)
    title = found[1].strip("\"' ") if found else Path(path).stem
    body = re.sub(r"\A---.*?---|\{%.*?%\}|<!--.*?-->", "", text, flags=re.DOTALL)
    body = " ".join(body.split())
    body = re.sub(r"<h[1-6]\b[^>]*>\s*", "\n\n## ", body)
    body = re.sub(r"<li\b[^>]*>\s*", "\n- ", body)
    body = re.sub(r"</(?:p|h[1-6]|ul|ol|div|tr)>\s*", "\n\n", body)
    body = html.unescape(re.sub(r"<[^>]+>", "", body))
    lines = "\n".join(line.strip() for line in body.splitlines())
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page.md"
        page.write_text(f"# {title}\n\n{lines}\n", encoding="utf-8")
        yield from (item for item in read_file(page) if isinstance(item, Capture))
