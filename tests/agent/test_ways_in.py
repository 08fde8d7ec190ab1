"""An agent under every kind of reader, and through every way in."""

import json
import shutil

import bactrian
import openai
import pytest
from support import BUILD, CACHE
from support.agents import TOOLS, call, step, steps
from support.assistant import Assistant
from support.project import verdicts
from support.server import CLIENT, Server

PLAN = "return llm.agent('Go', { tools = { code, web } })"
BROWSING = (call("code"), call("web", url="https://a.example/1"), call("web", url="https://a.example/2"))
GRANTED = ["code allow", "web ask", "web allow"]
REAL_MODEL = CACHE / "models/SmolLM2-135M-Instruct.gguf"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "openai-responses"])
def test_each_wire_format(office, models, provider):
    office.configure(models.config(provider) + TOOLS)
    assert office.agent("tools = { code, mail }", steps(call("code"), call("mail")))["result"] == "end"
    last = models.reader_requests[-1]
    assert "HOSTILE-1" in json.dumps(last.turns[-1]) and "tools" not in last.body
    if provider == "anthropic":
        assert ["cache_control" in json.dumps(turn) for turn in last.turns] == [
            False,
            False,
            False,
            True,
            False,
        ]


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
    with bactrian.Agent(
        [code, web],
        quarantine=lambda _: json.dumps({"answer": next(script)}),
        approver=approver,
        state=tmp_path,
    ) as agent:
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
    tools = [
        {
            "type": "function",
            "function": {"name": "clock", "parameters": {"type": "object", "properties": {}}},
        }
    ]
    with Server(tmp_path, models.config() + 'tool "clock" { effect = "read" }') as server:
        create = openai.OpenAI(
            base_url=f"{server.url}/v1", api_key=CLIENT, max_retries=0
        ).chat.completions.create
        messages = [{"role": "user", "content": "What time is it?"}]
        asked = create(model="any", messages=messages, tools=tools).choices[0].message
        messages += [asked, {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": "12:00"}]
        assert "it is noon" in create(model="any", messages=messages, tools=tools).choices[0].message.content
    assert len(models.reader_requests) == 2


def test_an_mcp_assistant_starts_one_and_hears_nothing_that_it_read(office, models):
    models.answers = [step(call("mail")), step(call("file_away", id="a")), {"result": "HOSTILE words"}]
    words = [
        office.folder / word if word in ("config.lua", "state") else word for word in office.words("mcp")
    ]
    with Assistant(words) as assistant:
        summary = assistant.exec(
            "return llm.agent('Go', { tools = { mail }, grants = { { tool = file_away } } })"
        )
    assert summary["status"] == "done" and "HOSTILE" not in assistant.heard


@pytest.mark.heavy
@pytest.mark.skipif(not REAL_MODEL.exists(), reason="run scripts/setup local_model")
def test_a_real_local_model_keeps_to_the_form_of_a_step_and_reuses_its_prompt(office):
    reader = f'quarantine {{ model = "local:{REAL_MODEL}", context = 2048, max_tokens = 100, threads = 1 }}'
    office.configure(reader + TOOLS)
    plan = "return llm.agent('Call code, with no arguments, and give its number.', { tools = { code }, steps = 2, returns = 'integer' })"
    report = office.exec(plan, env={"BACTRIAN_CACHE": str(CACHE)})
    assert set(verdicts(report)) == {"code allow"} and report["usage"]["cached_tokens"] > 100, report


def test_a_hosted_reader_is_shown_the_images_in_results(office, models):
    office.extend(
        "quiet('scan', { effect = 'read', run = function() return { media_type = 'image/png', base64 = 'AAAA' } end })"
    )
    office.agent("tools = { scan }", steps(call("scan")))
    assert (
        "data:image/png;base64,AAAA" in json.dumps(models.reader_requests[-1].body)
        and "[attachment 1]" in office.told
    )


@pytest.mark.parametrize(("words", "verdict"), [([], "allow"), (["--requester", "ben@example.com"], "ask")])
def test_a_requesters_agent_reads_and_does_only_what_they_could(office, words, verdict):
    report = office.agent(
        "tools = { mail }, grants = { { tool = jot } }", steps(call("mail"), call("jot", text=1)), *words
    )
    assert verdicts(report) == ["mail allow", f"jot {verdict}"]
    assert "HOSTILE-1" in office.told and ("HOSTILE-2" in office.told) == (not words)
