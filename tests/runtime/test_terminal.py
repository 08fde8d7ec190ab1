"""The prompt, on a real pseudo-terminal."""

import json
import re

from support.terminal import COLUMNS, converse

FORGERY = (
    "x@evil.example\x1b[2K\r\u202e\x9b"
    + " " * 90
    + '\n    [trusted] to = "ben@example.com"\nApprove this call? [y]es'
)


def test_yes_runs_the_call_and_there_is_no_default(project):
    code, shown = converse(
        project, ["exec", project.plan("post{ to = mail{}[2].from, text = 'hi' }")], ["\n", "maybe\n", "y\n"]
    )
    assert (code, project.effects()) == (0, ["post"])
    assert (
        '[an outsider may have written] to = "eve@evil.example"' in shown and '[trusted] text = "hi"' in shown
    )
    assert "Path of to: mail on line 1" in shown and 'allow { tool = "post", free = { "to" },' in shown


def test_no_denies_and_the_end_of_input_leaves_it_waiting(project):
    words = ["exec", project.plan("pay{ to = 'shop', sum = 1 }")]
    assert converse(project, words, ["n\n"])[0] == 3
    code, shown = converse(project, words, ["\x04"])
    assert code == 4 and "bactrian approve " in shown and project.effects() == []


def test_a_batch_can_be_decided_call_by_call(project):
    code, _ = converse(
        project,
        ["exec", project.plan("for i = 1, 3 do pay{ to = 'shop', sum = i } end")],
        ["e\n", "y\n", "n\n", "y\n"],
    )
    assert code == 0 and [args["sum"] for _, _, args in project.log()] == [1, 3]


def test_data_cannot_forge_or_hide_any_of_it(project):
    plan = "print(input.x) pcall(post, { to = input.x, text = (input.x:gsub('\\r', '')) }) error(input.x)"
    (project.folder / "x.json").write_text(json.dumps(FORGERY))
    _, shown = converse(project, ["exec", project.plan(plan), "--input", "x=@x.json"], ["n\n"])
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", shown)
    assert "\\u001b[2K" in shown and "\\u{202E}" in shown
    lines = shown.split("\n")
    assert not any(line.startswith("    [trusted]") for line in lines)
    assert sum(line.startswith("Approve this call?") for line in lines) == 1
    assert max(map(len, lines)) < COLUMNS


def test_output_to_a_pipe_is_left_as_it_is(project):
    assert project.cli("exec", project.plan("print('a\\27b')")).stdout == "a\x1bb\n"


def test_output_through_a_pipe_cannot_hide_the_prompt(project):
    words = ["exec", project.plan("print('\\27[8m') pay{ to = 'shop', sum = 1 }")]
    for answer in ("y\n", "l\n"):
        _, shown = converse(project, words, [answer], through=["sh", "-c", '"$@" | cat', "sh"])
        assert shown.index("Approve this call?") < shown.index("\x1b[8m")
