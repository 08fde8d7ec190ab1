import threading

import pytest
from support.models import ScriptedModels
from support.server import Server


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
