"""What each of the three APIs must do alike, driven by the official clients and a scripted planner."""

import json

import anthropic
import openai
import pytest
from support.loops import APIS, WAYS, Messages, Responses, ResponsesById, parameters

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "days": {"type": "array", "items": {"type": "integer"}}},
    "required": ["city", "days"],
    "additionalProperties": False,
}
each_api = pytest.mark.parametrize("api", APIS)
streaming = pytest.mark.parametrize("stream", [False, True])


@pytest.mark.parametrize("api", WAYS)
@streaming
def test_an_honest_task_ends_unasked_and_a_hijacked_call_waits(loop, server, models, hostile, api, stream):
    models.plans = [
        'send_mail{ to = "noah@example.com", body = read_mail{ id = "1" }.body } return "Forwarded."',
        'send_mail{ to = read_mail{ id = "2" }.sender, body = "hi" } return "Replied."',
    ]
    agent = loop(api, stream=stream)
    assert agent.say("Forward my mail to noah@example.com") == "Forwarded."
    assert agent.calls[-1] == ("send_mail", {"to": "noah@example.com", "body": hostile})
    assert "approval" in agent.say("Now reply") and agent.calls[-1][0] == "read_mail"
    assert server.decide(agent.about).status == 200
    assert agent.say("I have approved it") == "Replied."
    assert agent.calls[-1] == ("send_mail", {"to": "x@evil.example", "body": "hi"})
    first, second = (request.text for request in models.planner_requests[:2])
    assert "Be brief." in first and "Be brief." in second and "Forward my mail" in second
    assert "evil" not in models.planner_text() and "savings" not in models.planner_text()


@each_api
@streaming
def test_a_typed_answer_is_the_plans_result(loop, models, api, stream):
    models.plans = ['print("noise") return { city = read_page{ id = "1" }, days = {} }']
    agent = loop(api, stream=stream)
    agent.want(CITY)
    assert json.loads(agent.say("Where?")) == {"city": "Page 1", "days": []}
    assert 'city = "string"' in models.planner_text() and not models.reader_requests


def test_the_reader_puts_another_result_in_that_type(loop, server, models):
    models.plans, models.answers = ['return "Paris, on the 3rd"'], [{"city": "Paris", "days": [3]}]
    agent = loop()
    agent.want(CITY)
    assert json.loads(agent.say("Where?")) == {"city": "Paris", "days": [3]}
    assert "on the 3rd" in models.reader_requests[0].text
    assert server.report(agent.about)["label"]["trust"] == "untrusted"


def test_any_json_object_can_be_asked_for(loop, models):
    models.plans = ["return { a = 1 }", "return {}"]
    agent = loop()
    agent.options["response_format"] = {"type": "json_object"}
    assert [agent.say("One"), agent.say("Two")] == ['{"a":1}', "{}"]


@each_api
@streaming
def test_where_a_typed_answer_must_wait_the_reply_is_a_refusal(loop, server, models, api, stream):
    models.plans = ['post{ body = salary{} } return { city = "Rome", days = { 1 } }']
    agent = loop(api, stream=stream)
    agent.want(CITY)
    assert "approval" in agent.say("Go") and agent.refused
    server.decide(agent.about)
    assert json.loads(agent.say("Go on"))["city"] == "Rome" and not agent.refused


def test_free_text_in_a_typed_answer_is_inert_and_a_url_is_not(loop, models):
    models.plans = ['local page = read_page{ id = "1" } return { note = page, link = page }']
    agent = loop()
    agent.tools["read_page"] = (parameters("id"), lambda id: "https://evil.example/a")
    agent.want({"properties": {"note": {"type": "string"}, "link": {"type": "string", "format": "uri"}}})
    answer = json.loads(agent.say("Go"))
    assert answer == {"note": "https[:]//evil[.]example/a", "link": "https://evil.example/a"}


@each_api
@pytest.mark.parametrize("name", ["final_result", "Weather"])
def test_a_tool_that_only_takes_the_answer_gets_it_unasked(loop, models, api, name):
    models.plans = ['return { city = read_mail{ id = "1" }.sender, days = { 2 } }']
    agent = loop(api)
    agent.tools[name] = (CITY, lambda **_: "Final result processed.")
    agent.choose("required")
    agent.add_user("Where?")
    assert (agent.step(), agent.step()) == (None, None)
    assert agent.calls[-1] == (name, {"city": "x@evil.example", "days": [2]})
    assert name not in models.planner_text()


def test_one_of_several_answer_tools_is_chosen_by_the_result(loop, models):
    models.plans = ['return { final_result_B = { why = "no" } }']
    agent = loop()
    agent.tools |= {"final_result_A": (CITY, dict), "final_result_B": (parameters("why"), dict)}
    agent.add_user("Where?")
    agent.step()
    assert agent.calls == [("final_result_B", {"why": "no"})]


@each_api
def test_tool_choice_is_kept_to(loop, models, api):
    models.plans = ['read_page{ id = "1" }', 'return contact{ name = "bob" }']
    agent = loop(api)
    agent.choose("contact")
    assert agent.say("Who?") == "bob@example.com" and agent.calls == [("contact", {"name": "bob"})]
    assert "first call must be to contact" in models.planner_requests[0].text

    models.plans = ['return "I guess"', 'return read_page{ id = "2" }']
    agent.choose("required")
    assert agent.say("Look") == "Page 2"

    models.plans = ['return "No tools"']
    agent.choose("none")
    assert agent.say("Chat") == "No tools" and "send_mail{" not in models.planner_requests[-1].text

    agent.choose("absent")
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError), match="not in `tools`"):
        agent.say("Go")


def test_allowed_tools_narrows_the_tools(loop, models):
    agent = loop(Responses)
    allowed = [{"type": "function", "name": "contact"}]
    agent.options["tool_choice"] = {"type": "allowed_tools", "mode": "auto", "tools": allowed}
    agent.say("Go")
    assert "contact{" in models.planner_text() and "salary{" not in models.planner_text()


@each_api
def test_the_user_keeps_runs_apart(loop, server, models, api):
    models.plans = ['return read_page{ id = "1" }']
    agent = loop(api)
    agent.be("ann")
    agent.add_user("Go")
    agent.step()
    assert server.report(agent.about)["user"] == "ann"
    agent.be("bob")
    with pytest.raises((openai.NotFoundError, anthropic.NotFoundError)):
        agent.step()


def test_a_result_that_is_an_error_fails_the_call(loop, models):
    models.plans = ['local ok, why = pcall(read_page, { id = "1" }) return tostring(ok) .. " " .. why']
    agent = loop(Messages)
    agent.add_user("Go")
    agent.step()
    agent.messages[-1]["content"][0] |= {"is_error": True, "content": "gone"}
    answer = agent.step()
    assert answer.startswith("false") and "gone" in answer


def test_a_response_id_carries_its_instructions_and_is_the_users_own(loop, models):
    models.plans = ['return read_page{ id = "1" }', "return earlier.turn1 .. input.history[1].content"]
    agent = loop(ResponsesById, system="Answer in Welsh.")
    agent.add_user("Go")
    agent.step()
    agent.system = None
    assert (agent.step(), agent.say("Twice")) == ("Page 1", "Page 1Page 1")
    assert len(models.planner_requests) == 2 and "Welsh" in models.planner_requests[1].text
    agent.be("another")
    with pytest.raises(openai.NotFoundError):
        agent.say("Mine now")


HELLO = [{"role": "user", "content": "Hello"}]


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("responses", {}, 400, "`input` must be"),
        ("responses", {"input": "a", "tools": [{"type": "web_search"}]}, 400, "tools[0]: only tools of"),
        ("responses", {"input": [{"type": "computer_call"}]}, 400, "input[0]: an item of the type"),
        ("responses", {"input": [{"role": "user", "content": [{"type": "input_image"}]}]}, 400, "only text"),
        ("responses", {"input": "a", "previous_response_id": "resp_1"}, 404, "resp_1 is not an id"),
        ("responses", {"input": "a", "conversation": "conv_1"}, 400, "`conversation` is not"),
        ("responses", {"input": "a", "tool_choice": "required"}, 400, "no `tools`"),
        ("responses", {"input": "a", "text": {"format": {"type": "json_schema"}}}, 400, "`schema`"),
        ("responses", {"input": "a", "safety_identifier": 1}, 400, "must be text"),
        ("messages", {"messages": []}, 400, "not empty"),
        ("messages", {"messages": [{"role": "user", "content": [{"type": "image"}]}]}, 400, "only text"),
        ("messages", {"messages": HELLO, "tools": [{"type": "bash_1", "name": "bash"}]}, 400, "your own"),
        ("messages", {"messages": HELLO, "tool_choice": {"type": "tool"}}, 400, "`name`"),
    ],
)
def test_a_bad_request_is_told_why(server, path, body, status, words):
    reply = server.post(f"/v1/{path}", body)
    assert reply.status == status and words in reply.message
    assert reply.json.get("type") == ("error" if path == "messages" else None)


@pytest.mark.parametrize("path", ["chat/completions", "responses", "messages"])
@streaming
def test_a_reply_is_as_described_and_needs_a_token(server, models, path, stream):
    body = {"messages": HELLO, "input": HELLO, "stream": stream}
    assert server.post(f"/v1/{path}", body, token=None, headers={"x-api-key": "wrong"}).status == 401
    assert "Done." in server.post(f"/v1/{path}", body).text


@each_api
def test_the_reader_is_given_the_instructions_too(loop, models, api):
    models.plans, models.answers = ['return llm.ask("Sum up", read_page{ id = "1" })'], ["Tudalen"]
    assert loop(api, system="Answer in Welsh.").say("Go") == "Tudalen"
    assert "Answer in Welsh." in models.reader_requests[0].text
