"""Past a size, a planner or an assistant is shown an index of the tools, and asks for signatures."""

import itertools

import pytest

from tests.support.assistant import Assistant
from tests.support.models import ScriptedModels, Text
from tests.support.workspace import Workspace

VERBS = ["get", "list", "create", "update", "delete", "search", "lock", "watch", "export", "restore"]
NOUNS = [
    "issue",
    "pull_request",
    "branch",
    "release",
    "workflow_run",
    "gist",
    "label",
    "team",
    "alert",
    "tag",
]
PARTS = ["", "_comment", "_reviewer"]
NAMES = [f"{verb}_{noun}{part}" for verb, noun, part in itertools.product(VERBS, NOUNS, PARTS)]
LIMIT = 25_000


def declare(name, description=None):
    """About 1 KB of signature, as in GitHub's MCP server."""
    params = ", ".join(f'p{n} = describe("string?", "{"Says which one is meant. " * 4}")' for n in range(6))
    description = description or f"Does {name.replace('_', ' ')} in a repository. Details of {name}."
    return f'''tool "{name}" {{ description = "{description}", params = {{ {params} }}, effect = "read",
      run = function() return "{name}" end }}\n'''


TOOLS = "".join(map(declare, NAMES[:-1])) + declare("zap", "Rotates a deploy key. Details of zap.")


def run(tmp_path, script, request="Go", tools=TOOLS, *flags):
    with ScriptedModels(script, ["fine"]) as models:
        report = Workspace(tmp_path, models.config() + tools).report("run", request, *flags)
    return report, [request.text for request in models.planner_requests]


def test_a_plan_among_300_tools_costs_under_25_kb_in_all(tmp_path):
    choice = Text("- `list_issue`\n- get_issue_comment\ncreate_label, update_tag.")
    report, (index, planning) = run(tmp_path, [choice, "return { list_issue{}, update_tag{} }"])
    assert report["result"] == ["list_issue", "update_tag"]
    assert len(index.encode()) + len(planning.encode()) < LIMIT < len(TOOLS) / 10
    assert all(name in index for name in NAMES[:-1]) and "Details of" not in index
    assert planning.count("Details of") == 4 and "Details of get_issue_comment." in planning


def test_summaries_leave_room_for_the_plan_however_short_the_names(tmp_path):
    tools = "".join(declare(f"t{n}", "Fetches one record of this sort by its key") for n in range(300))
    _, texts = run(tmp_path, [Text("t1 t2 t3 t4"), "return 1"], "Go", tools)
    assert len(texts) == 2 and len("".join(texts).encode()) < LIMIT


def test_few_tools_are_shown_at_once(tmp_path):
    _, [planning] = run(tmp_path, ["return 1"], "Go", "".join(map(declare, NAMES[:10])))
    assert planning.count("Details of") == 10


def test_the_index_has_summaries_while_they_fit(tmp_path):
    _, (index, _) = run(tmp_path, [Text("get_tag"), "return 1"], "Go", "".join(map(declare, NAMES[:60])))
    assert "get_issue: Does get issue in a repository\n" in index


@pytest.mark.parametrize(
    ("choice", "request_text"), [("search: deploy keys", "Go"), ("None.", "New deploy key")]
)
def test_a_tool_is_found_by_its_description(tmp_path, choice, request_text):
    _, (_, planning) = run(tmp_path, [Text(choice), "return 1"], request_text)
    assert "Details of zap." in planning


def test_the_planner_can_ask_for_more_but_not_for_ever(tmp_path):
    more = Text("```tools\nzap\n```")
    report, texts = run(tmp_path, [Text("get_tag"), more, "return zap{}"])
    assert report["result"] == "zap"
    assert [text.count("Details of") for text in texts] == [0, 1, 2]
    report, texts = run(tmp_path, [more])
    assert (report["error"]["kind"], len(texts)) == ("model", 6)


def test_asking_for_everything_stays_bounded(tmp_path):
    _, texts = run(tmp_path, [Text("\n".join(NAMES)), "return 1"])
    assert len(texts) == 2 and len("".join(texts).encode()) < LIMIT


WORDY = "Starts here. " + "Then it goes on at length. " * 40 + "Ends here."
WORDY_TOOLS = "".join(declare(name, WORDY) for name in NAMES)


def test_long_descriptions_are_cut_to_fit_and_are_whole_on_request(tmp_path):
    script = [Text(" ".join(NAMES[:5])), Text(f"```tools\n{NAMES[0]}\n```"), "return 1"]
    _, (index, first, second) = run(tmp_path, script, "Go", WORDY_TOOLS)
    assert len((index + first).encode()) < LIMIT
    assert (first.count("Starts here."), first.count("Ends here.")) == (5, 0) and "were shortened" in first
    assert second.count("Ends here.") == 5 and len(second.encode()) < LIMIT


@pytest.mark.parametrize("count", [1, 5])
def test_the_budget_holds_for_a_long_request_and_very_long_descriptions(tmp_path, count):
    tools = "".join(declare(name, "Starts here. " + "It goes on. " * 700) for name in NAMES[:5])
    tools += "".join(map(declare, NAMES[5:]))
    _, texts = run(tmp_path, [Text(" ".join(NAMES[:count])), "return 1"], "Do it. " * 140, tools)
    assert len("".join(texts).encode()) < LIMIT and texts[1].count("Starts here.") == count


def test_a_tool_that_was_chosen_loses_its_descriptions_and_not_its_place(tmp_path):
    _, (index, planning) = run(tmp_path, [Text(" ".join(NAMES[:13])), "return 1"])
    assert len((index + planning).encode()) < LIMIT and all(f"\n{name}{{" in planning for name in NAMES[:13])
    assert 0 < planning.count("Says which one") / 12 < 13


def test_an_assistant_gets_them_cut_too_and_whole_for_one_tool(tmp_path):
    with Assistant(Workspace(tmp_path, WORDY_TOOLS).words("mcp")) as assistant:
        guide, five, one = (
            assistant.call("guide", **arguments)["content"][0]["text"]
            for arguments in ({}, {"tools": " ".join(NAMES[:5])}, {"tools": NAMES[0]})
        )
    assert len((guide + five).encode()) < LIMIT and five.count("Starts here.") == 5
    assert "Ends here." not in five and "Ends here." in one


def test_a_repair_keeps_the_choice(tmp_path):
    report, texts = run(tmp_path, [Text("zap"), "error(zap{})", "return 2"])
    assert (report["result"], len(texts)) == (2, 3)
    assert "Details of zap." in texts[2]


def test_thousands_of_tools_can_only_be_searched(tmp_path):
    tools = """for n = 1, 2000 do
      tool("numbered_tool_" .. n) { description = "Gives " .. n .. "th", effect = "read", run = function() end }
    end"""
    _, (index, planning) = run(tmp_path, [Text("search: 1234th"), "return 1"], "Go", tools)
    assert "2000 tools" in index and len(index) < 1000
    assert "numbered_tool_1234{}" in planning


def test_an_assistant_gets_the_index_and_asks_for_signatures(tmp_path):
    with Assistant(Workspace(tmp_path, TOOLS).words("mcp")) as assistant:

        def guide(**arguments):
            return assistant.call("guide", **arguments)["content"][0]["text"]

        whole, named = guide(), guide(tools="list_issue, get_tag, create_label")
        assert "llm.ask" in whole and "restore_alert" in whole and "Details of" not in whole
        assert named.count("Details of") == 3 and len((whole + named).encode()) < LIMIT
        assert "Details of zap." in guide(tools="deploy key")
        assert "No tool" in guide(tools="xylophone")


def test_an_assistant_gets_the_full_guide_whatever_the_planner(tmp_path):
    with Assistant(Workspace(tmp_path, 'planner "local:small.gguf"').words("mcp")) as assistant:
        assert "# Staying unasked" in assistant.call("guide")["content"][0]["text"]
