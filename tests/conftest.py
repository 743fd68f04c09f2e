"""Each test process has one home with a real private Postgres, emptied for every test that uses it."""

import os
import shutil

import pytest
from fastapi.testclient import TestClient

from onrecord.api.app import build_app
from onrecord.distill.models.encoder import shipped
from onrecord.distill.models.install import installed
from onrecord.schema import private_postgres
from onrecord.schema.settings import settings
from tests.company import Company, empty_database
from tests.product import Product, reachable_folder


@pytest.fixture(scope="session", autouse=True)
def home():
    folder = reachable_folder()
    for name in [
        name for name in os.environ if name.startswith(("ONRECORD_", "PREFECT_")) and name != "ONRECORD_CACHE"
    ]:
        del os.environ[name]
    os.environ["ONRECORD_HOME"] = str(folder / "home")
    settings.cache_clear()
    for name in shipped():  # now, so that no test sees a first run's downloads
        installed(name)
    yield folder / "home"
    settings.cache_clear()
    private_postgres.stop()
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def client(home):
    with TestClient(build_app("http://127.0.0.1:8420"), base_url="http://127.0.0.1:8420") as client:
        yield client


@pytest.fixture
def personal(client, tmp_path):
    """An empty home, with no policy."""
    settings.cache_clear()
    empty_database()
    return Company(client, tmp_path)


@pytest.fixture
def company(personal):
    """The people and spaces of `tests/company.py`."""
    personal.apply_policy()
    return personal


@pytest.fixture
def configure(monkeypatch):
    """Sets `ONRECORD_*` variables for one test: `configure(group_stale_minutes=1)`."""

    def set_variables(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"ONRECORD_{name.upper()}", str(value))
        settings.cache_clear()

    yield set_variables
    monkeypatch.undo()
    settings.cache_clear()


@pytest.fixture(scope="session")
def served():
    """A real `onrecord serve` with its own Postgres, Prefect and worker. Tests share it, and never reset it."""
    with Product() as product:
        product.apply_policy()
        with product.serving():
            yield product


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:  # one process runs all that need the server, so it starts once
        if "served" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("served"))
