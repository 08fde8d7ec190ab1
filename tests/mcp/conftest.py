import pytest
from support.loopback import reserved_port


@pytest.fixture
def port():
    with reserved_port() as number:
        yield number
