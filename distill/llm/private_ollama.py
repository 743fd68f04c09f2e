"""The Ollama that a home runs for itself, once `onrecord llm setup` has installed it.

The server inherits a lock on its pid file. So the file's pid is the server's for exactly as long as the file is locked.
"""

import fcntl
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import httpx
from filelock import FileLock

from ...schema.conda import is_installed
from ...schema.errors import Unavailable
from ...schema.home import make_home
from ...schema.settings import settings

PATIENCE = 60  # seconds


def folder() -> Path:
    return settings().cache / "ollama"


def start(url: str) -> None:
    """Start it at this address unless it runs. It outlives this process, and unloads a model that is idle."""
    home = make_home()
    with FileLock(home / "ollama.lock"), (home / "ollama.pid").open("a+") as pid_file:
        if not _take_lock(pid_file):
            return
        if not is_installed(folder()):
            raise Unavailable("OnRecord's own Ollama is not installed; run `onrecord llm setup`")
        server = _spawn(url, pid_file, home / "ollama.log")
        deadline = time.monotonic() + PATIENCE
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                if httpx.get(f"{url}/api/version", trust_env=False).is_success and server.poll() is None:
                    return
            time.sleep(0.1)
        server.kill()
    raise Unavailable(f"OnRecord's own Ollama did not start; see {home / 'ollama.log'}")


def stop() -> bool:
    """Stop it, and say whether it was running."""
    home = make_home()
    with FileLock(home / "ollama.lock"), (home / "ollama.pid").open("a+") as pid_file:
        if _take_lock(pid_file):
            return False
        pid_file.seek(0)
        with suppress(ProcessLookupError):
            os.killpg(int(pid_file.read()), signal.SIGTERM)
        fcntl.flock(pid_file, fcntl.LOCK_EX)  # waits until it has ended
    return True


def _take_lock(pid_file: IO[str]) -> bool:
    try:
        fcntl.flock(pid_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _spawn(url: str, pid_file: IO[str], log: Path) -> subprocess.Popen[bytes]:
    # It needs none of our secrets, and OLLAMA_DEBUG would write prompts to its log.
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("ONRECORD_", "PREFECT_", "OLLAMA_"))
    }
    ours = {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "HOME": str(settings().cache / "ollama-data")}
    with log.open("wb") as output:
        server = subprocess.Popen(
            [folder() / "bin" / "ollama", "serve"],
            env=kept | ours,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[pid_file.fileno()],
            start_new_session=True,
        )
    pid_file.truncate(0)
    print(server.pid, file=pid_file, flush=True)
    return server
