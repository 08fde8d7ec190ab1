"""An agent under every kind of reader, and through every way in."""

import json
import shutil

import bactrian
import openai
import pytest
from support import BUILD
from support.agents import TOOLS, call, step, steps
from support.assistant import Assistant
from support.project import verdicts
from support.server import CLIENT, Server

PLAN = "return llm.agent('Go', { tools = { code, web } })"
BROWSING = (call("code"), call("web", url="https://a.example/1"), call("web", url="https://a.example/2"))
GRANTED = ["code allow", "web ask", "web allow"]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "openai-responses"])
def test_each_wire_format(office, models, provider):
    office.configure(models.config(provider) + TOOLS)
    assert office.agent("tools = { code, mail }", steps(call("code"), call("mail")))["result"] == "end"
    last = models.reader_requests[-1]
    assert "HOSTILE-1" in json.dumps(last.turns[-1]) and "tools" not in last.body
    if provider == "anthropic":
        assert ["cache_control" in json.dumps(turn) for turn in last.turns] == [False, False, False, True, False]


def test_a_local_reader(office):
    (office.folder / "bin").mkdir()
    server = shutil.copy(BUILD / "tests/fake-llama-server", office.folder / "bin/llama-server")
    reply = {"stop_type": "eos", "content": json.dumps({"answer": {"result": "end"}})}
    (office.folder / "m.gguf").write_text(f"say 200 {json.dumps(reply)}")
    office.configure(f'quarantine {{ model = "local:m.gguf", server = "{server}" }}{TOOLS}')
    assert office.exec(PLAN)["result"] == "end"


@pytest.mark.parametrize("by_callback", [True, False])
def test_python_with_the_hosts_own_reader_and_tools(tmp_path, by_callback):
    @bactrian.tool(effect="read", trusted=True)
    def code() -> int:
        return 7

    @bactrian.tool(effect="read", audience="public")
    def web(url: str) -> str:
        return url

    def approver(approval):
        assert "a.example" in approval.offers[0]
        return "grant" if by_callback else None

    script = iter(steps(*BROWSING))
    with bactrian.Agent([code, web], quarantine=lambda _: json.dumps({"answer": next(script)}), approver=approver, state=tmp_path) as agent:
        report = agent.exec(PLAN)
        if not by_callback:
            report = agent.decide(report.approval, True, grant=True)
    assert (verdicts(report), report.result) == (GRANTED, "end")


def test_the_server(tmp_path, models):
    models.answers = steps(*BROWSING)
    (tmp_path / "out").mkdir()
    with Server(tmp_path, models.config() + TOOLS) as server:
        report = server.decide(server.run(PLAN), grant=True).json
    assert (verdicts(report), report["result"]) == (GRANTED, "end")


def test_a_chat_client_runs_the_agents_calls(tmp_path, models):
    def answer(request):
        return {"result": "it is noon"} if "12:00" in request.text else step(call("clock"))

    models.plans, models.answers = ["return llm.agent('Go', { tools = { clock } })"], answer
    tools = [{"type": "function", "function": {"name": "clock", "parameters": {"type": "object", "properties": {}}}}]
    with Server(tmp_path, models.config() + 'tool "clock" { effect = "read" }') as server:
        create = openai.OpenAI(base_url=f"{server.url}/v1", api_key=CLIENT, max_retries=0).chat.completions.create
        messages = [{"role": "user", "content": "What time is it?"}]
        asked = create(model="any", messages=messages, tools=tools).choices[0].message
        messages += [asked, {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": "12:00"}]
        assert "it is noon" in create(model="any", messages=messages, tools=tools).choices[0].message.content
    assert len(models.reader_requests) == 2


def test_an_mcp_assistant_starts_one_and_hears_nothing_that_it_read(office, models):
    models.answers = [step(call("mail")), step(call("file_away", id="a")), {"result": "HOSTILE words"}]
    words = [office.folder / word if word in ("config.lua", "state") else word for word in office.words("mcp")]
    with Assistant(words) as assistant:
        summary = assistant.exec("return llm.agent('Go', { tools = { mail }, grants = { { tool = file_away } } })")
    assert summary["status"] == "done" and "HOSTILE" not in assistant.heard
