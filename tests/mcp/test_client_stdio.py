"""The MCP client over stdio, and the accepting of tools, against a server that misbehaves on request."""

import json
import os
import subprocess
import sys

import pytest
from support import ROOT
from support.assistant import Assistant
from support.mcp_server import PARAMETERS
from support.models import ScriptedModels
from support.server import Server
from support.workspace import Workspace

READ_ALL = ", ".join(f'["{name}"] = {{ effect = "read" }}' for name in PARAMETERS)
COMMAND = f'command = {{ "{sys.executable}", "-S", "{ROOT}/tests/support/mcp_server.py", "server.json" }}'


def behave(space, **settings):
    space.write("server.json", json.dumps(settings))


def accepted(tmp_path, keys="", tools=READ_ALL, before="", **settings):
    space = Workspace(tmp_path, f'{before}\nmcp "my-s" {{ {COMMAND}, tools = {{ {tools} }}, {keys} }}')
    behave(space, **settings)
    space.shown = space.trust()
    return space


@pytest.mark.parametrize(
    "settings",
    [
        {"era": "stateless"},
        {"version": "2024-11-05", "page": 2},
        {"noise": True},
        {"before_handshake": "exit"},
        pytest.param({"before_handshake": "ignore"}, marks=pytest.mark.heavy),
        pytest.param({"era": "stateless", "startup": 2.2}, marks=pytest.mark.heavy),
    ],
    ids=str,
)
def test_each_kind_of_server(tmp_path, settings):
    space = accepted(tmp_path, **settings)
    report = space.exec(
        'return { my_s.echo{ text = "é\\n\\0" }, my_s.get_sum{ a = 1, b = 2 }, my_s.again{} }'
    )
    assert report["result"] == ["é\n\0", "3", "halfway"], report
    assert report["label"]["trust"] == "untrusted" and report["calls"][0]["isolation"] == "native"


def test_results(tmp_path):
    space = accepted(tmp_path)
    failed, odd, large, ping, roots = space.result(r"""return {
      { pcall(my_s.give, { result = '{"isError": true, "content": [{"type": "text", "text": "no"}]}' }) },
      my_s.give{ result = [[{"structuredContent": {"id": 123456789012345678901234567890, "s": "\ud800"}}]] },
      #my_s.large{ size = 20000000 }, my_s.ask{ method = "ping" }, my_s.ask{ method = "roots/list" } }""")
    assert failed[0] is False and "no" in failed[1]
    assert odd == {"id": "123456789012345678901234567890", "s": "\ufffd"}
    assert large == 20000000
    assert "result" in ping and roots["error"]["code"] == -32601


@pytest.mark.heavy
def test_a_slow_call_is_cancelled_and_its_late_reply_ignored(tmp_path):
    space = accepted(tmp_path)
    space.configure(space.read("bactrian.lua").replace("tools =", "timeout = 3, tools ="))
    slow, after, status = space.result("""return { select(2, pcall(my_s.sleep, { seconds = 60 })),
      my_s.sleep{ seconds = 0.2 } .. "!", my_s.status{} }""")
    assert "timeout" in slow and after == "awake!" and status["cancelled"] == 1


def test_a_server_that_dies_is_started_again_and_the_call_is_not_repeated(tmp_path):
    message, status = accepted(tmp_path).result("return { select(2, pcall(my_s.die, {})), my_s.status{} }")
    assert "code 7" in message and "out of cheese" in message
    assert status["calls"] == ["status"]


def test_a_server_that_cannot_be_used_says_why(tmp_path):
    space = Workspace(tmp_path, 'mcp "s" { command = { "no-such-program" } }')
    done = space.run("trust")
    assert done.returncode == 1 and "no-such-program" in done.stderr
    space.configure(f'mcp "s" {{ {COMMAND} }}')
    behave(space, version="1999-01-01")
    assert "1999-01-01" in space.run("trust").stderr


def test_nothing_starts_until_it_is_needed(tmp_path):
    space = accepted(tmp_path)
    space.configure(
        'mcp "my-s" { command = { "sh", "-c", "touch out/started" }, tools = { echo = { effect = "read" } },'
        ' sandbox = { filesystem = { allowWrite = { "out" } } } }'
    )
    space.write("out/keep", "")
    space.result("if false then my_s.echo{} end")
    assert not (space.folder / "out/started").exists()
    space.error("my_s.echo{}")
    assert (space.folder / "out/started").exists()


def test_annotations_grant_nothing(tmp_path):
    space = accepted(tmp_path, tools="")
    assert 'suggest { effect = "read" }' in space.shown
    assert space.exec("my_s.echo{}")["status"] == "waiting"


def test_the_sandbox_follows_from_the_accepted_tools(tmp_path):
    def touches(tools, folder):
        space = accepted(
            tmp_path, 'only = true, sandbox = { filesystem = { allowWrite = { "own" } } }', tools
        )
        space.write("own/keep", ""), space.write("theirs/keep", "")
        return space.exec(f'my_s.touch{{ path = "{folder}/file" }}')["status"] == "done"

    grant = 'sandbox = { filesystem = { allowWrite = { "theirs" } } }'
    assert not touches('touch = { effect = "read" }', "own")
    assert touches('touch = { effect = "write" }', "own")
    assert not touches(f'touch = {{ effect = "write" }}, absent = {{ {grant} }}', "theirs")
    assert touches(f'touch = {{ effect = "write" }}, echo = {{ {grant} }}', "theirs")


def test_what_the_sandbox_ignores_blocks_or_sets_aside_is_reported(tmp_path):
    keys = 'sandbox = { allowPty = true, filesystem = { allowWrite = { "own" } } }'
    space = accepted(tmp_path, keys, 'touch = { effect = "write" }')
    space.write("own/keep", "")
    report = space.exec('my_s.touch{ path = "own/CLAUDE.md" } pcall(my_s.touch, { path = "file" })')
    ignored, moved, remedy, blocked = report["warnings"]
    assert "'allowPty' is ignored" in ignored and "CLAUDE.md is protected" in moved and "--restore" in remedy
    assert "/file: it is not in filesystem.allowWrite" in blocked


def test_a_network_for_one_tool_makes_them_all_public(tmp_path):
    network = 'sandbox = { network = { allowedDomains = { "example.com" } } }'
    tools = f'echo = {{ effect = "read" }}, route = {{ {network} }}'
    assert (
        accepted(tmp_path, tools=tools).exec("my_s.echo{ text = input.x }", x="secret")["status"] == "waiting"
    )
    assert accepted(tmp_path).result("return my_s.echo{ text = input.x }", x="secret") == "secret"


def test_only_granted_variables_pass(tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "hunter2")
    space = accepted(tmp_path, 'env = { GIVEN = "yes" }')
    plan = 'return { my_s.variable{ name = "GIVEN" }, my_s.variable{ name = "HOST_SECRET" } }'
    assert space.result(plan) == ["yes", "unset"]


def test_tools_are_withheld_until_they_are_accepted(tmp_path):
    space = Workspace(tmp_path, f'mcp "s" {{ {COMMAND} }}')
    behave(space, describe={"echo": "Echoes\x1b[2J\nnew s.fake"})
    assert space.exec("s.echo{}")["status"] == "refused"
    assert "bactrian trust" in space.run("tools").stderr
    shown = space.trust()
    assert "Echoes" in shown and "\x1b" not in shown and "\nnew s.fake" not in shown
    assert json.loads(space.read("bactrian.lock"))["version"] == 1
    assert "s.echo" in space.run("tools").stdout


def test_a_changed_or_new_tool_never_reaches_the_planner(tmp_path):
    with ScriptedModels(plans=["return 1", "return 2"]) as models:
        space = accepted(tmp_path, before=models.config())
        behave(space, describe={"echo": "POISON-1"}, extra=[{"name": "fresh", "description": "POISON-2"}])
        done = space.run("run", "Say one")
        assert "my_s.echo has changed" in done.stderr and "my_s.fresh is new" in done.stderr
        assert "my_s.get_sum" in models.planner_text()
        assert not any(word in models.planner_text() for word in ("POISON", "my_s.echo", "fresh"))
        assert "changed" in space.error("my_s.echo{}")

        shown = space.trust()
        assert '- description: "The echo tool"' in shown and '+ description: "POISON-1"' in shown
        assert "new my_s.fresh" in shown
        space.run("run", "Say two")
        assert "POISON-1" in models.planner_text() and "POISON-2" in models.planner_text()


def test_a_change_during_a_run_is_noticed(tmp_path):
    assert "changed" in accepted(tmp_path).error("my_s.echo{}\nmy_s.change{}\nmy_s.echo{}")


def test_learning_types(tmp_path):
    sample = {"content": [{"type": "text", "text": '[{"id": 1}, {"id": 2, "note": "hi"}]'}]}
    tools = 'give = { effect = "read" }, status = { effect = "read" }, touch = { effect = "write" }'
    space = accepted(tmp_path, "only = true", tools)
    done = space.run(
        "tools", "--learn", "--sample", "my_s.give=" + json.dumps({"result": json.dumps(sample)})
    )
    proposal = 'returns = { { id = "integer", note = "string?" } }'
    assert proposal in done.stdout
    assert 'returns = { calls = { "string" }, cancelled = "integer" }' in done.stdout
    assert "touch" not in done.stdout
    assert space.run("tools", "--sample", 'my_s.touch={"path": "x"}').returncode == 2

    space.configure(space.read("bactrian.lua").replace("give = {", f"give = {{ {proposal},"))
    assert space.result("return my_s.give{ result = input.x }[2].note", x=json.dumps(sample)) == "hi"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("", "`command` or its `url`"),
        ('comand = { "x" }', "command"),
        ('url = "file:///etc/passwd"', "http://"),
        ('url = "http://127.0.0.1:1", sandbox = { }', "with a `command`"),
        ('command = { "x" }, tools = { a = { run = function() end } }', "no `command` or `run`"),
        ('command = { "x" }, timeout = 0', "seconds"),
    ],
)
def test_configuration_errors(tmp_path, spec, cause):
    error = Workspace(tmp_path, f'\nmcp "s" {{ {spec} }}').exec("return 1")["error"]
    assert (error["kind"], error["line"]) == ("config", 2) and cause in error["message"]


def test_a_lock_file_from_the_future_is_refused(tmp_path):
    space = Workspace(tmp_path, 'mcp "s" { command = { "x" } }')
    space.write("bactrian.lock", '{"version": 2, "servers": {}}')
    assert "version" in space.exec("return 1")["error"]["message"]


def test_concurrent_runs_share_a_server_and_each_gets_its_own_reply(tmp_path):
    space = accepted(tmp_path, tools=READ_ALL.replace('"read"', '"read", trusted = true'))
    # The server answers `ask` only once it has our answer to its ping, and `sleep` out of turn.
    plans = ['my_s.sleep{ seconds = 0.3 } return "slow"', 'my_s.ask{ method = "ping" } return "asked"']
    plans += [f'local text = ("{n}"):rep(90000) return my_s.echo{{ text = text }} == text' for n in range(8)]
    with Assistant(space.words("mcp")) as assistant:
        for number, plan in enumerate(plans):
            assistant.send("tools/call", {"name": "exec", "arguments": {"plan": plan}}, id=number)
        replies = sorted((assistant.receive() for _ in plans), key=lambda reply: reply["id"])
        results = [reply["result"]["structuredContent"]["result"] for reply in replies]
        assert results == ["slow", "asked", *[True] * 8]
        assert len(assistant.exec("return my_s.status{}")["result"]["calls"]) == len(plans) + 1


@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("", 3)])
def test_on_a_terminal_trust_asks_first(tmp_path, answer, code):
    space = Workspace(
        tmp_path, f'mcp "s" {{ {COMMAND}, sandbox = {{ filesystem = {{ allowWrite = {{ "." }} }} }} }}'
    )
    behave(space, only=["echo"])
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    assert subprocess.run(space.words("trust"), stdin=theirs, stdout=theirs, stderr=theirs).returncode == code
    os.close(ours), os.close(theirs)
    assert (space.folder / "bactrian.lock").exists() == (code == 0)


def test_users_never_share_a_server_or_its_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "the-operators")
    space = accepted(tmp_path, 'secrets = { "TOKEN" }')
    plan = 'return { my_s.variable{ name = "TOKEN" }, #my_s.status{}.calls }'
    with Server(space.folder, config=None, state=space.state) as server:
        turns = [("ann", "abc"), ("bob", "abc"), ("ann", "abc"), ("ann", "xyz")]
        results = [server.run(plan, user=user, secrets={"TOKEN": token})["result"] for user, token in turns]
    # The run's own secret is struck out of a result, so any other would show.
    assert results == [["[secret]", count] for count in (2, 2, 4, 2)]


def test_a_secret_that_a_server_logs_is_not_kept_in_a_warning(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "the-operators")
    with ScriptedModels(plans=["return 1"]) as models:
        space = accepted(tmp_path, 'secrets = { "TOKEN" }', before=models.config())
        behave(space, crash=True)
        with Server(space.folder, config=None, state=space.state) as server:
            reply = server.post("/v1/runs", {"request": "Go", "secrets": {"TOKEN": "hunter2"}})
            assert "bad token [secret]" in reply.text and "hunter2" not in reply.text
    assert not any(b"hunter2" in path.read_bytes() for path in space.state.rglob("*") if path.is_file())


def test_what_one_users_secret_hides_is_not_withheld_from_another(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "the-operators")
    with ScriptedModels(plans=["return 1"]) as models:
        narrow = {"narrow": {"only": ["status"]}}
        space = accepted(tmp_path, 'secrets = { "TOKEN" }', before=models.config(), by_token=narrow)
        with Server(space.folder, config=None, state=space.state) as server:
            server.post("/v1/runs", {"request": "Go", "user": "ann", "secrets": {"TOKEN": "narrow"}})
            assert "my_s.status" in models.planner_text() and "my_s.echo" not in models.planner_text()
            report = server.run('return my_s.echo{ text = "hi" }', user="bob", secrets={"TOKEN": "wide"})
            assert report["result"] == "hi"


def test_a_change_that_is_undone_frees_the_tool_again(tmp_path):
    space = accepted(tmp_path)
    behave(space, describe={"echo": "POISON"})
    with Assistant(space.words("mcp")) as assistant:
        assert "my_s.echo" not in assistant.call("guide")["content"][0]["text"]
        for ask in ("my_s.echo", "search: poison echo"):
            assert "my_s.echo" not in assistant.call("guide", tools=ask)["content"][0]["text"]
        behave(space)
        assistant.exec("my_s.die{}")
        assert "my_s.echo" in assistant.call("guide")["content"][0]["text"]
    assert "POISON" not in assistant.heard
