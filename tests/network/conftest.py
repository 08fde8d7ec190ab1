import json
import os
import subprocess

import pytest
from support import BACTRIAN
from support.websites import make_certificate, website


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture
def site():
    with website() as server:
        yield server


@pytest.fixture
def secure_site(certificate):
    with website(certificate) as server:
        yield server


@pytest.fixture
def confined(tmp_path):
    """Runs a shell command, or a list of arguments, under the settings."""

    def run(settings, command, stdin="", **variables):
        (tmp_path / "settings.json").write_text(json.dumps(settings, default=str))
        arguments = ["sh", "-c", command] if isinstance(command, str) else command
        return subprocess.run(
            [BACTRIAN, "sandbox", "--settings", "settings.json", "--", *arguments],
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            text=True,
            env={**os.environ, **variables},
        )

    return run
