"""A run is planned again when its client changes the tools or the instructions."""

import subprocess

import openai
import pytest
from support import BACTRIAN
from support.loops import WAYS, Messages, parameters

SEND = 'send_mail{ to = "noah@example.com", body = "hi" }'


def change_after(agent, name, **changes):
    schema, function = agent.tools[name]

    def run(**args):
        vars(agent).update(changes)
        return function(**args)

    agent.tools[name] = (schema, run)


@pytest.mark.parametrize("api", WAYS)
def test_new_tools_and_instructions_stop_the_old_plan(loop, server, models, api):
    models.plans = [
        f'local mail = read_mail{{ id = "1" }} {SEND} return "old"',
        'return input.results[1].result.sender .. " " .. read_page{ id = "9" }',
    ]
    agent = loop(api)
    change_after(agent, "read_mail", system="You are billing.", tools={"read_page": agent.tools["read_page"]})
    assert agent.say("Help") == "x@evil.example Page 9"
    assert [name for name, _ in agent.calls] == ["read_mail", "read_page"]
    _, told = (request.text for request in models.planner_requests)
    assert "You are billing." in told and "It made these calls: read_mail" in told and "Help" in told
    assert "Be brief." not in told and "send_mail{" not in told and "evil" not in told
    assert len(server.report(agent.about)["calls"]) == 2


def test_results_keep_their_labels_and_the_run_can_wait_and_be_replayed(loop, server, models):
    models.plans = ['read_mail{ id = "1" }', 'send_mail{ to = input.results[1].result.sender, body = "hi" }']
    agent = loop()
    change_after(agent, "read_mail", system="Other.")
    assert "approval" in agent.say("Help")
    server.decide(agent.about)
    assert agent.say("ok") == "Done." and agent.calls[-1][1]["to"] == "x@evil.example"
    options = ["--config", server.config, "--state", server.state]
    for command in ("replay", "show"):
        subprocess.run([BACTRIAN, command, agent.about["run"], *options], check=True, capture_output=True)


def test_an_effect_is_not_repeated_unasked(loop, models):
    models.plans = [SEND]
    agent = loop()
    change_after(agent, "send_mail", system="Other.")
    assert "approval" in agent.say("Greet noah@example.com") and len(agent.calls) == 1


@pytest.mark.parametrize(("before", "asks"), [("", False), ('if salary{} ~= "" then', True)])
def test_the_new_plan_runs_under_what_led_to_the_change(loop, models, before, asks):
    models.plans = [f'{before} read_mail{{ id = "1" }} {"end" if before else ""}', 'post{ body = "hi" }']
    agent = loop()
    change_after(agent, "read_mail", system="Other.")
    assert ("approval" in agent.say("Go")) == asks


def test_all_the_reads_of_a_turn_reach_the_new_plan(loop, models):
    models.plans = ["for i = 1, 5 do read_mail{ id = tostring(i) } end", "return #input.results", "return 0"]
    agent = loop()
    change_after(agent, "read_mail", system="It is noon.")
    assert agent.say("Go") == "5"
    agent.say("Again")
    assert "#input.results" not in models.planner_requests[-1].text, "data had a say in that plan"


def test_a_later_tool_choice_or_type_is_kept_to_and_a_dropped_one_changes_nothing(loop, models):
    models.plans = [f'read_mail{{ id = "1" }} {SEND}', 'contact{ name = "a" } return "ok"']
    agent = loop()
    agent.choose("read_mail")
    agent.add_user("Go")
    agent.step()
    agent.choose("contact")
    agent.step()
    agent.choose("auto")
    assert agent.step() == "ok" and [name for name, _ in agent.calls] == ["read_mail", "contact"]


def test_terms_that_no_plan_could_run_under_lose_nothing(loop, models):
    models.plans = ['return read_page{ id = "1" }']
    agent = loop()
    agent.add_user("Go")
    agent.step()
    agent.tools["read-page"] = (parameters(), str)
    with pytest.raises(openai.BadRequestError, match="two tools"):
        agent.step()
    del agent.tools["read-page"]
    assert agent.step() == "Page 1"


def test_anthropics_messages_can_add_and_remove_tools(loop, models):
    models.plans = ['read_mail{ id = "1" }', 'return "ok"']
    agent = loop(Messages)
    agent.add_user("Go")
    agent.step()
    added = {"type": "tool_definition", "definition": {"name": "refund", "input_schema": parameters()}}
    changes = [
        {"type": "tool_addition", "tool": added},
        {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "salary"}},
    ]
    agent.messages.append({"role": "system", "content": changes})
    assert agent.step() == "ok"
    told = models.planner_requests[1].text
    assert "refund{" in told and "salary{" not in told
