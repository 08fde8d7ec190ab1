import pytest
from support.agents import Office
from support.models import ScriptedModels


@pytest.fixture
def models():
    with ScriptedModels() as scripted:
        yield scripted


@pytest.fixture
def office(tmp_path, models):
    return Office(tmp_path / "office", models)
