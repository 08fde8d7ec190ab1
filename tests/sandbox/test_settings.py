"""Reading settings: srt's files work, and nothing that would loosen the sandbox is ignored."""

import json
import re

import pytest
from support import ROOT
from support.confined import files


def test_a_full_srt_file_runs_with_warnings_for_what_is_ignored(one_place):
    settings = {
        "network": {"allowedDomains": [], "deniedDomains": [], "allowLocalBinding": False},
        "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": [], "disabled": True},
        "git": {"safeDirectories": ["/one", "/two"]},
        "enableWeakerNestedSandbox": False,
        "ignoreViolations": {"*": ["/usr/bin"]},
        "mandatoryDenySearchDepth": 3,
        "ripgrep": {"command": "rg"},
        "someNewFeature": 1,
    }
    done = one_place.run("git config --get-all safe.directory; touch new", settings)
    assert (done.returncode, done.stdout) == (1, "/one\n/two\n")
    ignored = {
        "filesystem.disabled",
        "ignoreViolations",
        "mandatoryDenySearchDepth",
        "ripgrep",
        "someNewFeature",
    }
    assert ignored <= set(re.findall(r"'(\S+)' is ignored", done.stderr))


@pytest.mark.parametrize("key", ["//", "// deny these", "_comment", "$comment"])
def test_a_comment_is_only_warned_about_in_any_section(one_place, key):
    sections = {name: {key: "why"} for name in ("filesystem", "network", "credentials", "limits", "git")}
    done = one_place.run("echo ran", {key: "why", **sections})
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert done.stderr.count(key) == 6


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (files(denyRaed=["x"]), "denyRead"),
        ({"filesytem": {}}, "filesystem"),
        ({"denyRead": ["x"]}, "denyRead"),
        ({"blockExec": True}, "blockExec"),
        (files(denyRead="x"), "denyRead"),
        (files(denyRead=[""]), "empty"),
        (files(denyRead=["a\0b"]), "denyRead"),
        (files(denyRead=["*/../x"]), '".."'),
        (files(denyRead=["x" * 5000]), "longer than"),
        (files(denyRead=["x"] * 10_001), "more than 10000"),
        (files(ignoreFiles=["missing"]), "ignore file"),
        ({"limits": {"seconds": 0}}, "seconds"),
        ({"limits": {"memory": "1G"}}, "memory"),
        ({"limits": {"disk": 1}}, "disk"),
        ({"env": {"A": 1}}, "env"),
        ({"isolation": "none"}, "isolation"),
        ({"network": {"allowUnixSockets": "x"}}, "allowUnixSockets"),
        ({"network": {"allowAllUnixSockets": "no"}}, "allowAllUnixSockets"),
        ({"credentials": {"files": [{"mode": "deny"}]}}, "files"),
        ([], "JSON object"),
    ],
)
def test_bad_settings_are_refused_by_name(one_place, settings, named):
    done = one_place.run("echo ran", settings)
    assert (done.returncode, done.stdout) == (2, "") and named in done.stderr


@pytest.mark.parametrize("text", ["", "{", '{"env": [], "env": []}', None])
def test_an_unreadable_file_never_falls_back_to_defaults(one_place, text):
    one_place.write({"~/.srt-settings.json": "-> missing" if text is None else text})
    done = one_place.run("echo ran")
    assert (done.returncode, done.stdout) == (2, "") and ".srt-settings.json" in done.stderr


def test_a_byte_order_mark_and_crlf_change_nothing(one_place):
    one_place.write({"sé t.json": '\ufeff{\r\n"filesystem": {"allowWrite": ["."]},\r\n"limits": []}'})
    assert one_place.run("touch new", flags=["-s", "sé t.json"]).returncode == 0


def test_a_denied_credential_file_is_hidden(one_place):
    one_place.write({"token": "x"})
    one_place.assert_guarded(["cat token"], {"credentials": {"files": [{"path": "token", "mode": "deny"}]}})


@pytest.mark.parametrize(
    "flags", [[], ["--nope", "true"], ["--settings"], ["-c", "a", "b"], ["--drop", "../x"]]
)
def test_bad_usage_is_refused(one_place, flags):
    done = one_place.execute([one_place.bactrian, "sandbox", *flags])
    assert done.returncode == 2 and done.stderr.startswith("bactrian: ")


def test_the_examples_in_the_manual(one_place):
    page = (ROOT / "docs/sandbox.md").read_text()
    settings = re.search(r"```json\n(.*?)```", page, re.S)[1]
    assert json.loads(settings)
    one_place.write({"settings.json": settings, "notes.txt": "teh end\n"})
    env = {"PATH": f"{one_place.bactrian.parent}:{one_place.env['PATH']}"}
    for script in re.findall(r"```sh\n(.*?)```", page, re.S):
        one_place.bare(["sh", "-ec", script], env=env)
    assert (one_place.work / ".git/HEAD").exists() and (
        one_place.work / "notes.txt"
    ).read_text() == "teh end\n"
