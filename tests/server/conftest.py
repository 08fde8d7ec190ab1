import threading

import pytest
from support.models import ScriptedModels
from support.postgres import Postgres
from support.server import Server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.heavy)])
def state(request, tmp_path):
    """Each journal in turn."""
    return (
        tmp_path / "state"
        if request.param == "sqlite"
        else request.getfixturevalue("postgres").new_database()
    )


@pytest.fixture
def server(tmp_path, state):
    with Server(tmp_path, state=state) as running:
        yield running


@pytest.fixture
def slow_model():
    """A scripted reader that answers "late" once `release` is set."""
    release = threading.Event()
    with ScriptedModels(answers=lambda _: release.wait(120) and "late") as models:
        models.release = release
        yield models
        release.set()
