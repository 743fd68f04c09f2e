"""Connections. Workers own the tables; requests hold a role that row-level security binds."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from secrets import token_hex
from select import POLLIN, poll
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError, DisconnectionError, OperationalError, ProgrammingError
from sqlalchemy.orm import Session

from . import private_postgres
from .errors import BadInput, Unavailable
from .settings import settings

VERSION_TABLE = "onrecord_version"
REVISION = "0003"  # the newest migration; knowing it spares each command from loading Alembic

APPLICATION = f"onrecord {token_hex(4)}"  # how this process's connections show in pg_stat_activity

# A host that vanishes without closing its connections is noticed in about ten seconds. The URL can override these.
_NETWORK = {
    "connect_timeout": "3",
    "keepalives_idle": "4",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}

_opening = threading.Lock()


@dataclass(frozen=True)
class Engines:
    worker: Engine
    request: Engine
    following: Engine  # the worker's role with no transactions, for the search indexes
    request_reads: Engine  # likewise, for looking up a credential in one round trip


def database_url() -> URL:
    configured = settings().database_url
    if configured is None:
        folder = private_postgres.start()
        return URL.create("postgresql+psycopg", "onrecord", database="postgres", query={"host": str(folder)})
    try:
        url = make_url(configured.get_secret_value())
    except (ArgumentError, ValueError):
        url = None
    if url is None or not url.drivername.startswith("postgres"):
        raise BadInput("ONRECORD_DATABASE_URL must look like postgresql://user:password@host/database")
    return url.set(drivername="postgresql+psycopg")


def engines() -> Engines:
    with _opening:
        return _open()


def worker_session() -> AbstractContextManager[Session]:
    """One transaction that sees everything. Never use it to fetch content for a caller."""
    return _transaction(engines().worker)


def request_session() -> AbstractContextManager[Session]:
    """One transaction that sees no content until the access check has run."""
    return _transaction(engines().request)


def lock(db: Session, name: str) -> None:
    """Waits for other transactions that took this name, and holds it until this one ends."""
    db.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


@contextmanager
def exclusively(name: str, *, wait: bool = False) -> Iterator[bool]:
    """Says whether this process got the name. Postgres frees it if the process dies."""
    key = func.hashtextextended(name, 0)
    with engines().following.connect() as connection:
        connection.detach()  # closing then ends the session, and the lock with it
        if wait:
            connection.execute(select(func.pg_advisory_lock(key)))
        yield wait or bool(connection.scalar(select(func.pg_try_advisory_lock(key))))


@contextmanager
def present(name: str) -> Iterator[Connection]:
    """Any number of processes can hold the name, until the connection closes. `is_held` tells if one does."""
    with engines().following.connect() as connection:
        connection.detach()
        connection.execute(select(func.pg_advisory_lock_shared(func.hashtextextended(name, 0))))
        yield connection


def is_held(name: str) -> bool:
    with worker_session() as db:
        return not db.scalar(select(func.pg_try_advisory_xact_lock(func.hashtextextended(name, 0))))


def other_processes(connection: Connection) -> int:
    """How many other processes of ours are connected to this database, from any machine."""
    theirs = """
        SELECT count(DISTINCT application_name) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name LIKE 'onrecord %' AND application_name <> :ours
    """
    return connection.scalars(text(theirs), {"ours": APPLICATION}).one()


def request_role(connection: Connection) -> str:
    """Roles belong to the whole cluster, so each database has its own, within Postgres's 63 bytes."""
    name = connection.scalars(select(func.current_database())).one()
    return f"{name if len(name.encode()) <= 55 else sha256(name.encode()).hexdigest()[:32]}_request"


def cause(error: DBAPIError) -> str:
    """Postgres's first line only: the later ones can quote a row."""
    return str(error.orig).partition("\n")[0]


@contextmanager
def _transaction(engine: Engine) -> Iterator[Session]:
    with Session(engine, expire_on_commit=False) as db:
        yield db
        db.commit()


@cache
def _open() -> Engines:
    url = database_url()
    worker = _engine(url)
    try:
        with worker.begin() as connection:
            role = request_role(connection)
            if not _is_current(connection, role):
                from .migrate import migrate

                migrate(connection)
    except OperationalError as error:
        raise Unavailable(f"Postgres does not answer: {cause(error)}") from None
    except DBAPIError as error:
        raise Unavailable(
            f"The database could not be set up: {cause(error)}. It needs an owner with CREATEROLE, "
            "and pgvector, which a superuser adds with CREATE EXTENSION vector."
        ) from None
    return Engines(worker, _engine(url, role=role), _engine(url, "AUTOCOMMIT"), _engine(url, "AUTOCOMMIT", role=role))


def _is_current(connection: Connection, role: str) -> bool:
    check = f"SELECT version_num = :revision AND has_table_privilege(:role, 'audit', 'INSERT') FROM {VERSION_TABLE}"
    try:
        with connection.begin_nested():
            return bool(connection.scalar(text(check), {"revision": REVISION, "role": role}))
    except ProgrammingError:  # no such table or role yet
        return False


def _engine(url: URL, isolation: str = "READ COMMITTED", **variables: str) -> Engine:
    engine = create_engine(
        url.set(query={**_NETWORK, **url.query, "application_name": APPLICATION}),
        isolation_level=isolation,
        hide_parameters=True,
        pool_size=8,
        max_overflow=12,
        pool_timeout=10,
        pool_use_lifo=True,
    )
    # JIT compiling costs more than any of our queries. Without iterative scans, HNSW underfills behind a filter.
    variables |= {"jit": "off", "timezone": "UTC", "hnsw.iterative_scan": "relaxed_order", "hnsw.ef_search": "100"}

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        for name, value in variables.items():
            connection.execute("SELECT set_config(%s, %s, false)", (name, value))
        connection.commit()

    event.listen(engine, "checkout", _replace_if_closed)
    return engine


def _replace_if_closed(connection: Any, *_: Any) -> None:
    """Postgres sends an idle connection nothing but its goodbye. Looking for that spares each request a ping."""
    socket = poll()
    socket.register(connection.fileno(), POLLIN)
    if socket.poll(0):
        raise DisconnectionError
