"""Turns a vault's edits and new notes into writes or proposals, within its person's rights."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from pydantic import ValidationError
from sqlalchemy import select

from ...access.check import viewing
from ...access.people import find_people
from ...access.rights import readable_space
from ...access.spaces import require_open
from ...schema.crypto import fingerprint
from ...schema.database import worker_session
from ...schema.errors import BadInput, Conflict, Forbidden, NotFound
from ...schema.requests import Edit, NewEntry
from ...schema.tables.access import Space
from ...schema.tables.knowledge import Entry
from ...schema.validation import explain
from ..entries.contribute import contribute, writes_at_once
from ..entries.history import current
from ..entries.read import access_entry
from ..entries.write import file_change, require_same_wall, restate
from ..review.reviewers import may_review
from .compile import Compiled, refresh
from .folder import as_text, opened
from .markdown import folder_of, wording
from .notes import INDEX, Note, read_note
from .registry import Vault, known_vault, save_vault, vault_id

FAILURES = ("conflict", "refused")
_HEADING = re.compile(r"# +([^\n]+)\n\s*(?=\S)")


@dataclass(frozen=True, slots=True)
class Pushed:
    path: str
    outcome: str  # edited, saved, proposed, conflict, refused, already ..., or on a dry run "would ..."
    detail: str = ""
    id: UUID | None = None  # of the entry whose note it is from now on


def push_vault(
    root: Path, person: str, *, dry_run: bool = False, overwrite: bool = False
) -> tuple[list[Pushed], Compiled | None]:
    """Each note stands alone: one that is refused stays as it is, and the others go through."""
    with opened(known_vault(vault_id(root)).folder) as folder:
        vault = _pushable(known_vault(vault_id(root)), person)
        notes = {path: _read(data) for path, data in folder.files.items()}
        pusher = _Pusher(vault, dry_run, overwrite, Counter(note.id for note in notes.values()))
        results = [each for path, note in notes.items() if (each := pusher.push(path, note))]
        if dry_run:
            return results, None
        return results, refresh(vault, folder, {each.path: each.id for each in results if each.id})


def _pushable(vault: Vault, person: str) -> Vault:
    with worker_session() as db:
        if find_people(db, [person]) != [vault.person]:
            raise BadInput(f"This is {vault.person}'s vault, and only they can push it, while they have access.")
    if vault.mirror:
        raise BadInput("This folder is a mirror, which is read-only.")
    return vault


def _read(data: bytes) -> Note:
    try:
        return read_note(as_text(data))
    except UnicodeDecodeError:
        note = read_note(as_text(data, "replace"))
        note.fault = "It is not UTF-8. Save it as that."
        return note


class _Pusher:
    def __init__(self, vault: Vault, dry_run: bool, overwrite: bool, copies: Counter[UUID | None]) -> None:
        self.vault, self.dry_run, self.overwrite, self.copies = vault, dry_run, overwrite, copies
        with worker_session() as db:
            self.spaces = {folder_of(path): path for path in db.scalars(select(Space.path))}

    def push(self, path: str, note: Note) -> Pushed | None:
        try:
            if note.id is None:
                return self._new(path, note)
            return self._edit(path, note, note.id) if note.id != INDEX and note.is_edited else None
        except Conflict as error:
            return Pushed(path, "conflict", str(error))
        except (BadInput, Forbidden, NotFound) as error:
            return Pushed(path, "refused", str(error))
        except ValidationError as error:
            return Pushed(path, "refused", explain(error.errors()))

    def _edit(self, path: str, note: Note, id: UUID) -> Pushed | None:
        _require_sound(note)
        if self.copies[id] > 1:
            raise BadInput("It is a copy of another note. Delete one of them, or put new text in a note of its own.")
        if not note.statement:
            raise BadInput("Its statement is empty. To take an entry out, use `onrecord entry archive`.")
        edit = Edit(statement=note.statement)
        with viewing(self.vault.caller, "vault.push", self.vault.scope) as viewer:
            entry = access_entry(viewer, id, lock=True)  # so that no change slips in after the check for a conflict
            if wording(entry.statement) == wording(note.statement):
                return None
            if not viewer.db.scalar(select(current()).select_from(Entry).where(Entry.id == id)):
                raise Conflict("The entry no longer stands. Delete the file to drop your edit.")
            if wording(entry.statement) != note.base and not self.overwrite:
                raise Conflict("The entry changed meanwhile. Delete the file to take that wording, or use --overwrite.")
            require_open(entry.audience.space)
            require_same_wall(viewer, entry)
            directly = may_review(viewer, [entry.audience_id])
            if self.dry_run:
                return Pushed(path, "would edit" if directly else "would propose", note.statement)
            if directly:
                restate(viewer, entry, edit, "edited")
                return Pushed(path, "edited", id=id)
            return Pushed(path, "proposed", str(file_change(viewer, entry, edit.statement, "Edited in a vault.")), id)

    def _new(self, path: str, note: Note) -> Pushed | None:
        folder = path.rpartition("/")[0]
        mark = fingerprint(folder, wording(note.statement))[:16]
        if not folder or folder.startswith("_") or not (note.body or note.fault) or mark in self.vault.sent:
            return None
        with viewing(self.vault.caller, "vault.push", self.vault.scope) as viewer:
            try:
                space = readable_space(viewer, self.spaces.get(folder, folder))
            except NotFound:
                viewer.db.rollback()
                return Pushed(path, "left alone", "Its folder is not a space that you read.")
            new = _new_entry(note, require_open(space))
            if self.dry_run:
                return Pushed(path, "would write" if writes_at_once(viewer, space) else "would propose", new.statement)
            made = contribute(viewer, space, new.statement, new.kind)
        if made.outcome == "saved":
            return Pushed(path, "saved", "The file was replaced by its entry's note.", made.entry_id)
        self.vault.sent.append(mark)
        save_vault(self.vault)
        return Pushed(path, made.outcome, str(made.proposal_id or made.entry_id or ""))


def _new_entry(note: Note, space: Space) -> NewEntry:
    _require_sound(note)
    fields = {str(name).lower(): value for name, value in note.fields.items()}
    if (fields.get("space") or space.path) != space.path:
        raise BadInput(f"Its front matter names another space than its folder, {space.path}.")
    statement = f"{heading[1].strip()}: {note.body[heading.end() :]}" if (heading := _HEADING.match(note.body)) else ""
    statement = Note(statement or note.body.removeprefix("# ")).statement
    return NewEntry.model_validate({"statement": statement, "kind": str(fields.get("kind") or "fact").lower()})


def _require_sound(note: Note) -> None:
    if note.fault:
        raise BadInput(note.fault)
    if re.search(r"[\x00-\x08\x0e-\x1b]", note.body):
        raise BadInput("It holds control characters, such as a terminal's colour codes. Remove them.")
