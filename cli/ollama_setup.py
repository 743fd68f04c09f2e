"""Finds or installs Ollama, and pulls a model into it."""

import os
import random
import socket
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import ollama
from rich.filesize import decimal

from ..distill.llm import private_ollama
from ..distill.llm.providers import ollama_client
from ..schema.conda import install_once, is_installed
from ..schema.errors import Unavailable
from ..schema.settings import LanguageModel, settings
from .importing import progress_bar
from .terminal import confirm, say

RECOMMENDED = "qwen3:4b-instruct-2507-q4_K_M"
RECOMMENDED_SIZE = "2.5 GB"
USUAL_PORT = 11434
OWN_PORTS = range(20_000, 30_000)  # below those that the system hands to outgoing connections


def find_or_install(yes: bool) -> dict[str, Any]:
    """Give the keys of `[[llms]]` that say where Ollama is."""
    own = next((model.url for model in settings().llms if model.managed), None)
    if own is None:
        usual = _usual_url()
        with suppress(Unavailable), ollama_client(LanguageModel(model="", url=usual, timeout_seconds=5)) as client:
            client.list()
            say(f"Found Ollama at {usual}.")
            return {"url": usual}
        say(f"No Ollama answers at {usual}, so OnRecord will run its own.")
        private_ollama.stop()  # one that an unfinished setup left at another port
    if not is_installed(private_ollama.folder()):
        confirm(f"Download Ollama from conda-forge into {private_ollama.folder()}?", yes)
        _install()
    return {"url": own or f"http://127.0.0.1:{_free_port()}", "managed": True}


def pull_if_missing(model: LanguageModel, yes: bool) -> None:
    """Download the model into its Ollama, after asking."""
    with ollama_client(model) as client:
        present = {(each.model or "").lower() for each in client.list().models}
    if present & {model.model.lower(), f"{model.model.lower()}:latest"}:
        return
    size = f" ({RECOMMENDED_SIZE})" if model.model == RECOMMENDED else ""
    confirm(f"Download the model {model.model}{size} from Ollama's library?", yes)
    say(f"Pulling {model.model}{size}.")
    with ollama_client(model) as client, progress_bar() as bar:
        task, status = bar.add_task("Pulling", total=None), None
        try:
            for step in client.pull(model.model, stream=True):
                status = step.status
                shown = f"Pulling {decimal(step.total)}" if step.total else "Pulling"
                bar.update(task, description=shown, total=step.total, completed=step.completed or 0)
        except ollama.ResponseError as error:  # no captured text has been sent, so its words can be shown
            raise Unavailable(f"Ollama could not pull it ({str(error.error)[:300]})") from None
    if status != "success":
        raise Unavailable("the download broke off; run this again to resume it")


def _usual_url() -> str:
    """Read OLLAMA_HOST, which may lack a scheme or a port, or name every interface."""
    named = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/")
    if "://" not in named:
        parts = urlsplit(f"//{named}")
        host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
        named = f"http://{host or '127.0.0.1'}:{parts.port or USUAL_PORT}"
    return named.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//127.0.0.1")


def _free_port() -> int:
    for port in random.sample(OWN_PORTS, 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise Unavailable("No port is free for Ollama.")


def _install() -> None:
    try:
        install_once("Ollama", ["ollama"], private_ollama.folder())
    except Exception as error:  # rattler's errors share no type
        raise Unavailable(f"Ollama could not be installed; start your own, and run this again. {error}") from None
