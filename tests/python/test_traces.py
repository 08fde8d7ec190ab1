"""Traces, as OpenTelemetry's own Protocol Buffers classes read them from a collector on loopback."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import bactrian
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from support import BACTRIAN, ROOT
from support.assistant import Assistant
from support.looping import POLICY, Loop
from support.models import ScriptedModels
from support.provider import Provider, call
from support.server import ASKS_ONCE, Server, eventually

TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"
PLAN = 'local text = llm.ask("Read", inbox{ folder = "DATA-folder" }) pcall(broken, {}) return text'


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        code = self.server.codes.pop(0) if self.server.codes else 200
        if code == 200:
            self.server.requests.append((self.path, self.headers, body))
        self.send_response(code)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.codes, self.url = [], [], f"http://127.0.0.1:{self.server_port}"

    def config(self, more=""):
        return f'traces {{ url = "{self.url}", {more} }}\n'

    @property
    def bytes(self):
        return b"".join(body for *_, body in self.requests)

    @property
    def resources(self):
        received = self.bytes  # once, since more may arrive meanwhile
        request = ExportTraceServiceRequest.FromString(received)
        request.DiscardUnknownFields()
        assert request.ByteSize() == len(received), "every field is one of OTLP's"
        return request.resource_spans

    @property
    def spans(self):
        return [span for each in self.resources for scoped in each.scope_spans for span in scoped.spans]


def attributes(holder):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in holder.attributes}


@pytest.fixture
def collector():
    with Collector() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@bactrian.tool(effect="read")
def inbox(folder: str) -> str:
    return "DATA-mail"


@bactrian.tool(effect="read")
def broken(context: bactrian.CallContext) -> str:
    raise ValueError(f"DATA-error {context.secrets}")


def run_traced(collector, more=""):
    with ScriptedModels([PLAN], ["DATA-answer hunter2hunter2"]) as models:
        config = models.config("anthropic") + collector.config(more)
        with bactrian.Agent([inbox, broken], config_text=config) as agent:
            job = {
                "user": "DATA-user",
                "instructions": "DATA-instructions",
                "secrets": {"K": "hunter2hunter2"},
            }
            assert agent.run("DATA-request", **job).status == "done"


def test_a_run_is_a_tree_in_the_genai_conventions_under_the_callers_span(collector):
    with TracerProvider().get_tracer("host").start_as_current_span("request") as caller:
        run_traced(collector)
    *parts, root = collector.spans
    assert [span.name for span in collector.spans] == [
        "chat scripted-planner",
        "execute_tool inbox",
        "chat scripted-reader",
        "execute_tool broken",
        "invoke_agent bactrian",
    ]
    assert {int.from_bytes(span.trace_id, "big") for span in collector.spans} == {caller.context.trace_id}
    assert int.from_bytes(root.parent_span_id, "big") == caller.context.span_id
    for part in parts:
        assert part.parent_span_id == root.span_id
        assert (
            root.start_time_unix_nano
            <= part.start_time_unix_nano
            < part.end_time_unix_nano
            <= root.end_time_unix_nano
        )
    known = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI_")}
    used = {key for span in collector.spans for key in attributes(span)}
    assert {key for key in used if not key.startswith("bactrian.")} - known == {"error.type"}
    for chat in parts[0], parts[2]:
        told = attributes(chat)
        assert (chat.kind, told["gen_ai.provider.name"]) == (chat.SPAN_KIND_CLIENT, "anthropic")
        assert (told["gen_ai.usage.input_tokens"], told["gen_ai.usage.output_tokens"]) == (10, 5)
    assert (parts[3].status.code, attributes(parts[3])["error.type"]) == (
        parts[3].status.STATUS_CODE_ERROR,
        "tool",
    )
    assert collector.requests[0][0] == "/v1/traces"
    assert collector.requests[0][1]["Content-Type"] == "application/x-protobuf"


def test_data_is_sent_only_when_asked_for_and_secrets_never(collector):
    run_traced(collector)
    assert collector.spans
    assert b"DATA" not in collector.bytes
    run_traced(collector, "content = true")
    for word in "request", "folder", "mail", "answer", "error":
        assert f"DATA-{word}".encode() in collector.bytes
    assert b"hunter2" not in collector.bytes


def test_a_run_stays_in_its_trace_across_an_approval(collector, tmp_path):
    environment = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url + "/",
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20key, x-team=a",
        "OTEL_SERVICE_NAME": "desk",
    }
    with Server(tmp_path, environment=environment) as server:
        report = server.run(ASKS_ONCE, headers={"traceparent": TRACEPARENT})
        server.decide(report)
        eventually(lambda: len(collector.spans) == 5)
    assert {span.trace_id.hex() for span in collector.spans} == {TRACE}
    assert [(span.name, attributes(span).get("bactrian.ran")) for span in collector.spans] == [
        ("execute_tool inbox", True),
        ("execute_tool send", False),
        ("invoke_agent bactrian", None),
        ("execute_tool send", True),
        ("invoke_agent bactrian", None),
    ]
    assert attributes(collector.spans[1])["bactrian.verdict"] == "ask"
    assert attributes(collector.resources[0].resource)["service.name"] == "desk"
    assert collector.requests[0][1]["Authorization"] == "Bearer key"


def test_a_decision_in_another_trace_links_to_the_first(collector):
    with bactrian.Agent([bactrian.tool(name="act")(lambda: None)], config_text=collector.config()) as agent:
        report = agent.exec("act{}", traceparent=TRACEPARENT)
        agent.decide(report.approval, True, traceparent=f"00-{'1' * 32}-{PARENT}-01")
    assert (collector.spans[-1].trace_id.hex(), collector.spans[-1].links[0].trace_id.hex()) == (
        "1" * 32,
        TRACE,
    )


@pytest.mark.parametrize(
    ("traceparent", "roots"),
    [
        (TRACEPARENT[:-1] + "0", []),
        ("nonsense", [b""]),
        (f"00-{'0' * 32}-{PARENT}-01", [b""]),
        (TRACEPARENT[:40], [b""]),
    ],
)
def test_an_unsampled_caller_is_not_traced_and_a_malformed_one_is_ignored(collector, traceparent, roots):
    with bactrian.Agent(config_text=collector.config()) as agent:
        assert agent.exec("return 1", traceparent=traceparent).result == 1
    assert [span.parent_span_id for span in collector.spans] == roots


def test_the_variables_key_goes_only_to_their_own_url(collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=key")
    run_traced(collector)
    assert "Authorization" not in collector.requests[0][1]


def test_a_busy_collector_is_tried_again_and_a_refusal_is_reported(collector):
    collector.codes = [503]
    run_traced(collector)
    assert len(collector.spans) == 5
    collector.codes = [401] * 5
    with (
        pytest.warns(RuntimeWarning, match="HTTP 401"),
        bactrian.Agent(config_text=collector.config()) as agent,
    ):
        assert agent.exec("return 1").result == 1


def test_short_programs_send_their_traces_before_they_end(collector, tmp_path):
    variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "TRACEPARENT": TRACEPARENT}
    options = {
        "env": os.environ | variables | {"PYTHONPATH": str(ROOT / "python")},
        "cwd": tmp_path,
        "check": True,
    }
    subprocess.run([BACTRIAN, "exec", "-"], input=b"return 1", **options)
    assert [span.parent_span_id.hex() for span in collector.spans] == [PARENT]
    subprocess.run(
        [sys.executable, "-c", "import bactrian; a = bactrian.Agent(); a.exec('return 1')"], **options
    )
    assert len(collector.spans) == 2


def test_wrong_settings_are_named(monkeypatch, collector):
    with pytest.raises(bactrian.Error, match="contents"):
        bactrian.Agent(config_text="traces { contents = true }")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    with bactrian.Agent() as agent:
        assert "gRPC" in agent.exec("return 1")["warnings"][0]


def test_an_assistants_request_carries_its_trace(collector, tmp_path):
    (tmp_path / "traced.lua").write_text(collector.config())
    with Assistant([BACTRIAN, "mcp", "--config", tmp_path / "traced.lua"]) as assistant:
        call = {"name": "exec", "arguments": {"plan": "return 1"}, "_meta": {"traceparent": TRACEPARENT}}
        assistant.ask("tools/call", call)
    assert [span.parent_span_id.hex() for span in collector.spans] == [PARENT]


def test_a_guarded_call_joins_its_requests_trace(tmp_path, collector):
    with Provider() as provider:
        provider.say(call("inbox"))
        with Server(tmp_path, f"{collector.config()}{POLICY}serve {{ {provider.upstream()} }}") as server:
            agent = Loop(server.url + "/guard")
            agent.headers["traceparent"] = TRACEPARENT
            agent.ask("Read my mail.")
    assert {span.trace_id.hex() for span in eventually(lambda: collector.spans)} == {TRACE}
