"""`instructions` on the command line and over MCP. The Python and TypeScript tests cover the other ways in."""

import subprocess

import pytest
from support import BACTRIAN
from support.assistant import Assistant
from support.models import ScriptedModels

PLAN = 'return llm.ask("Greet", "Bob")'


@pytest.fixture
def models(tmp_path):
    with ScriptedModels([PLAN], ["Hallo"]) as scripted:
        (tmp_path / "bactrian.lua").write_text(scripted.config())
        yield scripted


def words(folder, command, *more):
    return [BACTRIAN, command, "--config", folder / "bactrian.lua", "--state", folder / "state", *more]


def test_the_command_gives_a_files_instructions_to_both_models(models, tmp_path):
    (tmp_path / "orders.txt").write_text("Write German.\n")
    subprocess.run(
        words(tmp_path, "run", "Greet Bob", "--instructions", f"@{tmp_path}/orders.txt"), check=True
    )
    assert "Write German." in models.planner_text()
    assert "Write German." in models.reader_requests[0].text
    missing = subprocess.run(
        words(tmp_path, "run", "Hi", "--instructions", "@/no/such"),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (missing.returncode, "--instructions" in missing.stderr) == (2, True)


def test_an_assistant_and_its_reader_are_told_them(models, tmp_path):
    with Assistant(words(tmp_path, "mcp", "--instructions", "Write German.")) as assistant:
        assert "Write German." in assistant.call("guide")["content"][0]["text"]
        assert assistant.exec(PLAN)["status"] == "done"
    assert "Write German." in models.reader_requests[0].text
