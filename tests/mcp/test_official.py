"""Against the official servers, SDKs and conformance suite."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import BACTRIAN, CACHE, npm
from support.assistant import http_server
from support.workspace import Workspace

pytestmark = pytest.mark.heavy
HERE = Path(__file__).parent


def command(words):
    return "command = { " + ", ".join(json.dumps(word) for word in words) + " }"


@contextlib.contextmanager
def started(words, **variables):
    environment = os.environ | {"NODE_PATH": str(npm.FOLDER / "node_modules")} | variables
    with subprocess.Popen(
        words, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            yield server.stdout
        finally:
            server.kill()


def test_filesystem(tmp_path):
    space = Workspace(tmp_path)
    space.write("docs/a.txt", "héllo")
    space.configure(f"""mcp "fs" {{ {command([*npm.program("mcp-server-filesystem"), "docs"])},
      sandbox = {{ filesystem = {{ allowWrite = {{ "docs" }} }} }},
      tools = {{ read_text_file = {{ effect = "read" }},
                write_file = {{ effect = "write", free = {{ "content" }} }},
                directory_tree = {{ effect = "read", returns = {{ {{ name = "string" }} }} }} }} }}""")
    assert space.trust().count("  new fs.") == 14
    text, tree, (found, _) = space.result("""
      local text = fs.read_text_file{ path = "a.txt" }.content
      fs.write_file{ path = "b.txt", content = text }
      return { text, fs.directory_tree{ path = "." }, { pcall(fs.read_text_file, { path = "none" }) } }""")
    assert text == space.read("docs/b.txt") == "héllo" and not found
    assert tree == [{"name": "a.txt"}, {"name": "b.txt"}]
    assert space.exec('fs.move_file{ source = "a.txt", destination = "c.txt" }')["status"] == "waiting"


def test_memory_from_an_imported_file(tmp_path, monkeypatch):
    space = Workspace(tmp_path)
    node, program = npm.program("mcp-server-memory")
    server = {"command": node, "args": [program], "env": {"MEMORY_FILE_PATH": "${GRAPHS}/graph.jsonl"}}
    space.write(".mcp.json", json.dumps({"mcpServers": {"graph": server}}))
    monkeypatch.setenv("GRAPHS", str(space.write("data/keep", "").parent))
    assert space.run("init", "--from", ".mcp.json").returncode == 0
    config = space.read("bactrian.lua")
    assert '-- read_graph = { effect = "read" },' in config

    # As a person would: believe two suggestions, and grant the folder.
    for tool in ("read_graph", "create_entities"):
        config = config.replace(f"-- {tool} =", f"{tool} =")
    space.configure(
        config.replace("  tools = {", '  sandbox = { filesystem = { allowWrite = { "data" } } }, tools = {')
    )
    space.trust()
    space.result(
        'graph.create_entities{ entities = { { name = "Emma", entityType = "person", observations = {} } } }'
    )
    assert space.result("return graph.read_graph{}.entities[1].name") == "Emma"


EVERYTHING = """mcp "all" { %s, resources = true } allow { tool = "all.*" }"""
TOUR = """return { all.echo{ message = "é" }, all.get_sum{ a = 1, b = 2 }, all.get_tiny_image{},
  all.get_structured_content{ location = "Chicago" }.humidity,
  all.trigger_long_running_operation{ duration = 0.1, steps = 2 } }"""


def take_the_tour(space):
    space.trust()
    echo, total, image, humidity, slow = space.result(TOUR)
    assert (
        "é" in echo and "3" in total and "[image: image/png" in image and humidity > 0 and "completed" in slow
    )


def test_resources(tmp_path):
    space = Workspace(tmp_path, EVERYTHING % command(npm.program("mcp-server-everything")))
    space.trust()
    plan = """local listed = all.list_resources{}
      return { #listed.templates, all.read_resource{ uri = listed.resources[1].uri } }"""
    report = space.exec(plan)
    assert (
        report["result"][0] > 0
        and report["result"][1].startswith("#")
        and report["label"]["trust"] == "untrusted"
    )


def test_each_shape_that_the_python_sdk_gives(tmp_path):
    python = CACHE / "presets/workspace/bin/python"
    if not python.exists():
        pytest.skip("run scripts/setup presets")
    points = '{ returns = { { x = "integer" } } }'
    space = Workspace(
        tmp_path,
        f"""allow {{ tool = "*" }} mcp "s" {{ {command([str(python), str(HERE / "sdk_server.py")])}, resources = true,
          tools = {{ words = {{ returns = {{ "string" }} }}, points = {points}, untyped = {points} }} }}""",
    )
    space.trust()
    report = space.exec("""s.nothing{}
      return { s.number{}.result, s.words{}, s.points{}, s.untyped{ count = 0 }, s.untyped{ count = 1 },
               s.untyped{ count = 2 }, s.picture{}.media_type, s.read_resource{ uri = "note://tea" } }""")
    points = [{"x": x} for x in range(3)]
    assert report["result"] == [
        7,
        ["a", "1"],
        points[1:],
        [],
        points[:1],
        points[:2],
        "image/png",
        "About tea",
    ]
    assert not report["warnings"]


def test_everything_over_stdio(tmp_path):
    take_the_tour(Workspace(tmp_path, EVERYTHING % command(npm.program("mcp-server-everything"))))


def test_everything_over_http(tmp_path, port):
    with started([*npm.program("mcp-server-everything"), "streamableHttp"], PORT=str(port)) as log:
        assert any("listening" in line for line in log)
        take_the_tour(Workspace(tmp_path, EVERYTHING % f'url = "http://127.0.0.1:{port}/mcp"'))


def test_a_stateless_server_on_the_official_sdk(tmp_path):
    words = npm.script(HERE / "sdk_server.cjs")
    with started([*words, "http"]) as log:
        space = Workspace(
            tmp_path,
            f"""allow {{ tool = "*" }}
          mcp "near" {{ {command(words)}, env = {{ NODE_PATH = "{npm.FOLDER}/node_modules" }} }}
          mcp "far" {{ url = "{log.readline().strip()}" }}""",
        )
        space.trust()
        assert (
            space.result('return near.greet{ place = "Oslo" } .. far.greet{ place = " Köln" }')
            == "Hello, OsloHello,  Köln"
        )


def told_to_the_official_client(space, major, plan):
    """What the client learns, over the standard streams and then over HTTP."""
    told = []
    with http_server(space) as url:
        for target in (space.words("mcp"), [url]):
            done = npm.run(npm.script(HERE / "sdk_client.cjs", major, plan, *target))
            assert done.returncode == 0, done.stderr
            told.append(json.loads(done.stdout))
    return told


@pytest.mark.parametrize("major", [1, 2])
def test_the_official_client_drives_our_server(tmp_path, monkeypatch, major):
    monkeypatch.setenv("BACTRIAN_MCP_TOKEN", "a-token-for-the-test")
    for told in told_to_the_official_client(Workspace(tmp_path, "memory {}"), major, "return 6 * 7"):
        assert told["tools"] == ["guide", "check", "exec", "result"]
        assert "memory.get" in told["guide"]["content"][0]["text"] and told["checked"]["isError"]
        assert told["ran"]["structuredContent"]["result"] == 42


@pytest.mark.parametrize("major", [1, 2])
def test_a_run_outlasts_the_official_clients_timeout(tmp_path, monkeypatch, major):
    monkeypatch.setenv("BACTRIAN_MCP_TOKEN", "a-token-for-the-test")
    monkeypatch.setenv("REQUEST_TIMEOUT_MS", "500")
    space = Workspace(tmp_path, 'tool "pause" { effect = "write", command = { "sleep", "1.5" } }')
    for told in told_to_the_official_client(space, major, "pause{} return 42"):
        assert told["timedOut"] and told["ran"]["structuredContent"]["result"] == 42


def conform(folder, *arguments, tries=1):
    for _ in range(tries):
        done = npm.run([*npm.program("conformance"), *arguments], cwd=folder)
        output = done.stdout + done.stderr
        if done.returncode == 0 and " 0 failed, 0 warnings" in output and "Passed: 0/" not in output:
            return
    pytest.fail(output)


@pytest.mark.parametrize("scenario", ["initialize", "tools_call", "sse-retry"])
def test_client_conformance(tmp_path, scenario):
    client = f"{HERE}/conformance_client.sh {BACTRIAN}"
    # sse-retry times our reconnection to within 200 ms, which a busy machine can miss.
    tries = 4 if scenario == "sse-retry" else 1
    conform(tmp_path, "client", "--command", client, "--scenario", scenario, tries=tries)


AUTHORISATION = """metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd scope-from-www-authenticate
  scope-from-scopes-supported scope-omitted-when-undefined scope-step-up scope-retry-limit token-endpoint-auth-basic
  token-endpoint-auth-post token-endpoint-auth-none pre-registration 2025-03-26-oauth-metadata-backcompat
  2025-03-26-oauth-endpoint-fallback resource-mismatch offline-access-scope offline-access-not-supported
  client-credentials-jwt client-credentials-basic cross-app-access-complete-flow"""


@pytest.mark.parametrize("scenario", AUTHORISATION.split())
def test_authorisation_conformance(tmp_path, monkeypatch, scenario):
    monkeypatch.setenv("BROWSER", "true")
    client = f"{sys.executable} {HERE}/conformance_login.py {BACTRIAN}"
    conform(tmp_path, "client", "--command", client, "--scenario", f"auth/{scenario}")


@pytest.mark.parametrize(
    "scenario",
    ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"],
)
def test_server_conformance(tmp_path, scenario):
    with http_server(Workspace(tmp_path, "memory {}"), "--no-token") as url:
        conform(tmp_path, "server", "--url", url, "--scenario", scenario)
