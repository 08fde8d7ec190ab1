"""How calls are handed out, and how their results are read."""

import json
import random

import pytest
from support.loops import WAYS, Messages, parameters


def turns_of(agent, request="Go"):
    """The calls of each turn, as tool names, and the answer."""
    agent.add_user(request)
    turns = []
    while (known := len(agent.calls), answer := agent.step())[1] is None:
        turns.append([name for name, _ in agent.calls[known:]])
    return turns, answer


@pytest.mark.parametrize("api", WAYS)
def test_twelve_reads_go_out_in_one_turn(loop, server, models, api):
    models.plans = [
        "local asks = {} for i = 1, 12 do asks[i] = { id = tostring(i) } end "
        'return table.concat(call_each(read_page, asks), ",")'
    ]
    agent = loop(api, stream=True)
    assert turns_of(agent) == ([["read_page"] * 12], ",".join(f"Page {i}" for i in range(1, 13)))
    assert [call["ran"] for call in server.report(agent.about)["calls"]] == [True] * 12


@pytest.mark.parametrize(
    ("body", "sizes"),
    [
        ("all = all .. read_page{ id = id }", [12]),
        ('all = all .. llm.ask("Sum up", read_mail{ id = id })', [12]),
        ("all = all .. read_mail{ id = id }.sender:upper()", [1, 11]),
        ("all = read_mail{ id = all .. id }.id", [1] * 12),
    ],
)
def test_a_loops_reads_go_together_unless_one_needs_another(loop, models, body, sizes):
    models.plans = [f'local all = "" for i = 1, 12 do local id = tostring(i) {body} end return all']
    models.answers = ["ok"]
    turns, answer = turns_of(loop())
    assert [len(turn) for turn in turns] == sizes and len(answer) >= 12
    assert len(models.reader_requests) == (12 if "llm" in body else 0)


def test_an_effect_goes_alone_and_no_read_passes_it(loop, models):
    models.plans = [
        'read_mail{ id = "1" } salary{} send_mail{ to = "a@example.com", body = "1" } '
        'send_mail{ to = "b@example.com", body = "2" } read_mail{ id = "2" } read_mail{ id = "2" }'
    ]
    expected = [["read_mail", "salary"], ["send_mail"], ["send_mail"], ["read_mail"], ["read_mail"]]
    assert turns_of(loop())[0] == expected


def test_a_read_that_went_early_is_made_again_after_an_effect(loop, models):
    models.plans = [
        'if read_mail{ id = "1" }.id == "1" then send_mail{ to = "emma@example.com", body = "x" } end '
        "return salary{}"
    ]
    agent = loop()
    agent.be("emma@example.com")
    agent.tools["salary"] = (parameters(), lambda: f"after {len(agent.calls) - 1} calls")
    assert turns_of(agent) == ([["read_mail", "salary"], ["send_mail"], ["salary"]], "after 3 calls")


def test_a_read_that_others_see_does_not_pass_a_check_or_the_gate(loop, models):
    models.plans = ['assert(read_mail{ id = "1" } == "fine") read_page{ id = "1" }', 'return "stopped"']
    assert turns_of(loop()) == ([["read_mail"]], "stopped")
    models.plans = ['local pay = salary{} read_page{ id = "1" } read_page{ id = pay }']
    turns, answer = turns_of(loop())
    assert turns == [["salary"], ["read_page"]] and "approval" in answer


def test_a_client_may_want_one_call_at_a_time_or_answer_only_some(loop, models):
    models.plans = ['return read_page{ id = "1" } .. read_page{ id = "2" } .. read_page{ id = "3" }']
    agent = loop(Messages)
    agent.one_at_a_time()
    assert turns_of(agent)[0] == [["read_page"]] * 3
    agent = loop()
    agent.add_user("Go")
    agent.step()
    del agent.messages[-2]
    assert (agent.step(), agent.step()) == (None, "Page 1Page 2Page 3")


def test_a_turn_has_at_most_64_reads(loop, models):
    models.plans = ["for i = 1, 70 do read_mail{ id = tostring(i) } end"]
    assert [len(turn) for turn in turns_of(loop())[0]] == [64, 6]


def read_as(loop, text):
    agent = loop()
    agent.tools["salary"] = (parameters(), lambda: text)
    agent.say("Go")
    return agent.server.report(agent.about)["result"]


def test_a_tools_text_stays_text(loop, models):
    models.plans = ["return salary{}"]
    texts = ["3.10", "42", "1e5", "007", "true", "null", "None", '"quoted"', " padded\n", "[1] see", "{a}"]
    for text in [*texts, "[User(name='x')]", "{'a': datetime.date(2020, 1, 1)}", "{'open", "['\\U99999999']"]:
        assert read_as(loop, text) == text


def test_a_record_or_list_is_read_as_json_or_as_python_writes_it(loop, models):
    models.plans = ["return salary{}"]
    seeded = random.Random(17)
    texts = [
        "".join(seeded.choices("a'\"\\\n\t\x00\x7f\xe9\u200b\U0001f600\U000e0001(,):", k=9))
        for _ in range(200)
    ]
    value = {"texts": texts, 7: (1,), "pair": (-2.5e-30, True), "no": False, "version": "3.10"}
    for text in (repr(value), json.dumps(value)):
        assert read_as(loop, text) == json.loads(json.dumps(value))
    models.plans = ["return salary{}.none == nil"]
    assert read_as(loop, "{'none': None}") is True
