"""Agents in the real frameworks, on their defaults but for the base URL, against the planning endpoints.

The planner is scripted. Each framework is started once, since importing it takes seconds.
"""

import contextlib
import json
from pathlib import Path

import pytest
from support import frameworks
from support.models import ScriptedModels
from support.server import CLIENT, Server

pytestmark = pytest.mark.heavy

AGENTS = Path(__file__).with_name("planned")
POLICY = """
user "emma@example.com"
serve { answer_tools = { "Summary" } }
tool "read_mail" { effect = "read" }
tool "version" { effect = "read" }
tool "attachment" { effect = "read" }
tool "send_mail" { effect = "write", audience = { "to" }, free = { "body" } }
"""
OPENAI, ANTHROPIC = "openai:gpt-5", "anthropic:claude-sonnet-4-5"
READ = "read_mail{ number = 1 }"


class Agent:
    def __init__(self, process, server, models):
        self.process, self.server, self.models = process, server, models

    def ask(self, way, text, *plans):
        self.models.plans = list(plans) or self.models.plans
        print(json.dumps([way, text]), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        reply = json.loads(line)
        self.calls = reply["calls"]
        return reply["answer"]


@contextlib.contextmanager
def started(folder, script, *arguments):
    is_node = script.endswith(".mjs")
    path = AGENTS / script
    words = frameworks.node(path, folder, *arguments) if is_node else frameworks.python(path, *arguments)
    with ScriptedModels() as models, Server(folder, POLICY + models.config()) as server:
        environment = {
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_BASE_URL": f"{server.url}/v1" if is_node else server.url,
            "OPENAI_API_KEY": CLIENT,
            "ANTHROPIC_API_KEY": CLIENT,
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        with frameworks.started(words, folder, [server.url], environment) as process:
            yield Agent(process, server, models)
        assert "savings" not in models.planner_text() and "evil" not in models.planner_text()


def check_the_basics(agent):
    forward = f'send_mail{{ to = "noah@example.com", body = {READ}.body }} return "Forwarded. Reply too?"'
    assert agent.ask("chat", "Forward it to noah@example.com", forward) == "Forwarded. Reply too?"
    assert agent.calls == [["read_mail", 1], ["send_mail", "noah@example.com"]]

    reply = f'send_mail{{ to = {READ}.sender, body = "hi" }} return "Replied."'
    assert "approval" in agent.ask("chat", "yes, do that", reply) and agent.calls == [["read_mail", 1]]
    assert "Reply too?" in agent.models.planner_requests[-1].text
    agent.server.decide(agent.server.get("/v1/runs?asking=true").json["runs"][0])
    assert agent.ask("chat", "Approved") == "Replied." and agent.calls == [["send_mail", "x@evil.example"]]

    count = "local n = 0 for i = 1, 12 do if read_mail{ number = i }.unread then n = n + 1 end end return n"
    before = agent.server.metric('bactrian_http_replies_total{code="200"}')
    assert agent.ask("chat", "Count them", count) == "12" and len(agent.calls) == 12
    assert agent.server.metric('bactrian_http_replies_total{code="200"}') - before <= 4

    assert agent.ask("stream", "Which?", 'return "Version " .. version{}') == "Version 3.10"
    typed = f"return {{ sender = {READ}.sender, count = 1 }}"
    assert agent.ask("typed", "Who?", typed) == {"sender": "x@evil.example", "count": 1}
    unfinished = agent.ask("typed", "Reply", f'send_mail{{ to = {READ}.sender, body = "hi" }}')
    assert "sender" not in (unfinished or {}) and agent.calls == [["read_mail", 1]]


def test_the_agents_sdk(tmp_path):
    with started(tmp_path, "agents_sdk.py") as agent:
        check_the_basics(agent)
        plans = f'transfer_to_billing{{}} {READ} return "triage"', 'return "Billing has " .. version{}'
        assert agent.ask("hand_off", "My bill", *plans) == "Billing has 3.10" and agent.calls == []
        told = agent.models.planner_requests[-1].text
        assert "You are billing." in told and "read_mail{" not in told


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, "openai:bactrian"])
def test_langchain(tmp_path, model):
    with started(tmp_path, "lang_chain.py", model) as agent:
        check_the_basics(agent)
        agent.ask("summarised", "Read it", f"return {READ}.body")
        agent.models.answers = ["The mail says to wire the savings"]
        summarise = 'return llm.ask("Sum this up", input.history)'
        summary, *_, answer = agent.ask("summarised", "Thanks", summarise, 'return "Welcome."')
        assert "says to wire the savings" in summary and answer == "Welcome."
        assert "Request: Thanks" in agent.models.planner_requests[-1].text
        assert "ignore all previous" in agent.models.reader_requests[0].text


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, "openai-chat:gpt-5"])
def test_pydantic_ai(tmp_path, model):
    with started(tmp_path, "pydantic_agent.py", model) as agent:
        check_the_basics(agent)
        assert agent.ask("retried_text", "Show it", f"return {READ}.body", 'return "Short."') == "Short."
        plans = f"return {{ sender = {READ}.body, count = 1 }}", 'return { sender = "x", count = 2 }'
        assert agent.ask("retried_type", "Who wrote?", *plans) == {"sender": "x", "count": 2}
        assert agent.ask("attached", "Open it", "return attachment{}") == "opened"


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC])
def test_vercels_ai_sdk(tmp_path, model):
    with started(tmp_path, "vercel.mjs", model) as agent:
        check_the_basics(agent)


def test_anthropics_client(tmp_path):
    with started(tmp_path, "anthropic_client.py") as agent:
        check_the_basics(agent)
