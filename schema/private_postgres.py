"""The Postgres that a home runs for itself when it is given no database URL."""

import os
import pwd
import shutil
import stat
import subprocess
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from .conda import install_once, is_installed
from .errors import Unavailable
from .home import make_home
from .settings import is_root, settings

MAJOR = 18  # a data folder belongs to one major version
LONGEST_SOCKET_FOLDER = 85

CONFIGURATION = """
listen_addresses = ''
shared_buffers = 512MB
work_mem = 16MB
maintenance_work_mem = 256MB
max_connections = 200
max_wal_size = 2GB
random_page_cost = 1.1
log_error_verbosity = terse
log_min_error_statement = panic
"""


def start() -> Path:
    """Starts it unless it runs, and returns its socket's folder, which only its own user can enter."""
    folder = _folder()
    with _lock():
        _install()
        _own(folder)
        sockets = _socket_folder()
        if not (folder / "data").exists():
            _initialise()
        if not _running():
            quoted = str(sockets).replace("\\", "\\\\").replace("'", "''")
            (folder / "data" / "socket.conf").write_text(f"unix_socket_directories = '{quoted}'\n")
            (folder / "data" / "socket.conf").chmod(0o644)
            _run("pg_ctl", "start", "--wait", "--timeout=600", "--pgdata=data", "--log=server.log")
    return sockets


def revive() -> None:
    """Starts it again after a crash. One that was told to stop removed its pid file, and stays stopped."""
    if settings().database_url is None:
        with _lock():
            crashed = _pid_file().exists() and not _running()
        if crashed:
            start()


def stop() -> bool:
    """Says whether one was running."""
    if not _pid_file().exists():
        return False
    with _lock():
        running = _running()
        if running:
            _run("pg_ctl", "stop", "--wait", "--mode=fast", "--pgdata=data")
    return running


def program(name: str) -> Path:
    return _programs() / "bin" / name


def _programs() -> Path:
    return settings().cache / f"postgres-{MAJOR}"


def _folder() -> Path:
    return settings().home / "postgres"


def _lock() -> FileLock:
    return FileLock(make_home() / "postgres.lock")


def _pid_file() -> Path:
    return _folder() / "data" / "postmaster.pid"


def _user() -> pwd.struct_passwd:
    """Postgres refuses to run as root."""
    return pwd.getpwnam("nobody") if is_root() else pwd.getpwuid(os.geteuid())


def _own(folder: Path) -> None:
    user = _user()
    try:
        folder.mkdir(mode=0o700)
        os.chown(folder, user.pw_uid, user.pw_gid if is_root() else -1)
    except FileExistsError:
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != user.pw_uid or found.st_mode & 0o077:
            raise Unavailable(f"{folder} must be a folder of mode 700 that belongs to {user.pw_name}.") from None


def _socket_folder() -> Path:
    name = os.fsencode(_folder())
    if len(name) <= LONGEST_SOCKET_FOLDER and b"," not in name:  # a comma separates hosts
        return _folder()
    short = Path("/tmp", f"onrecord-{sha256(name).hexdigest()[:16]}")
    _own(short)
    return short


def _install() -> None:
    if is_installed(_programs()):
        return
    mask = os.umask(0o022)  # another user may have to run these programs
    try:
        install_once(f"PostgreSQL {MAJOR} and pgvector", [f"postgresql {MAJOR}.*", "pgvector >=0.8"], _programs())
    except Exception as error:  # rattler's errors share no type
        raise Unavailable(f"PostgreSQL could not be installed; set ONRECORD_DATABASE_URL instead. {error}") from None
    finally:
        os.umask(mask)


def _initialise() -> None:
    # Built aside and then renamed, so that an interrupted first run leaves no half-made database.
    fresh = _folder() / "fresh"
    shutil.rmtree(fresh, ignore_errors=True)
    locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    _run("initdb", "--pgdata=fresh", "--username=onrecord", "--auth-local=trust", "--auth-host=reject", *locale)
    with (fresh / "postgresql.conf").open("a") as file:
        file.write(CONFIGURATION + "include 'socket.conf'\n")
    fresh.rename(_folder() / "data")


def _running() -> bool:
    # `pg_ctl status` only asks whether the pid exists, which a zombie or a stranger after a reboot also passes.
    ready = _run("pg_isready", f"--host={_socket_folder()}", "--username=onrecord", "--dbname=postgres", check=False)
    return ready in (0, 1)  # 1: it is starting or stopping


def _run(name: str, *arguments: str, check: bool = True) -> int:
    user = _user()
    if is_root():
        _require_reach(user, _folder(), _programs())
    done = subprocess.run(
        [program(name), *arguments],
        cwd=_folder(),
        env={"PATH": os.defpath, "LC_ALL": "C"},
        user=user.pw_uid if is_root() else None,
        group=user.pw_gid if is_root() else None,
        extra_groups=[] if is_root() else None,
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if check and done.returncode:
        said = " ".join(done.stderr.split())
        raise Unavailable(f"The private Postgres failed: {said} Its log is {_folder() / 'server.log'}.")
    return done.returncode


def _require_reach(user: pwd.struct_passwd, *folders: Path) -> None:
    for parent in (parent for folder in folders for parent in folder.parents):
        found = parent.stat()
        if found.st_uid != user.pw_uid and not found.st_mode & stat.S_IXOTH:
            raise Unavailable(
                f"Under root, Postgres runs as {user.pw_name}, who cannot enter {parent}. "
                "Put ONRECORD_HOME and ONRECORD_CACHE elsewhere, or set ONRECORD_DATABASE_URL."
            )
