"""Which of the sandbox's layers this kernel lacks, and which tests need them."""

import functools
import inspect
import json
import os
import subprocess
import tempfile

from tests.support import BACTRIAN, ROOT

# The names are those of `bactrian doctor`. Without one of these, nothing is run confined.
REQUIRED = ["user namespaces", "private /proc", "Landlock"]
# The tests under these paths are about confinement, or wait for a confined process.
NEEDED_BY = dict.fromkeys(REQUIRED, ("sandbox/", "isolation/", "network/", "builtin/", "mcp/", "models/")) | {
    "seccomp notification": (
        "sandbox/test_witness.py",
        "sandbox/test_git.py",
        "sandbox/test_learn.py",
        "sandbox/test_toolchains.py::test_a_command_that_may_have_failed_for_want_of_a_login",
    )
}
ENVIRONMENT = dict(os.environ)  # before any test has changed it


@functools.cache
def lacking():
    """The reason for a skip, by the name of each layer that is lacking."""
    if not BACTRIAN.exists():
        return {}
    with tempfile.TemporaryDirectory() as folder:
        environment = ENVIRONMENT | {"XDG_STATE_HOME": folder, "XDG_CONFIG_HOME": folder}
        doctor = subprocess.run(
            [BACTRIAN, "doctor", "--json"], cwd=folder, env=environment, capture_output=True
        )
    return {
        check["name"]: f"this host lacks {check['name']}: {check['detail']}"
        for check in json.loads(doctor.stdout or "[]")
        if not check["ok"]
    }


def reason_to_skip(test):
    path = str(test.path.relative_to(ROOT / "tests"))
    for layer, paths in NEEDED_BY.items():
        if f"{path}::{test.name}".startswith(paths) and layer in lacking():
            return lacking()[layer]
    if path.startswith(("sandbox/", "builtin/")) and "overlay" in lacking():
        uses_one = "overlay" in path + inspect.getsource(test.function) or path == "builtin/test_shell.py"
        return lacking()["overlay"] if uses_one else None
    return None


def reason_for_failure():
    """Tests elsewhere meet the sandbox in passing, through a command tool or the reader, and its refusal may show
    only as a wrong result. So on a host without a required layer, a failure says nothing about the code."""
    return next((lacking()[layer] for layer in REQUIRED if layer in lacking()), None)
