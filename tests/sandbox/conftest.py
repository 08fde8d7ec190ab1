"""Each test that takes `place` runs as an ordinary user, and as root too where the suite itself is root."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import BACTRIAN, BUILD
from support.confined import NOBODY, Place

USERS = {"root": 0, "user": NOBODY} if os.geteuid() == 0 else {"user": os.geteuid()}


@pytest.fixture(scope="session")
def programs():
    """Copies that any user can run, wherever the checkout is."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        shutil.copy(BACTRIAN, folder)
        shutil.copy(BUILD / "tests/sandbox_probe", folder)
        shutil.copy(BUILD / "tests/older_kernel.so", folder)
        yield Path(folder)


def make_place(programs, user):
    root = Path(tempfile.mkdtemp(dir="/tmp", prefix="plàce [1] ")).resolve()
    yield Place(root, programs, user)
    subprocess.run(["sh", "-c", 'chmod -R u+rwx "$1"; rm -rf "$1"', "-", root], check=True)


@pytest.fixture(params=USERS)
def place(request, programs):
    yield from make_place(programs, USERS[request.param])


@pytest.fixture
def one_place(programs):
    """For what cannot depend on the user."""
    yield from make_place(programs, USERS["user"])
