"""A kind that cannot be had, or cannot enforce a setting, runs nothing."""

import json
import subprocess

import pytest
from support import BACTRIAN


def attempt(folder, settings):
    (folder / "settings.json").write_text(json.dumps(settings))
    command = [BACTRIAN, "sandbox", "--settings", "settings.json", "--", "echo", "ran"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"isolation": "docker"}, "use native, container, gvisor, microvm or wasm"),
        ({"isolation": {"kind": "container", "runtime": "absent"}}, "apt install runc"),
        ({"isolation": {"kind": "gvisor", "runtime": "./absent"}}, "apt install runsc"),
        ({"isolation": {"kind": "microvm", "runtime": "absent"}}, "apt install qemu-system-x86"),
        ({"isolation": {"kind": "wasm", "runtime": "absent"}}, "install wasmer"),
        ({"isolation": {"kind": "microvm", "runtime": "true"}}, "run `bactrian image`"),
        ({"isolation": {"kind": "container", "runtime": "true", "rootfs": "absent"}}, "is not a folder"),
        ({"isolation": {"kind": "microvm", "rootfs": "/"}}, "rootfs"),
        ({"isolation": "gvisor", "limits": {"processes": 5}}, "cannot honour limits.processes"),
        ({"isolation": "wasm", "network": {"allowedDomains": ["localhost"]}}, "network.allowedDomains"),
        ({"isolation": "container", "network": {"allowAllUnixSockets": True}}, "allowAllUnixSockets"),
    ],
)
def test_it_is_refused_with_its_cause(tmp_path, settings, cause):
    done = attempt(tmp_path, settings)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_an_image_from_another_version_is_refused(tmp_path):
    (tmp_path / "image.json").write_text('{"version": 1, "makers": "others"}')
    done = attempt(tmp_path, {"isolation": {"kind": "microvm", "runtime": "true", "image": "."}})
    assert done.returncode == 2 and "another version" in done.stderr


@pytest.mark.parametrize("kind", ["container", "gvisor"])
def test_a_runtime_that_fails_is_quoted(tmp_path, kind):
    (tmp_path / "runtime").write_text("#!/bin/sh\necho out of order >&2\nexit 1\n")
    (tmp_path / "runtime").chmod(0o755)
    done = attempt(tmp_path, {"isolation": {"kind": kind, "runtime": "./runtime"}})
    assert (done.returncode, done.stdout) == (125, "")
    assert "out of order" in done.stderr


def test_an_image_never_replaces_other_files(tmp_path):
    (tmp_path / "notes").write_text("mine")
    done = subprocess.run([BACTRIAN, "image", "--kernel", "absent", tmp_path], capture_output=True, text=True)
    assert done.returncode == 2 and "holds other files" in done.stderr
    assert (tmp_path / "notes").read_text() == "mine"
