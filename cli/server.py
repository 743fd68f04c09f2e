"""Runs the application on a socket until it is told to stop."""

import ipaddress
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..schema.collector import collect_rarely
from ..schema.errors import Unavailable
from ..schema.settings import settings
from .served import announced
from .terminal import say, warn

INDEX_PATIENCE = 20  # seconds that the start waits for the search indexes
PREFECT_PATIENCE = 12


@contextmanager
def listen(host: str, port: int) -> Iterator[socket.socket]:
    """Takes the port before anything else starts. From here on, SIGTERM unwinds like Ctrl-C."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    bound = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with bound, suppress(KeyboardInterrupt):
        try:
            bound.bind((host, port))
        except OSError as error:
            raise Unavailable(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
        yield bound


def serve_on(bound: socket.socket, on_ready: Callable[[str], None]) -> None:
    import uvicorn

    from ..api.app import build_app

    host, port = bound.getsockname()[:2]
    ip = ipaddress.ip_address(host)
    local = "127.0.0.1" if ip.is_unspecified else host
    address = address_of(local, port)
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s")
    _warm_up()
    with announced(local, port) as secret:
        app = build_app(address, loopback_only=ip.is_loopback, shell_secret=secret)
        collect_rarely()
        sys.setswitchinterval(0.001)  # a thread that wakes from Postgres or the model should not wait 5 ms
        on_ready(address)
        # No access log: a URL can hold a question.
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=10)
        uvicorn.Server(config).run([bound])


def address_of(host: str, port: int) -> str:
    return (settings().public_url or f"http://{f'[{host}]' if ':' in host else host}:{port}").rstrip("/")


def show_addresses(address: str) -> None:
    from ..access.caller import SHELL
    from ..access.sign_ins import first_admin, login_link
    from ..flows.prefect_link import ui_url

    say(f"OnRecord    {address}\nMCP         {address}/mcp\nOpenAPI     {address}/openapi.json")
    if prefect := ui_url():
        say(f"Prefect UI  {prefect}  (`onrecord prefect` prints its password)")
    # A deployment's output goes to logs that others read, and there `onrecord login` gives the link.
    if (sys.stdout.isatty() or not (settings().database_url or settings().public_url)) and (admin := first_admin()):
        say(f"\nSign in as {admin}, once and within 15 minutes:\n{login_link(SHELL, admin, address)}")


def _warm_up() -> None:
    from ..distill.embeddings import embed
    from ..distill.models.encoder import encoder, shipped
    from ..distill.screen.screen import warm_up
    from ..flows.prefect_link import wait_for_own_server
    from ..memory.search.indexes import indexes

    indexing = threading.Thread(target=indexes().follow, args=(INDEX_PATIENCE,))
    indexing.start()
    try:
        embed(["warm up"])
        warm_up()
    except Unavailable as error:
        warn(f"{error} Keyword search works; new captures get 503.")
    for name in shipped():
        try:
            encoder(name)
        except Unavailable as error:
            warn(f"{error} Search works; `ask` gives only what it can check, and distilling may wait.")
    wait_for_own_server(PREFECT_PATIENCE)  # so that the address we print works, and its start slows no request
    indexing.join()
