"""Runs each case in this folder's .cases files, in world.lua.

A case starts with `--- ask: why` or `--- allow: why`. Every call is allowed, except that in an `ask` case the
last one, to a sink, waits for a person. A `-- reader: JSON` line scripts one answer of the quarantined model.
"""

import json
import re
from pathlib import Path

import pytest
from support.models import ScriptedModels
from support.workspace import Workspace

HERE = Path(__file__).parent
SINKS = {"publish", "close", "mail", "answer", "announce", "pages"}


def read_cases():
    for path in sorted(HERE.glob("*.cases")):
        parts = re.split(r"^--- (ask|allow): (.*)\n", path.read_text(), flags=re.M)
        for verdict, name, plan in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            yield pytest.param(verdict, plan, id=f"{path.stem}: {name}")


def run_in_world(folder, plan):
    world = (HERE / "world.lua").read_text()
    answers = [json.loads(line) for line in re.findall(r"^-- reader: (.*)", plan, flags=re.M)]
    if not answers:
        return Workspace(folder, world).exec(plan)
    with ScriptedModels(answers=answers) as models:
        return Workspace(folder, models.config() + world).exec(plan)


@pytest.mark.parametrize(("verdict", "plan"), list(read_cases()))
def test_case(tmp_path, verdict, plan):
    report = run_in_world(tmp_path, plan)
    assert report["status"] == {"allow": "done", "ask": "waiting"}[verdict], report
    at_sinks = [call["verdict"] for call in report["calls"] if call["tool"] in SINKS]
    assert verdict in at_sinks
