"""`bactrian init --from FILE`."""

import json
import sys

import pytest
from support import ROOT
from support.workspace import Workspace

ODD = 'a"b\\c\n]]--\x1b\u202eé'


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path)
    space.write("server.json", json.dumps({"only": ["variable", "touch", "get-sum"]}))
    return space


def convert(space, servers, key="mcpServers"):
    space.write(".mcp.json", "\ufeff" + json.dumps({key: servers}, indent=1).replace("\n", "\r\n"))
    return space.run("init", "--from", ".mcp.json")


def test_a_server_is_carried_over_with_its_hints_as_comments(space, monkeypatch):
    monkeypatch.setenv("MY_KEY", "hunter2")
    variables = {"ODD": ODD, "MIXED": "${MY_KEY}/${NOT_SET:-default}/${"}
    arguments = [f"{ROOT}/tests/support/mcp_server.py", "server.json"]
    assert (
        convert(space, {"my-s": {"command": sys.executable, "args": arguments, "env": variables}}).returncode
        == 0
    )
    config = space.read("bactrian.lua")
    assert '-- touch = { effect = "write" },' in config and '-- ["get-sum"] = { effect = "read" },' in config
    assert "hunter2" not in config and "\x1b" not in config and "\u202e" not in config
    assert not (space.folder / "bactrian.lock").exists()

    space.trust()
    plan = 'return { my_s.variable{ name = "ODD" }, my_s.variable{ name = "MIXED" } }'
    assert space.exec(plan)["status"] == "waiting"
    space.configure(config.replace("-- variable =", "variable ="))
    assert space.result(plan) == [ODD, "hunter2/default/${"]


def test_an_editors_own_variables_come_from_the_environment(space):
    server = {"url": "http://127.0.0.1:1/mcp", "headers": {"A": "${input:api-key2}", "B": "${userHome}"}}
    assert convert(space, {"s": server}, "servers").returncode == 0
    config = space.read("bactrian.lua")
    assert 'A = (env "API_KEY2" or "")' in config and 'B = (env "HOME" or "")' in config


def test_an_editors_separator_and_unset_variable_keep_their_meaning(space):
    folder = "${workspaceFolder}${/}a${pathSeparator}b"
    server = {"command": "no-such-program", "env": {"FOLDER": folder, "UNSET": None}}
    assert convert(space, {"s": server}, "servers").returncode == 0
    config = space.read("bactrian.lua")
    assert 'FOLDER = "." .. "/" .. "a" .. "/" .. "b",' in config and "UNSET" not in config


@pytest.mark.parametrize(
    "name", ["workspaceFolderBasename", "fileDirname", "workspaceFolder:api", "config:a.b", "command:pick"]
)
def test_a_variable_that_only_the_editor_knows_is_not_made_empty(space, name):
    server = {"command": "no-such-program", "args": [f"/data/${{{name}}}/x"]}
    assert convert(space, {"s": server}, "servers").returncode == 0
    assert f'"/data/" .. "${{{name}}}" --[[ Only the editor knows this' in space.read("bactrian.lua")
    assert space.result("return 1") == 1


@pytest.mark.parametrize(
    ("written", "lua"),
    [
        ("${env:file}", '(env "file" or "")'),
        ("${URL:-http://a}", '(env "URL" or "http://a")'),
        ("${workspaceRoot}", '"."'),
        ("${cwd}", '"."'),
    ],
)
def test_other_variables_keep_their_meaning(space, written, lua):
    assert convert(space, {"s": {"command": "no-such-program", "env": {"A": written}}}).returncode == 0
    assert f"A = {lua}," in space.read("bactrian.lua")


def test_servers_that_cannot_be_asked_are_carried_over_too(space):
    servers = {
        "remote": {"type": "sse", "url": "http://127.0.0.1:1/sse", "headers": {"X-Key": "Bearer ${KEY}"}},
        "local": {"command": "no-such-program", "cwd": "/somewhere"},
        "old": {"command": "x", "disabled": True},
    }
    assert convert(space, servers, "servers").returncode == 0
    config = space.read("bactrian.lua")
    for expected in (
        '["X-Key"] = "Bearer " .. (env "KEY" or "")',
        "HTTP+SSE",
        "cwd = ",
        "disabled: old",
    ):
        assert expected in config
    assert space.result("return 1") == 1


COMMENTED = r"""// "an open quote
{ /* two
     lines, ] */ "servers": {
    "s": { "url": "http://127.0.0.1:1/*/mcp", // the address
      "headers": { "A": "\\", "B": "\" // ,}", /**/ }, },
  }, "inputs": [1, // none
  ],
} // the end"""


def test_comments_and_trailing_commas_are_read_but_not_inside_strings(space):
    space.write("mcp.json", COMMENTED)
    assert space.run("init", "--from", "mcp.json").returncode == 0
    config = space.read("bactrian.lua")
    for expected in ('url = "http://127.0.0.1:1/*/mcp"', r'A = "\\"', r'B = "\" // ,}"'):
        assert expected in config


@pytest.mark.parametrize("ending", ["/* open", "/", '"a": [1,,] }', '"a": "\\'])
def test_an_error_after_a_comment_names_its_line(space, ending):
    space.write("mcp.json", '{ /*\n*/ "servers": { "s": { "command": "x" } }, // two\n' + ending)
    done = space.run("init", "--from", "mcp.json")
    assert done.returncode == 2 and "line 3" in done.stderr


def test_bad_input_writes_nothing(space):
    for servers, cause in [
        ({}, "no servers"),
        ({"a": {}}, "neither"),
        ({"a": {"command": "x", "args": 1}}, "list"),
    ]:
        done = convert(space, servers)
        assert done.returncode == 2 and cause in done.stderr and not (space.folder / "bactrian.lua").exists()
    space.configure("-- mine")
    assert convert(space, {"a": {"command": "x"}}).returncode == 2 and space.read("bactrian.lua") == "-- mine"
