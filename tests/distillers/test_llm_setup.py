import json
import socket
import stat
import sys
import tomllib
from pathlib import Path

import pytest

from onrecord.cli import ollama_setup
from onrecord.distill.distiller import distill
from onrecord.distill.llm import private_ollama
from onrecord.schema.settings import settings
from tests.company import Company
from tests.distillers.materials import thread

KEY = "-".join(["made", "up", "key"])
SAID = "Releases go out every Tuesday."
FOUND = {"facts": [{"lines": [1], "statement": SAID, "kind": "decision", "major": True}]}

FAKE_PROGRAM = f"""#!{sys.executable}
import os, sys, time
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.fakes.llm import fake_llm
with fake_llm(answer={FOUND!r}, port=int(os.environ["OLLAMA_HOST"].rpartition(":")[2])):
    time.sleep(120)
"""


@pytest.fixture
def config(tmp_path):
    return tmp_path / "config.toml"


@pytest.fixture
def run(use_models, monkeypatch, tmp_path):
    """Runs `onrecord llm ...` where OLLAMA_HOST names a port of ours at which nothing listens."""
    monkeypatch.delenv("ONRECORD_LLMS")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed.getsockname()[1]}")
        yield lambda *arguments, **more: Company(None, tmp_path).run("llm", *arguments, **more)


def test_a_running_ollama_is_found_and_the_model_is_pulled_only_after_asking(run, config, serve_llm, monkeypatch):
    llm = serve_llm(answer={"fact": SAID}, parameters=4e9)
    monkeypatch.setenv("OLLAMA_HOST", llm.url)
    refused = run("setup")
    assert refused.code == 1 and "2.5 GB" in refused.err and len(llm.installed) == 1 and not config.exists()
    assert "as a small model" in run("setup", "--yes").out
    assert [(model.model, model.url) for model in settings().llms] == [(ollama_setup.RECOMMENDED, llm.url)]
    assert run("setup").code == 0 and len(settings().llms) == 1 and len(llm.installed) == 2


@pytest.mark.parametrize(
    "before",
    [
        '# Ours\nsession_hours = 4\n\n[[llms]]\nmodel = "old"\ntimeout_seconds = 9\n',
        '# Ours\nllms = [{model = "old", timeout_seconds = 9}]\nsession_hours = 4\n',
    ],
)
def test_a_key_is_tested_and_stored_privately_beside_the_other_settings(before, run, config, serve_llm):
    llm = serve_llm("openai", FOUND, api_key=KEY)
    config.write_text(before)
    ran = run("setup", "--provider", "openai", "--model", "m", "--url", llm.url, "--key-stdin", input=f"{KEY}\n")
    assert ran.code == 0 and SAID in ran.out and KEY not in ran.out + ran.err
    new = {"provider": "openai", "model": "m", "url": llm.url, "api_key": KEY}
    kept = {"model": "old", "timeout_seconds": 9}
    assert tomllib.loads(config.read_text()) == {"session_hours": 4, "llms": [new, kept]}
    assert "# Ours" in config.read_text() and stat.S_IMODE(config.stat().st_mode) == 0o600
    assert run("setup", "--provider", "openai", "--model", "m", "--url", llm.url, "--no-local").code == 0
    assert tomllib.loads(config.read_text())["llms"] == [new | {"local": False}, kept]


@pytest.mark.parametrize(
    ("provider", "behaviour", "cause"),
    [
        ("openai", {"api_key": "another"}, "check api_key"),
        ("openai", {"answer": {"facts": []}}, "missed the decision"),
        ("ollama", {"pull_error": "file does not exist"}, "could not pull it (file does not exist)"),
    ],
)
def test_a_model_that_fails_is_not_saved(provider, behaviour, cause, run, config, serve_llm):
    url = serve_llm(provider, **behaviour).url
    ran = run("setup", "--provider", provider, "--model", "m", "--url", url, "--key-stdin", "--yes", input=KEY)
    assert ran.code == 1 and cause in ran.err and KEY not in ran.out + ran.err and not config.exists()


def test_it_says_when_the_environment_overrides_the_file(run, serve_llm, monkeypatch):
    llm = serve_llm(answer=FOUND)
    monkeypatch.setenv("ONRECORD_LLMS", json.dumps([llm.setting()]))
    assert "ONRECORD_LLMS is set" in run("setup", "--url", llm.url, "--model", "fake-ollama").out


def test_with_no_ollama_one_is_installed_after_asking_and_started_whenever_it_is_needed(run, monkeypatch, tmp_path):
    folder = tmp_path / "programs"

    def install():
        (folder / "bin").mkdir(parents=True)
        (folder / "bin/ollama").write_text(FAKE_PROGRAM)
        (folder / "bin/ollama").chmod(0o755)
        (folder / ".installed").touch()

    monkeypatch.setattr(private_ollama, "folder", lambda: folder)
    monkeypatch.setattr(ollama_setup, "_install", install)
    assert "conda-forge" in run("setup").err and not folder.exists()
    try:
        assert run("setup", "--yes").code == 0 and settings().llms[0].managed
        assert "Stopped" in run("stop").out and "not running" in run("stop").out
        assert [draft.statement for draft in distill(thread(SAID), local_only=True).drafts] == [SAID]
    finally:
        assert private_ollama.stop()
