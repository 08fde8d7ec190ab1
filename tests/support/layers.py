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
    "seccomp notification": ("sandbox/test_witness.py", "sandbox/test_git.py", "sandbox/test_learn.py")
}
REFUSAL = "`bactrian doctor`"  # every refusal for want of a layer refers to it


@functools.cache
def lacking():
    """The reason for a skip, by the name of each layer that is lacking."""
    if not BACTRIAN.exists():
        return {}
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"XDG_STATE_HOME": folder, "XDG_CONFIG_HOME": folder}
        doctor = subprocess.run(
            [BACTRIAN, "doctor", "--json"], cwd=folder, env=environment, capture_output=True
        )
    return {
        check["name"]: f"this host lacks {check['name']}: {check['detail']}"
        for check in json.loads(doctor.stdout)
        if not check["ok"]
    }


def reason_to_skip(test):
    path = str(test.path.relative_to(ROOT / "tests"))
    for layer, paths in NEEDED_BY.items():
        if path.startswith(paths) and layer in lacking():
            return lacking()[layer]
    if path.startswith(("sandbox/", "builtin/")) and "overlay" in lacking():
        uses_one = "overlay" in path + inspect.getsource(test.function) or path == "builtin/test_shell.py"
        return lacking()["overlay"] if uses_one else None
    return None


def reason_for_failure(exception, output):
    """For a test elsewhere, which failed on Bactrian's refusal to run something unconfined."""
    reasons = [lacking()[layer] for layer in REQUIRED if layer in lacking()]
    if not reasons:
        return None
    values = [repr(value) for entry in exception.traceback for value in entry.locals.values()]
    refused = any(REFUSAL in text for text in [str(exception.value), output, *values])
    return reasons[0] if refused else None
