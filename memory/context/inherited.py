"""The audiences whose entries hold at a place, and a digest of their state that is quick to take."""

from dataclasses import dataclass

from sqlalchemy import text

from ...access.check import Viewer
from ...access.paths import teams_above
from ...access.places import Place

_READABLE = """
    FROM audiences JOIN spaces ON spaces.id = space_id JOIN audience_versions ON audience_id = audiences.id
    WHERE audiences.id = ANY((SELECT current_setting('onrecord.audiences')::int[])::int[])
"""
_DIGEST = (
    "SELECT md5(coalesce(string_agg(concat(audiences.id, ':', version, ':', path), ',' ORDER BY audiences.id), ''))"
)
# An entry ends with no write that would raise a version.
_ENDED = "SELECT coalesce(max(last_day)::text, '') FROM entries WHERE last_day < current_date"
# It covers all that is readable, as an entry elsewhere can supersede one that is inherited.
_STANDPOINT = text(
    f"SELECT teams, principals, ({_DIGEST} {_READABLE}) || ({_ENDED}) AS state FROM people WHERE id = :id"
)
_INHERITED = text(
    f"""
    SELECT audiences.id, kind = 'company' AS company {_READABLE}
    AND (kind = 'company' OR path = ANY(:paths) OR spaces.id = :client OR starts_with(path || '/', :own))
    """
)
_STATE_HERE = text(
    f"""
    SELECT ({_DIGEST} {_READABLE} AND audiences.id = ANY(:here))
        || ({_ENDED} AND audience_id = ANY(:here)) || count(*)
    FROM supersessions JOIN entries ON entries.id = old_id
    WHERE supersessions.audience_id <> ALL(:here) AND entries.audience_id = ANY(:here)
    """
)


@dataclass(frozen=True, slots=True)
class Standpoint:
    place: Place
    teams: list[str]  # the home team, which is the first in org.yaml, comes first
    state: str  # changes only when something that this caller may read does


@dataclass(frozen=True, slots=True)
class Inherited:
    near: list[int]  # the place's, its client's, the caller's teams' and their own
    company: list[int]


def standpoint(viewer: Viewer) -> Standpoint:
    row = viewer.db.connection().execute(_STANDPOINT, {"id": viewer.caller.person_id}).first()
    listed, principals, state = row or ([], [], "")
    held = [name.removeprefix("team:") for name in principals if name.startswith("team:")]
    teams = list(dict.fromkeys([*listed, *held]))
    if viewer.place or not teams or viewer.caller.is_bot:
        return Standpoint(viewer.place or Place(path=None, by="none"), teams, state)
    return Standpoint(Place(path=f"Teams/{teams[0]}", by="home team"), teams, state)


def inherited(viewer: Viewer, at: Standpoint) -> Inherited:
    paths = [f"Teams/{team}" for team in at.teams] + ([at.place.path] if at.place.path else [])
    paths += [above for path in paths for above in teams_above(path)]
    values = {"paths": paths, "client": viewer.client_id, "own": f"People/{viewer.caller.person_id}/"}
    rows = viewer.db.connection().execute(_INHERITED, values).all()
    return Inherited([id for id, company in rows if not company], [id for id, company in rows if company])


def state_here(viewer: Viewer) -> str:
    """Slower than `Standpoint.state`, and unmoved by what does not bear on this place."""
    here = inherited(viewer, standpoint(viewer))
    return viewer.db.connection().execute(_STATE_HERE, {"here": here.near + here.company}).scalar_one()
