"""What an MCP server is sent, and the planner is told, for schemas as real servers write them."""

import contextlib

import pytest
from support.loopback import serving
from support.mcp_http import Remote, text
from support.models import ScriptedModels
from support.workspace import Workspace

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
NULLABLE = {"type": ["string", "null"]}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def closed(**properties):
    return record(properties, **properties) | {"additionalProperties": False}


@contextlib.contextmanager
def offered(tmp_path, schema, result=None, config="", **more):
    tool = {"name": "t", "inputSchema": {"type": "object"} | schema} | more
    remote = Remote([tool], lambda *_: result or text("ok"))
    with serving(remote) as site:
        policy = 'tools = { t = { effect = "write", audience = "user" } }'
        space = Workspace(tmp_path, f'{config} mcp "s" {{ url = "{site.url}", {policy} }}')
        space.trust()
        yield space, remote


SENT = {
    "strict": (closed(id=INTEGER, who=NULLABLE), "id = 1", {"id": 1, "who": None}),
    "cleared": (record(who=NULLABLE), "who = json.null", {"who": None}),
    "left alone": (record(who=NULLABLE), "who = nil", {}),
    "null in a list": (record(a={"items": NULLABLE}), 'a = { json.null, "x" }', {"a": [None, "x"]}),
    "pydantic's optional": (record(a={"anyOf": [STRING, {"type": "null"}]}), "a = json.null", {"a": None}),
    "open": (record(inputs=record()), 'inputs = { Title = "x" }', {"inputs": {"Title": "x"}}),
    "open with fields": (record(id=INTEGER), 'id = 1, colour = "x"', {"id": 1, "colour": "x"}),
    "empty record": (record(a={}, b=record()), "a = json.object({}), b = {}", {"a": {}, "b": {}}),
    "allOf": ({"allOf": [record(a=STRING), record(b=STRING)]}, 'a = "x", b = "y"', {"a": "x", "b": "y"}),
    "second branch": (
        record(to={"oneOf": [closed(page=STRING), closed(table=STRING)]}),
        'to = { table = "x" }',
        {"to": {"table": "x"}},
    ),
    "uri": (record(a=STRING | {"format": "uri"}), 'a = "urn:isbn:1"', {"a": "urn:isbn:1"}),
    "default": (record(n=INTEGER | {"default": 3}), "", {"n": 3}),
}


@pytest.mark.parametrize("case", SENT)
def test_what_is_sent(tmp_path, case):
    schema, arguments, sent = SENT[case]
    with offered(tmp_path, schema) as (space, remote):
        space.result(f"s.t{{ {arguments} }}")
    assert [call["arguments"] for call in remote.calls] == [sent]


@pytest.mark.parametrize(
    ("schema", "arguments", "cause"),
    [
        (record(who=STRING), "who = json.null", "null"),
        (closed(id=INTEGER), "id = 1, colour = 2", "colour"),
        (record(title=STRING), 'titel = "x"', "did you mean"),
        (record(n=INTEGER | {"maximum": 100}), "n = 101", "100"),
        ({"allOf": [record(["a"], a=STRING), record(b=STRING)]}, 'b = "y"', "`a`"),
    ],
)
def test_what_is_not_sent(tmp_path, schema, arguments, cause):
    with offered(tmp_path, schema) as (space, remote):
        assert cause in space.exec(f"s.t{{ {arguments} }}")["error"]["message"]
    assert not remote.calls


def test_a_result_keeps_the_fields_that_its_schema_allows(tmp_path):
    found = {"id": 1, "owner": {"name": "x", "team": "y"}, "colour": "red"}
    schema = record(id=INTEGER, owner={"anyOf": [record(id=INTEGER), record(name=STRING)]})
    with offered(tmp_path, {}, text(found) | {"structuredContent": found}, outputSchema=schema) as (space, _):
        assert space.result("local found = s.t{} return { found, found.colour }") == [found, "red"]


def test_the_planner_is_told_defaults_and_bounds(tmp_path):
    schema = record(per_page=INTEGER | {"default": 30, "minimum": 1, "maximum": 100})
    with ScriptedModels() as models, offered(tmp_path, schema, config=models.config()) as (space, _):
        models.plans = ["return 1"]
        assert space.report("run", "List them")["status"] == "done"
    assert "default 30, minimum 1, maximum 100" in models.planner_requests[0].text
