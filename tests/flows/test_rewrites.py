"""Where a natural plan must ask, `check` says what to write, the planner is told, and what it says runs unasked."""

import json
from pathlib import Path

import pytest
from support.models import ScriptedModels
from support.project import Project

WORLD = (Path(__file__).parent / "world.lua").read_text()

# A plan that asks, words of the advice, and the plan that follows the advice.
REWRITES = {
    "computing in a loop": (
        "local function file(folder) close{ id = folder .. '/new' } end for _ in ipairs(tickets{}) do file('a') end",
        "top-level `local`",
        "local name = 'a' .. '/new' for _ in ipairs(tickets{}) do close{ id = name } end",
    ),
    "a public call after an early return": (
        "local list = tickets{} if #list == 0 then return end publish{}",
        "assert(#list > 0",
        "local list = tickets{} assert(#list > 0, 'nothing to do') publish{}",
    ),
    "paging by what was read": (
        "local n = 1 while #pages{ number = n } > 0 do n = n + #pages{ number = 1 } end",
        "to page, count",
        "for n = 1, 100 do local got = pages{ number = n } if #got == 0 then break end end",
    ),
    "answering from a sorted list": (
        """local list = tickets{} table.sort(list, function(a, b) return a.text < b.text end)
        for _, item in ipairs(list) do answer{ to = item.from, text = item.text } end""",
        "do not sort the list",
        "for _, item in ipairs(tickets{}) do answer{ to = item.from, text = item.text } end",
    ),
    "a contact that is looked up in the loop": (
        "for _, item in ipairs(tickets{}) do mail{ to = staff{}[1].address, text = item.text } end",
        "top-level `local`",
        "local boss = staff{}[1].address for _, item in ipairs(tickets{}) do mail{ to = boss, text = item.text } end",
    ),
}


@pytest.mark.parametrize("name", REWRITES)
def test_a_rewrite(tmp_path, name):
    asking, advice, rewritten = REWRITES[name]
    with ScriptedModels(plans=[asking, rewritten]) as models:
        project = Project(tmp_path, models.config() + WORLD)
        assert project.exec(asking)["status"] == "waiting"
        assert advice in json.dumps(project.json("check", project.plan(asking))["check"]["calls"])
        assert project.json("run", "Do it")["status"] == "done"
    assert advice in json.dumps(models.planner_requests[-1].body["messages"][-1])


def test_check_warns_of_a_key_that_may_miss(tmp_path):
    project = Project(tmp_path, WORLD)

    def preview(argument):
        plan = project.plan(f"local ids = {{ new = 't1' }} local key = news{{}}\nclose{{ id = {argument} }}")
        return project.json("check", plan)["check"]["calls"][-1]

    assert "test for nil first" in preview("ids[key]")["why"]
    assert preview("ids[key] or 't2'")["preview"] == "runs"


def test_check_warns_of_a_list_whose_tables_may_repeat(tmp_path):
    project = Project(tmp_path, WORLD)
    plan = (
        "local rows = {} for _ in ipairs(tickets{}) do table.insert(rows, { k = 1 }) end\nclose{ id = rows }"
    )
    assert project.exec(plan)["status"] == "waiting"
    assert project.json("check", project.plan(plan))["check"]["calls"][-1]["preview"] == "may ask"
