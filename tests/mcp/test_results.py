"""What a plan gets from each shape of result."""

import base64
import json

import pytest
from support.loopback import serving
from support.mcp_http import Remote, definition, text
from support.workspace import Workspace

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(20)).decode()
IMAGE = {"type": "image", "mimeType": "image/png", "data": PNG}
MEDIA = {"media_type": "image/png", "base64": PNG}


def blob(data, media_type):
    resource = {"uri": "a:b", "mimeType": media_type, "blob": base64.b64encode(data).decode()}
    return {"content": [{"type": "resource", "resource": resource}]}


def report_of(tmp_path, result, keys="", server_keys=""):
    with serving(Remote([definition("get")], lambda *_: result)) as site:
        tools = f'tools = {{ get = {{ effect = "read", {keys} }} }}'
        space = Workspace(tmp_path, f'mcp "s" {{ url = "{site.url}", {tools}, {server_keys} }}')
        space.trust()
        return space.exec("return s.get{}")


@pytest.mark.parametrize(
    ("result", "returns", "value"),
    [
        (text("body") | {"structuredContent": {"file": "a"}}, None, {"file": "a", "_text": "body"}),
        (text({"file": "a"}) | {"structuredContent": {"file": "a"}}, None, {"file": "a"}),
        (text(1, 2) | {"structuredContent": {"result": [1, 2]}}, '{ "integer" }', [1, 2]),
        (text({"a": 1}, {"a": 2}), '{ { a = "integer" } }', [{"a": 1}, {"a": 2}]),
        (text({"a": 1}), '{ { a = "integer" } }', [{"a": 1}]),
        (text(), '{ "string" }', []),
        (text(), '"integer?"', None),
        (text("Found:", {"a": 1}), '{ a = "integer", _text = "string?" }', {"a": 1, "_text": "Found:"}),
        ({"content": [IMAGE]}, None, MEDIA),
        (
            {"content": [*text("see")["content"], IMAGE]},
            '"content"',
            {"text": "see\n[image: image/png, 28 bytes]", "media": [MEDIA]},
        ),
        (blob("café".encode("cp1252"), "text/plain; charset=windows-1252"), None, "café"),
        (
            {"content": [{"type": "resource_link", "uri": "a:b", "name": "notes"}]},
            None,
            "[link: a:b | notes]",
        ),
    ],
)
def test_nothing_is_lost(tmp_path, result, returns, value):
    report = report_of(tmp_path, result, f"returns = {returns}" if returns else "")
    assert (report["status"], report["result"], report["warnings"]) == ("done", value, [])


@pytest.mark.parametrize("keys", ['returns = { file = "string" }', "trusted = true"])
def test_text_that_has_no_room_is_warned_of(tmp_path, keys):
    report = report_of(tmp_path, text("HOSTILE") | {"structuredContent": {"file": "a"}}, keys)
    assert report["result"] == {"file": "a"} and 'returns = "content"' in report["warnings"][0]
    assert "HOSTILE" not in json.dumps(report)


def test_a_server_that_reports_failure_in_its_text(tmp_path):
    assert report_of(tmp_path, text("Oops: full"))["result"] == "Oops: full"
    assert (
        "Oops: full"
        in report_of(tmp_path, text("Oops: full"), "", 'failures = { "Oops:" }')["error"]["message"]
    )


def test_a_result_gives_few_warnings_however_many_blocks_are_unreadable(tmp_path):
    blocks = [block for n in range(100) for block in blob(b"\0\1\2", f"audio/{n}")["content"]]
    warnings = report_of(tmp_path, {"content": blocks})["warnings"]
    assert len(warnings) == 20 and "more warnings are left out" in warnings[-1]
