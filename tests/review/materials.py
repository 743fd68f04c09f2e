"""What the review tests say, and how they look at the outcome."""

import json
from datetime import datetime
from uuid import uuid4

BERLIN = "We decided to hold the summit in Berlin."
VIENNA = "We decided to move the summit to Vienna."
PRAGUE = "We decided to move the summit to Prague."
GERMANY = "The summit will take place in the German capital."
INVOICES = "Invoices must be paid within 30 days."


def say(company, *texts, on=None, hook=None, **fields):
    """Post one capture, distil it, and return its id."""
    dated = {"occurredAt": f"{on}T09:00:00Z"} if on else {}
    id = (hook or company.webhook()).capture(uuid4().hex, *texts, **dated, **fields)["id"]
    company.process()
    return id


def waiting(api, **filters):
    return {each["statement"]: api.ok("GET", f"/v1/proposals/{each['id']}") for each in api.proposals(**filters)}


def standing(api, **filters):
    return {each["statement"] for each in api.ok("GET", "/v1/entries", **filters)["entries"]}


def slack_export(folder, channel, *messages):
    """Write an export with one public channel. Each message is a day and a text."""
    (folder / channel).mkdir(parents=True)
    ana = {"id": "U1", "team_id": "T1", "name": "ana", "real_name": "Ana", "profile": {"email": "ana@example.com"}}
    (folder / "users.json").write_text(json.dumps([ana]))
    (folder / "channels.json").write_text(json.dumps([{"id": f"C{channel}", "name": channel, "members": ["U1"]}]))
    for day, text in messages:
        ts = f"{datetime.fromisoformat(f'{day}T07:00:00Z').timestamp():.6f}"
        message = {"type": "message", "user": "U1", "text": text, "ts": ts}
        (folder / channel / f"{day}.json").write_text(json.dumps([message]))
    return folder
