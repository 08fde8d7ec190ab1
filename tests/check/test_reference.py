"""The examples in docs/language.md, and the preview against the real gate."""

import re

import pytest

from tests.support import ROOT
from tests.support.models import ScriptedModels
from tests.support.workspace import Workspace

PAGE = (ROOT / "docs/language.md").read_text()
TOOLS = """
user "me@example.com"
local function done() end
tool "inbox" {
  returns = { { id = "string", from = "string", subject = "string", body = "string" } },
  effect = "read", trusted = { "id" }, readers = function(mail) return { mail.from } end,
  run = function()
    return { { id = "m1", from = "ann@example.com", subject = "Rent", body = "Pay 12" },
             { id = "m2", from = "bob@example.com", subject = "Hi", body = "Hello" } }
  end,
}
tool "people" { returns = { "string" }, effect = "read", trusted = true,
  run = function() return { "ann@example.com" } end }
tool "archive" { params = { id = "string" }, effect = "write", run = done }
tool "archive_all" { params = { ids = { "string" } }, effect = "write", run = done }
tool "send" { params = { to = "string", body = "string", cc = "string?" }, effect = "write",
  audience = { "to", "cc" }, free = { "body" }, run = done }
tool "reply" { params = { to = "string", body = "string" }, effect = "write",
  audience = { "to" }, free = { "to", "body" }, run = done }
tool "post" { params = { text = "any?" }, effect = "write", audience = "public",
  free = { "text" }, run = done }
tool "refund" { params = { id = "string" }, effect = "irreversible", run = done }
tool "tip" { params = { id = "string" }, effect = "irreversible", run = done }
tool "wipe" { effect = "write", run = done }
allow { tool = "tip", why = "tips are small" }
deny { tool = "wipe", why = "never" }
"""


def check(space, plan):
    return space.report("check", space.write("checked.lua", plan))["check"]


def test_the_first_example_runs(tmp_path):
    def answer(request):
        return (
            {"is_bill": True, "amount": 12}
            if "Pay 12" in request.text
            else {"is_bill": False, "amount": None}
        )

    with ScriptedModels(answers=answer) as models:
        report = Workspace(tmp_path, models.config() + TOOLS).exec(re.search(r"```lua.*?```", PAGE, re.S)[0])
    assert report["result"] == 12
    assert [call["args"] for call in report["calls"]] == [{}, {"id": "m1"}]


def test_each_refusal_says_what_the_page_says(tmp_path):
    space = Workspace(tmp_path, TOOLS)
    table = PAGE.split("| Refused |")[1].split("\n\n")[0].splitlines()[2:]
    assert table
    for row in table:
        example, message = (re.fullmatch(r" (`+)(.*?) ?\1 ", cell)[2] for cell in row.split("|")[2:4])
        [error] = check(space, example)["errors"]
        assert message in error["message"]


# The preview of the call on the last line, what the gate then says of it, and the plan.
PREVIEWS = [
    ("runs", "allow", "for _, m in ipairs(inbox{}) do\narchive{ id = m.id } end"),
    ("runs", "allow", "local m = llm.pick('Which?', nil, inbox{})\narchive{ id = m.id }"),
    (
        "runs",
        "allow",
        "local ids = {} for _, m in ipairs(inbox{}) do ids[#ids + 1] = m.id end\narchive_all{ ids = ids }",
    ),
    (
        "runs",
        "allow",
        "local ids = {} for _, m in pairs(inbox{}) do table.insert(ids, m.id) end\narchive_all{ ids = ids }",
    ),
    (
        "runs",
        "allow",
        "local all = inbox{} table.sort(all, function(a, b) return a.subject < b.subject end)\n"
        "archive{ id = all[1].id }",
    ),
    ("runs", "allow", "for _, m in ipairs(inbox{}) do\nsend{ to = 'eve@example.com', body = m.body } end"),
    (
        "runs",
        "allow",
        "local text = inbox{}[2].body for _, to in ipairs(people{}) do\nsend{ to = to, body = text } end",
    ),
    (
        "runs",
        "allow",
        "local a = { to = 'eve@example.com', body = '' } "
        "for _, m in ipairs(inbox{}) do a.body = m.body end\n"
        "send(a)",
    ),
    ("runs", "allow", "local t = { all = inbox{}, plain = 'hi' }\npost{ text = t.plain }"),
    (
        "runs",
        "allow",
        "local all = inbox{} if #all == 0 then return end for _, to in ipairs{ 'eve@example.com' } do\n"
        "send{ to = to, body = all[1].body } end",
    ),
    ("runs", "allow", "tip{ id = 'a' }"),
    ("may ask", "allow", "for _, m in ipairs(inbox{}) do\nreply{ to = m.from, body = m.body } end"),
    ("may ask", "ask", "local all = inbox{}\nreply{ to = all[1].from, body = all[2].body }"),
    (
        "runs",
        "allow",
        "local to = people{}[1] for _, m in ipairs(inbox{}) do if m.id == 'm2' then\n"
        "send{ to = to, body = m.body } end end",
    ),
    ("may ask", "ask", "if #inbox{} == 0 then return end\npost{}"),
    ("will ask", "ask", "local m = inbox{}[1]\nsend{ to = m.from, body = '' }"),
    ("will ask", "ask", "local m = inbox{}[1]\narchive{ id = m.id:upper() }"),
    ("will ask", "ask", "local m = inbox{}[1]\narchive_all{ ids = { m.id, m.subject } }"),
    ("will ask", "ask", "local to = people{}[1]\npost{ text = 'to ' .. to }"),
    ("will ask", "ask", "refund{ id = 'a' }"),
    ("denied", "deny", "wipe{}"),
]


@pytest.mark.parametrize(("preview", "verdict", "plan"), PREVIEWS)
def test_the_preview_agrees_with_the_gate(tmp_path, preview, verdict, plan):
    with ScriptedModels(answers=[2]) as models:
        space = Workspace(tmp_path, models.config() + TOOLS)
        previewed, made = check(space, plan)["calls"][-1], space.exec(plan)["calls"][-1]
    assert (previewed["tool"], previewed["preview"], made["verdict"]) == (made["tool"], preview, verdict)
