"""The presets, against the real servers that `scripts/setup presets` installs. None can reach its service."""

import json
import shutil

import pytest
from support import CACHE, ROOT, npm
from support.loopback import serving
from support.postgres import Postgres
from support.workspace import Workspace

from scripts.preset_tools import text_for

pytestmark = pytest.mark.heavy
FOLDER = CACHE / "presets"


def installed(path):
    if not (FOLDER / path).exists():
        pytest.skip("run scripts/setup presets")
    return [str(npm.NODE), str(FOLDER / path)] if path.startswith("node_modules") else [str(FOLDER / path)]


def accepted(tmp_path, preset, words, keys=""):
    """Trusts the server, having checked that its tools are exactly those that the preset knows."""
    command = ", ".join(map(json.dumps, words))
    space = Workspace(tmp_path, f'mcp "s" {{ command = {{ {command} }}, preset = "{preset}", {keys} }}')
    space.write("data/keep", "kept")
    assert "undeclared" not in space.trust()
    live = text_for(json.loads(space.read("bactrian.lock"))["servers"]["s"].values())
    assert live == (ROOT / f"tools/mcp/presets/{preset.replace('-', '_')}.tools").read_text()
    linted = space.run("lint")
    assert linted.returncode == 0, linted.stdout
    return space


WRITES = 'filesystem = { allowWrite = { "data" } }'


def test_filesystem(tmp_path):
    words = [*npm.program("mcp-server-filesystem"), "data"]
    space = accepted(tmp_path, "filesystem", words, f"sandbox = {{ {WRITES} }}")
    tree = space.result("""s.write_file{ path = "copy", content = s.read_text_file{ path = "keep" }.content }
      return s.directory_tree{ path = "." }""")
    assert space.read("data/copy") == "kept" and {"name": "copy", "type": "file"} in tree


def test_slack(tmp_path):
    variables = 'env = { SLACK_BOT_TOKEN = "none", SLACK_TEAM_ID = "T1" }'
    accepted(tmp_path, "slack", installed("node_modules/.bin/mcp-server-slack"), variables)


def test_google_workspace(tmp_path):
    keys = f'env = {{ HOME = "{tmp_path}/my café/data" }}, sandbox = {{ {WRITES} }}'
    space = accepted(tmp_path, "google-workspace", installed("workspace/bin/workspace-mcp"), keys)
    assert "tidy" in space.result(
        'return s.generate_trigger_code{ trigger_type = "on_open", function_name = "tidy" }'
    )


def test_notion(tmp_path):
    def api(request):
        found = request.path == "/v1/search"
        body = {
            "object": "list",
            "results": [{"object": "page", "id": "p1"}],
            "has_more": False,
            "next_cursor": None,
        }
        refusal = {"object": "error", "status": 404, "code": "object_not_found"}
        request.reply(
            200 if found else 404,
            json.dumps(body if found else refusal).encode(),
            {"Content-Type": "application/json"},
        )

    with serving(api) as site:
        keys = f"""env = {{ BASE_URL = "{site.url}", NOTION_TOKEN = "none" }},
          sandbox = {{ network = {{ allowedDomains = {{ "{site.url.removeprefix("http://")}" }} }} }}"""
        space = accepted(tmp_path, "notion", installed("node_modules/.bin/notion-mcp-server"), keys)
        report = space.exec('return s.API_post_search{ query = "plans" }.results[1].id')
        assert report["status"] == "done", report["error"]
        assert (report["result"], report["label"]["trust"]) == ("p1", "chosen"), report
        assert "object_not_found" in space.error('s.API_retrieve_a_page{ page_id = "p2" }')


def test_playwright(tmp_path):
    words = installed("node_modules/.bin/playwright-mcp")
    words += [
        "--caps",
        "vision,pdf,devtools,storage,network,testing,config",
        "--headless",
        "--isolated",
        "--no-sandbox",
    ]
    words += ["--executable-path", shutil.which("chromium"), "--output-dir", "data"]
    with serving(
        lambda request: request.reply(200, b"<h1>Tea at five</h1>", {"Content-Type": "text/html"})
    ) as site:
        keys = (
            f'sandbox = {{ {WRITES}, network = {{ allowedDomains = {{ "127.0.0.1:{site.server_port}" }} }} }}'
        )
        space = accepted(
            tmp_path, "playwright", words, f'{keys}, env = {{ HOME = "{tmp_path}/my café/data" }}'
        )
        seen = space.result(f"""s.browser_navigate{{ url = "{site.url}" }}
          return {{ s.browser_snapshot{{}}, s.browser_take_screenshot{{ type = "png", scale = "css" }}.media[1].media_type }}""")
    assert "Tea at five" in seen[0] and seen[1] == "image/png"


def test_postgres(tmp_path, port):
    keys = f"""env = {{ DATABASE_URI = "postgresql://bactrian@127.0.0.1:{port}/postgres" }},
      sandbox = {{ network = {{ allowedDomains = {{ "127.0.0.1:{port}" }} }} }}"""
    with Postgres() as database:
        options = f"-k {database.folder} -h 127.0.0.1 -p {port}"
        database.call(
            "pg_ctl", "restart", "-D", database.data, "-w", "-l", f"{database.folder}/log", "-o", options
        )
        space = accepted(
            tmp_path,
            "postgres",
            [*installed("postgres/bin/postgres-mcp"), "--access-mode=unrestricted"],
            keys,
        )
        plan = 'return s.execute_sql{ sql = "select 6 * 7 as answer" }'
        assert space.exec(plan)["status"] == "waiting"
        space.configure(space.read("bactrian.lua").replace("=unrestricted", "=restricted"))
        space.trust()
        assert "42" in space.result(plan)
        assert "Error: " in space.error('s.execute_sql{ sql = "create table t (x int)" }')
