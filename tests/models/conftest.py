import pytest

from tests.support.model_driver import Driver


@pytest.fixture
def driver():
    with Driver() as started:
        yield started
