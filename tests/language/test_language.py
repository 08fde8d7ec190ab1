"""Runs each plan in the folders here, and holds it to its comments.

-- expect: a | b                  the next line printed, with " | " for each tab
-- expect KIND error: TEXT        the run fails on this line, and its message has TEXT
-- expect ask                     the call on this line is the first that the gate does not allow
"""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import BACTRIAN, ROOT

HERE = Path(__file__).parent


def plans(pattern):
    found = sorted(HERE.glob(pattern))
    assert found
    return pytest.mark.parametrize("plan", found, ids=lambda path: f"{path.parent.name}/{path.stem}")


def expected_output(source):
    return "".join(line.replace(" | ", "\t") + "\n" for line in re.findall(r"-- expect: ?(.*)", source))


def line_of(match):
    return match.string.count("\n", 0, match.start()) + 1


@plans("*/*.lua")
def test_plan(plan, tmp_path):
    source = plan.read_text()
    assert "-- expect" in source
    command = [BACTRIAN, "exec", plan, "--config", HERE / "world.lua", "--state", tmp_path, "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).stdout)
    if failure := re.search(r"-- expect (\w+) error: (.*)", source):
        assert (report["error"]["kind"], report["error"]["line"]) == (failure[1], line_of(failure))
        assert failure[2] in report["error"]["message"]
    elif ask := re.search(r"-- expect ask", source):
        assert (report["status"], report["calls"][-1]["line"]) == ("waiting", line_of(ask))
    else:
        assert (report["status"], report["error"]) == ("done", None)
    assert report["output"] == expected_output(source)


@plans("like_lua/*.lua")
def test_real_lua_meets_the_same_expectations(plan):
    source = plan.read_text()
    done = subprocess.run(["env", "TZ=UTC0", "lua5.4", plan], capture_output=True, text=True)
    assert done.stdout == expected_output(source)
    failure = re.search(r"-- expect runtime error: (.*)", source)
    assert f":{line_of(failure)}: {failure[1]}" in done.stderr if failure else not done.stderr


EXAMPLES = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/standard-library.md").read_text(), re.S)


@pytest.mark.parametrize("example", EXAMPLES, ids=["csv", "date"])
def test_the_examples_in_the_library_reference(tmp_path, example):
    (tmp_path / "example.lua").write_text(example.replace("-->", "-- expect:"))
    test_plan(tmp_path / "example.lua", tmp_path / "state")
