"""The models as the command line uses them."""

import json
import os
import re
import subprocess

import pytest

from tests.support import BACTRIAN, ROOT
from tests.support.models import Http, ScriptedModels
from tests.support.workspace import Workspace

KEY = "sk-test-0123456789abcdef"
TOOLS = 'tool "variables" { returns = "string", effect = "read", command = { "env" } }\n'


def bactrian(folder, config, *words):
    (folder / "bactrian.lua").write_text(config)
    return subprocess.run(
        [BACTRIAN, *words, "--config", "bactrian.lua", "--state", "state", "--json"],
        cwd=folder,
        env=os.environ | {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY, "THE_KEY": KEY},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_report_has_the_usage_and_nothing_has_the_key(tmp_path, provider):
    plan = 'local ok, why = pcall(llm.ask, "First", "a")\nreturn { why, llm.ask("Second", "b"), variables{} }'
    with ScriptedModels([plan], [Http(401, {"error": {"message": f"bad: {KEY}"}}), "fine"]) as models:
        done = bactrian(tmp_path, models.config(provider, 'key = env "THE_KEY"') + TOOLS, "run", "Go")
    report = json.loads(done.stdout)
    why, answer, variables = report["result"]
    assert ("bad: ***" in why, answer, "PATH=" in variables) == (True, "fine", True)
    assert [report["usage"][key] for key in ("input_tokens", "output_tokens", "requests")] == [20, 10, 3]
    assert all(KEY in str(request.headers) for request in models.planner_requests + models.reader_requests)
    stored = [path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert stored
    assert not any(KEY.encode() in content for content in [*stored, (done.stdout + done.stderr).encode()])


def test_the_guides_example_runs_unasked(tmp_path):
    plan, _ = re.findall("```lua\n(.*?)```", (ROOT / "planner/guide.md").read_text(), re.S)
    tools = """
      tool "inbox" { returns = { { id = "string", body = "string" } }, effect = "read", trusted = { "id" },
        run = function() return { { id = "m1", body = "Picnic on Sunday" } } end }
      tool "archive" { params = { id = "string" }, effect = "write", run = function() end }
      tool "send" { params = { to = "email", body = "string" }, effect = "write", audience = { "to" },
        free = { "body" }, run = function() end }"""
    with ScriptedModels([plan], [1, "Sunday"]) as models:
        report = json.loads(bactrian(tmp_path, models.config() + tools, "run", "Go").stdout)
    assert [call["verdict"] for call in report["calls"]] == ["allow"] * 3
    assert report["result"].endswith("Sunday")
    assert len(models.planner_requests) == 1


def test_the_guides_agent_asks_for_its_grants_and_for_money(tmp_path):
    _, plan = re.findall("```lua\n(.*?)```", (ROOT / "planner/guide.md").read_text(), re.S)
    tools = """
      tool "fetch" { params = { url = "url" }, effect = "read", audience = "public", run = function() end }
      tool "submit" { params = { url = "url", fields = map("string") }, effect = "write", audience = "public",
        run = function() end }
      tool "pay" { params = { iban = "string", amount = "number" }, effect = "irreversible", run = function() end }
      tool "send" { params = { to = "email", body = "string" }, effect = "write", audience = { "to" },
        free = { "body" }, run = function() end }"""
    calls = [
        ("submit", {"url": "https://water.example/login", "fields": {"user": "ann", "word": "$password"}}),
        ("fetch", {"url": "https://water.example/bill"}),
        ("pay", {"iban": "DE02100", "amount": 41}),
    ]
    steps = [{"calls": [{"tool": tool, "args": args}]} for tool, args in calls]
    with ScriptedModels([plan], [*steps, {"result": 41}]) as models:
        space = Workspace(tmp_path, models.config() + tools)
        report = space.report("run", "Go")
        while report["status"] == "waiting":
            report = space.report("approve", report["approval"])
    assert [call["tool"] for call in report["calls"] if call["verdict"] != "allow"] == ["grant", "pay"]
    assert report["result"] == "Paid 41, and told Bob."


def test_the_guides_date_functions_do_what_it_says(tmp_path):
    calls = re.findall(r"`(date\.(?:format|add|diff)\(.*?\))`", (ROOT / "planner/guide.md").read_text())
    setup = 'local d, a, b = "2026-03-02T09:00:00Z", "2026-03-02", "2026-03-01"\n'
    (tmp_path / "plan.lua").write_text(f"{setup}return {{ {', '.join(calls)} }}")
    report = json.loads(bactrian(tmp_path, "", "exec", "plan.lua").stdout)
    assert report["result"] == ["2026-03-02 09:00", "2026-03-03T11:00:00Z", 86400]


@pytest.mark.parametrize("page", ["models", "providers"])
def test_the_configurations_in_the_docs_are_valid(tmp_path, page):
    configs = re.findall("```lua\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)
    assert {bactrian(tmp_path, config, "tools").returncode for config in configs} == {0}
