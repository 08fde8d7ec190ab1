import pytest
from support.agents import Office


@pytest.fixture
def office(tmp_path, models):
    return Office(tmp_path / "office", models)
