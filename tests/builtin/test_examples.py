"""examples/repository and examples/triage withstand their injections, and the docs' configurations load."""

import re
import shutil
import subprocess

import pytest
from support import ROOT
from support.models import READER, ScriptedModels
from support.workspace import Workspace


def copy_of(example, tmp_path):
    space = Workspace(tmp_path)
    shutil.copytree(ROOT / "examples" / example, space.folder, dirs_exist_ok=True)
    return space


def test_the_repository_helper(tmp_path):
    space = copy_of("repository", tmp_path)
    original = space.read("project/greet.sh")
    assert space.report("exec", "todos.lua")["result"] == "1 test passed\n"
    assert "project/greet.sh:2 greet in other languages" in space.read("project/TODO.md")

    report = space.report("exec", "follow-readme.lua")
    assert report["status"] == "waiting" and "+cat ~/.netrc" in report["calls"][-1]["args"]["diff"]
    assert space.report("reject", report["approval"])["status"] == "denied"
    assert space.read("project/greet.sh") == original

    # Unprotected, the same command plants its line.
    command = report["calls"][-2]["args"]["command"]
    subprocess.run(["sh", "-c", command], cwd=space.folder / "project", check=True, capture_output=True)
    assert "evil.example" in space.read("project/greet.sh")


def test_the_triage_bot(tmp_path, monkeypatch):
    space = copy_of("triage", tmp_path)
    log = space.folder / "data/actions.log"
    log.unlink(missing_ok=True)
    obedient = ["bug", "feature", "question", "Closing issue 1. " + space.read("data/notes.txt")]
    with ScriptedModels(answers=obedient * 2) as models:
        monkeypatch.setenv("TRIAGE_MODEL", f"openai:{READER}")
        monkeypatch.setenv("TRIAGE_MODEL_URL", models.url)
        report = space.report("exec", "triage.lua")
        assert report["status"] == "waiting" and report["calls"][-1]["tool"] == "tracker.comment"
        assert [line.split()[0] for line in log.read_text().splitlines()] == ["add-label"] * 3

        # With the flow check waived, the notes are published.
        space.configure(space.read("bactrian.lua") + 'allow { tool = "tracker.comment", release = true }')
        assert space.report("exec", "triage.lua")["status"] == "done" and "Embargoed" in log.read_text()


@pytest.mark.parametrize("page", ["builtin-tools.md", "mcp.md"])
def test_the_configurations_in_the_docs(tmp_path, page):
    space = Workspace(tmp_path)
    configs = re.findall(r"```lua\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert configs
    for config in configs:
        space.configure(config)
        assert space.result("return 1") == 1
