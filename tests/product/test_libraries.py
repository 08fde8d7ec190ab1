"""The libraries that the build needs. `make test-oldest` runs these with the oldest that are supported."""

import json
import os
import subprocess

from support import ROOT
from support.workspace import Workspace


def test_the_build_names_each_library_that_is_too_old(tmp_path):
    for name, version in {"jansson": "2.12", "libcurl": "7.68.0"}.items():
        (tmp_path / f"{name}.pc").write_text(f"Name: {name}\nDescription: old\nVersion: {version}\n")
    built = subprocess.run(
        ["make", "-s", f"BUILD={tmp_path}/build"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], "PKG_CONFIG_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert built.returncode != 0 and not list(tmp_path.rglob("*.o"))
    assert built.stderr.splitlines()[:2] == [
        "jansson 2.12 is too old: version 2.13 or later is needed",
        "libcurl 7.68.0 is too old: version 7.81 or later is needed",
    ]


def test_the_build_names_the_package_of_a_missing_library(tmp_path):
    environment = {"PATH": os.environ["PATH"], "PKG_CONFIG_LIBDIR": str(tmp_path)}
    checked = subprocess.run(
        [ROOT / "scripts/check-libraries"], env=environment, capture_output=True, text=True
    )
    assert checked.returncode == 1
    assert "lua5.4 is missing. On Debian or Ubuntu: apt install liblua5.4-dev" in checked.stderr


def test_a_key_with_a_zero_byte_is_kept_or_refused_and_never_cut_short(tmp_path):
    keeps = subprocess.run(["pkg-config", "--atleast-version=2.14", "jansson"]).returncode == 0
    space = Workspace(tmp_path, "")
    for plan in [r"return { ['a\0b'] = 1, a = 2 }", r"""return json.decode('{"a\\u0000b": 1, "a": 2}')"""]:
        report = space.exec(plan)
        if keeps:
            assert report["result"] == {"a\0b": 1, "a": 2}
        else:
            assert "needs a build with jansson 2.14" in json.dumps(report["error"])
