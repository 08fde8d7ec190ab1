"""The `memory` tools."""

import pytest
from support.workspace import Workspace


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path, "memory {}")


def test_notes_last_between_runs_and_are_kept_apart_by_user(space):
    space.result("""memory.set{ name = "é", value = { 1, { b = false } } }
                    memory.set{ name = "gone", value = 1 } memory.delete{ name = "gone" }""")
    plan = 'return { memory.get{ name = "é" } or "none", #memory.list{}, memory.get{ name = "gone" } == nil }'
    assert space.result(plan) == [[1, {"b": False}], 1, True]
    assert space.result("return memory.list{}") == ["é"]
    assert space.result(plan, "--user", "bob") == ["none", 0, True]


def test_a_poisoned_note_stays_untrusted(space):
    space.configure('memory { readers = "public" }')
    space.result(
        'memory.set{ name = "a", value = "mine" } memory.set{ name = "b", value = input.x }', x="theirs"
    )
    mine, theirs = (space.exec(f'return memory.get{{ name = "{name}" }}')["label"] for name in "ab")
    assert (mine["trust"], mine["readers"]) == ("trusted", "public")
    assert theirs["trust"] == "untrusted" and theirs["readers"] != "public" and "input" in theirs["sources"]


def test_a_note_cannot_tell_the_public_of_a_skipped_write(space):
    space.result('if input.secret then memory.set{ name = "flag", value = true } end', secret=False)
    assert space.exec('return memory.get{ name = "flag" } == nil')["label"]["readers"] != "public"


def test_an_untrusted_name_asks(space):
    assert space.exec("memory.set{ name = input.x, value = 1 }", x="payee")["status"] == "waiting"


def test_limits(space):
    assert "1000" in space.error('memory.set{ name = ("x"):rep(1001), value = 1 }')
    space.result('memory.set{ name = ("x"):rep(1000), value = 1 }')
