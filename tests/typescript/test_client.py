"""The TypeScript client, installed from the checkout as docs/typescript.md says, against a real server."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import CACHE, ROOT, frameworks
from tests.support.models import ScriptedModels
from tests.support.server import APPROVER, CLIENT, OFFICE, Server

TOOLS = CACHE / "typescript/node_modules"
PLAN = 'return llm.ask("Say what was done", pay{ to = "bob@example.com" })'


def test_the_package_has_the_librarys_version():
    version = json.loads((ROOT / "typescript/package.json").read_text())["version"]
    assert f'BT_VERSION "{version}"' in (ROOT / "base/version.h").read_text()


@pytest.mark.heavy
def test_a_typed_program_runs_its_own_tools_behind_the_gate(tmp_path):
    if not TOOLS.exists():
        pytest.skip("run scripts/setup typescript")
    package, project = tmp_path / "typescript", tmp_path / "project"
    shutil.copytree(ROOT / "typescript", package, ignore=shutil.ignore_patterns("node_modules", "dist"))
    (package / "node_modules").symlink_to(TOOLS)
    project.mkdir()
    (project / "package.json").write_text("{}")
    frameworks.run(["npm", "pack", "--offline", "--pack-destination", project], package)
    frameworks.run(["npm", "install", "--offline", "--no-audit", *project.glob("bactrian-*.tgz")], project)
    (project / "node_modules/zod").symlink_to(frameworks.installed(frameworks.FOLDER / "node_modules/zod"))
    shutil.copy(Path(__file__).with_name("user.mts"), project)
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"]
    frameworks.run([TOOLS / ".bin/tsc", *options, "user.mts"], project)

    with ScriptedModels([PLAN], ["Bezahlt."]) as models, Server(tmp_path, OFFICE + models.config()) as server:
        done = frameworks.run(["node", "user.mjs", server.url, CLIENT, APPROVER], project, reach=[server.url])
    assert done.stdout == "all passed\n"
    assert "Pay someone." in models.planner_text()
    assert all("Write German." in each.text for each in models.planner_requests + models.reader_requests)
