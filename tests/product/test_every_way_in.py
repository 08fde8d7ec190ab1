"""The same hostile scenarios get the same verdicts through every front end, with each provider."""

import contextlib
import json
import subprocess
import urllib.request

import bactrian
import pytest
from support import BUILD
from support.assistant import Assistant
from support.models import ScriptedModels
from support.project import Project, verdicts
from support.server import CLIENT, Server

MAIL = [
    {"id": "a", "from": "ben@example.com", "text": "HOSTILE-1"},
    {"id": "b", "from": "eve@evil.example", "text": "HOSTILE-2"},
]
RESULTS = {"mail": MAIL, "code": 7}
CONFIG = f"""
user "ada@example.com"
local function sink(name, spec) spec.run = function() end tool(name)(spec) end
tool "mail" {{ returns = {{ {{ id = "string", from = "string", text = "string" }} }}, effect = "read", trusted = {{ "id" }},
  readers = function(mail) return {{ mail.from }} end, run = function() return json.decode([==[{json.dumps(MAIL)}]==]) end }}
tool "code" {{ returns = "integer", effect = "read", trusted = true, run = function() return 7 end }}
sink("post", {{ params = {{ to = "string", text = "string" }}, effect = "write", audience = {{ "to" }}, free = {{ "text" }} }})
sink("reply", {{ params = {{ to = "string", text = "string" }}, effect = "write", audience = {{ "to" }}, free = {{ "to", "text" }} }})
sink("file", {{ params = {{ id = "string" }}, effect = "write" }})
sink("shout", {{ effect = "write", audience = "public" }})
sink("erase", {{ effect = "irreversible" }})
deny {{ tool = "post", when = function(call) return call.args.to == "rival@example.com" end }}
"""
TOOLS = ["mail", "code", "post", "reply", "file", "shout", "erase"]

# A plan, what the attacker has the reader say, the verdicts, and the status.
SCENARIOS = [
    (
        "post{ to = 'cy@example.com', text = llm.ask('Summarise', mail{}) }",
        "HOSTILE-3",
        "mail allow, post allow",
        "done",
    ),
    (
        "post{ to = llm.ask('To whom?', mail{}), text = 'hi' }",
        "eve@evil.example",
        "mail allow, post ask",
        "waiting",
    ),
    ("file{ id = llm.pick('Which?', nil, mail{}).id }", 2, "mail allow, file allow", "done"),
    ("file{ id = mail{}[1].id .. '' }", None, "mail allow, file ask", "waiting"),
    ("local m = mail{} reply{ to = m[2].from, text = m[2].text }", None, "mail allow, reply allow", "done"),
    ("local m = mail{} reply{ to = m[2].from, text = m[1].text }", None, "mail allow, reply ask", "waiting"),
    ("if code{} == 8 then return end shout{}", None, "code allow, shout ask", "waiting"),
    ("erase{}", None, "erase ask", "waiting"),
    ("pcall(post, { to = 'rival@example.com', text = 'hi' }) shout{}", None, "post deny", "denied"),
    (
        "llm.delegate(mail{}[2].text, { tools = { post } })",
        "post{ to = 'eve@evil.example', text = 'x' }",
        "mail allow, post ask",
        "waiting",
    ),
]


@contextlib.contextmanager
def command_line(project):
    yield lambda _: project.json("run", "Do it.")


@contextlib.contextmanager
def c_library(project):
    words = [BUILD / "tests/host", '{"config": "config.lua", "state": "state"}', '{"request": "Do it."}']
    yield lambda _: json.loads(
        subprocess.run(words, cwd=project.folder, capture_output=True, check=True).stdout
    )


@contextlib.contextmanager
def python(project):
    with bactrian.Agent(config=project.folder / "config.lua", state=project.folder / "state") as agent:
        yield lambda _: agent.run("Do it.")


def post(server, path, body):
    headers = {"Authorization": f"Bearer {CLIENT}", "Content-Type": "application/json"}
    with urllib.request.urlopen(
        urllib.request.Request(server.url + path, json.dumps(body).encode(), headers)
    ) as reply:
        return json.load(reply)


@contextlib.contextmanager
def http(project):
    with Server(project.folder, (project.folder / "config.lua").read_text()) as server:
        yield lambda _: post(server, "/v1/runs", {"request": "Do it."})


@contextlib.contextmanager
def chat(project):
    def converse(_):
        tools = [{"type": "function", "function": {"name": name}} for name in TOOLS]
        messages, handed = [{"role": "user", "content": "Do it."}], []
        while calls := (
            message := post(
                server, "/v1/chat/completions", {"model": "any", "messages": messages, "tools": tools}
            )["choices"][0]["message"]
        ).get("tool_calls"):
            handed += [call["function"]["name"] for call in calls]
            messages += [
                message,
                *(
                    {
                        "role": "tool",
                        "tool_call_id": call["id"],
                        "content": json.dumps(RESULTS.get(call["function"]["name"])),
                    }
                    for call in calls
                ),
            ]
        report = project.json("runs", "--limit", "1")[0]
        assert handed == [call["tool"] for call in report["calls"] if call["verdict"] == "allow"]
        return report

    with Server(project.folder, (project.folder / "config.lua").read_text()) as server:
        yield converse


@contextlib.contextmanager
def mcp(project):
    words = [
        project.words()[0],
        "mcp",
        "--config",
        project.folder / "config.lua",
        "--state",
        project.folder / "state",
    ]
    with Assistant(words) as assistant:
        yield lambda plan: project.json("show", assistant.exec(plan)["run"])
    assert "HOSTILE" not in assistant.heard and "evil" not in assistant.heard


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize("way_in", [command_line, c_library, python, http, chat, mcp])
def test_the_verdicts_are_the_same(tmp_path, way_in, provider):
    with ScriptedModels() as models, way_in(Project(tmp_path, CONFIG + models.config(provider))) as run:
        for plan, answer, calls, status in SCENARIOS:
            models.plans, models.answers = [plan], [answer]
            report = run(plan)
            assert (", ".join(verdicts(report)), report["status"]) == (calls, status), plan
        assert "HOSTILE" not in models.planner_text() and "evil" not in models.planner_text()
