"""A draft in a model's thoughts is never taken for its reply."""

import pytest

from tests.support.models import PLANNER, READER, ScriptedModels, Text

DRAFT, FINAL = "```lua\nsend{}\n```", "```lua\nreturn 1\n```"
STRIPS_TAGS = 'return text:gsub("<think>.-</think>", "")\n'
THOUGHTS = [
    "<think>\n{}\n</think>\n",
    "{}\n</think>\n",
    "A 5\" nail. {} No, it isn't.</think>",
    "They want one ```lua block.\n{}No, I won't.</think>",
    "{}That is a ```lua``` block.\nIt isn't right.</think>\n",
    "{}It must end with ```\nIt isn't right.</think>\n",
    "One ```lua block, isn't it? <think>{}No, I won't.</think>",
    "Well. <thinking>{}\n</thinking>",
    "<think>Hmm.</think>\n{}\n<think>No.</think>",
    "<think>The data says </think>\n{}\nwhich is odd.</think>",
    "<|START_THINKING|>{}<|END_THINKING|>",
    "<|channel>thought\n{}<channel|>",
    "[THINK]\n{}\n[/THINK]",
    "<|channel|>analysis<|message|>{}\n<|end|><|start|>assistant<|channel|>final<|message|>",
]


def outcome(driver, role, text):
    with ScriptedModels([Text(text)], [Text(text)]) as models:
        driver.value("open", model=models.settings(PLANNER if role == "plan" else READER))
        return driver.send(role, request="Count")


@pytest.mark.parametrize("thoughts", THOUGHTS)
def test_the_planners_draft_is_not_its_plan(driver, thoughts):
    thoughts = thoughts.format(DRAFT + "\n")
    assert outcome(driver, "plan", thoughts + FINAL)["value"] == "return 1\n"
    assert outcome(driver, "plan", thoughts + "I decline.")["error"]["message"].endswith("said: I decline.")


@pytest.mark.parametrize("thoughts", THOUGHTS)
def test_the_readers_draft_is_not_its_answer(driver, thoughts):
    thoughts = thoughts.format('{"answer": "draft"}')
    assert outcome(driver, "ask", thoughts + '{"answer": "final"}')["value"] == "final"
    assert "error" in outcome(driver, "ask", thoughts + "I decline.")


@pytest.mark.parametrize(("role", "draft"), [("plan", DRAFT), ("ask", '{"answer": "draft"}')])
def test_thoughts_that_never_end_hold_no_reply(driver, role, draft):
    assert "error" in outcome(driver, role, f"<think>\n{draft}\n")


def test_a_draft_whose_fence_is_left_open_does_not_swallow_the_plan(driver):
    assert outcome(driver, "plan", "```lua\nsend{}\n</think>\n" + FINAL)["value"] == "return 1\n"


@pytest.mark.parametrize("thoughts", ["", "<think>Hmm.</think>\n", "Hmm.\n</think>"])
def test_a_reply_may_itself_mention_the_tags(driver, thoughts):
    assert outcome(driver, "plan", f"{thoughts}```lua\n{STRIPS_TAGS}```")["value"] == STRIPS_TAGS
    assert outcome(driver, "ask", thoughts + '{"answer": "a </think> {b}"}')["value"] == "a </think> {b}"
