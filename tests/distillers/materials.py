from onrecord.distill.distiller import distill
from onrecord.schema.drafts import Material, Turn

SPEAKERS = ("Ana", "Ben")


def thread(*turns, title="#general, 2026-03-02", kind="message", **rest):
    """Plain texts are said by Ana and Ben in turn."""
    said = (Turn(text=turn, speaker=SPEAKERS[n % 2]) if isinstance(turn, str) else turn for n, turn in enumerate(turns))
    return Material(title=title, kind=kind, turns=tuple(said), **rest)


def drafts(material):
    return distill(material, local_only=False).drafts


def statements(*turns, **rest):
    return [draft.statement for draft in drafts(thread(*turns, **rest))]
