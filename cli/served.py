"""Reaching the server that runs for this home, if one does."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from secrets import token_urlsafe
from typing import Any
from urllib.parse import urlencode

from filelock import FileLock, Timeout

from ..schema.errors import BadInput
from ..schema.home import make_home, write_privately


def _lock() -> FileLock:
    return FileLock(make_home() / "server.lock", timeout=0)


@contextmanager
def announced(host: str, port: int) -> Iterator[str | None]:
    """Yields the secret that commands will send, or None if another server of this home has announced itself."""
    lock = _lock()
    try:
        lock.acquire(0.5)
    except Timeout:
        yield None
        return
    try:
        secret = token_urlsafe()
        write_privately(make_home() / "server.json", json.dumps({"host": host, "port": port, "secret": secret}))
        yield secret
    finally:
        lock.release()


def running_server() -> dict[str, Any] | None:
    try:
        with _lock():
            return None  # nobody holds it, so the port on file may be a stranger's by now
    except Timeout:
        return json.loads((make_home() / "server.json").read_text())


def through_server(command: str, person: str | None, body: dict[str, Any]) -> dict[str, Any] | None:
    """None if no server answers, and the command must do the work itself."""
    if (server := running_server()) is None:
        return None
    connection = HTTPConnection(server["host"], server["port"], timeout=None if body.get("compose") else 60)
    try:
        path = f"/shell/{command}?{urlencode({'person': person} if person is not None else {}, errors='replace')}"
        connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {server['secret']}"})
        reply = connection.getresponse()
        if reply.status in (400, 403, 404, 413, 422):
            raise BadInput(json.load(reply)["detail"])
        return json.load(reply) if reply.status == 200 else None
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()
