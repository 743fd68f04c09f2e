"""All imports into a space share a source, so each capture also notes the file or folder that it came in."""

from collections.abc import Sequence

from sqlalchemy import func, update

from ...schema.crypto import digest
from ...schema.database import worker_session
from ...schema.errors import BadInput
from ...schema.tables.captures import Capture
from ...schema.tables.sources import Source
from ..captures.store import lock_source
from ..typed import screen_typed

UNNAMED = "unnamed"


def import_name(file_name: str, *, topics: bool) -> str:
    """Screen a file's or folder's name, as it is stored and shown to reviewers."""
    try:
        return screen_typed(file_name.encode(errors="replace").decode(), topics=topics).text.strip() or UNNAMED
    except BadInput:
        return UNNAMED


def note_import(source: Source, name: str, external_ids: Sequence[str]) -> None:
    """Put these captures under this import, unless an earlier one brought them."""
    theirs = Capture.source_id == source.id, Capture.external_key == func.any([digest(id) for id in external_ids])
    unnoted = update(Capture).where(*theirs, Capture.state == "stored", Capture.imported.is_(None))
    with worker_session() as db:
        lock_source(db, source)
        db.connection().execute(unnoted.values(imported=name))
