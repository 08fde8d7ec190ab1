"""Actions, observations and the pool, on the native kind."""

import base64
import json
import os
import re

import pytest
from support import ROOT
from support.kept import Console, Kept, Refused
from support.processes import children, command_line, descendants
from support.server import eventually
from support.websites import website

WRITABLE = {"filesystem": {"allowWrite": ["."]}}


@pytest.fixture
def console(tmp_path):
    with Console(folder=tmp_path, settings=WRITABLE) as opened:
        yield opened


@pytest.fixture
def kept(console):
    return console.create()


def sandboxes(console):
    """The processes that watch over its sandboxes."""
    return children(console.process.pid)


def wait_for_spare(console):
    """Gives the one sandbox, once its server runs."""
    eventually(lambda: any(b"actions" in command_line(each) for each in descendants(console.process.pid)))
    return sandboxes(console)


def test_a_command(kept, tmp_path):
    (tmp_path / "sub").mkdir()
    seen = kept.shell("cat; pwd; echo $A >&2; exit 3", input="in\0\n", folder="sub", env={"A": "b"})
    expected = {"code": 3, "stdout": f"in\0\n{tmp_path}/sub\n", "stderr": "b\n", "ending": "exited"}
    assert seen == {**expected, "isolation": "native"}
    assert kept.act("run", argv=["absent"])["code"] == 127
    assert kept.shell("kill -TERM $$")["ending"] == "signalled"
    assert kept.shell("printf '\\377'")["stdout"] == "\ufffd"


def test_a_background_process_lasts_and_does_not_hold_the_action(kept):
    process = kept.shell("sleep 200 & echo $!")["stdout"]
    assert kept.shell(f"kill -0 {process}")["code"] == 0


def test_limits_apply_to_each_action_and_cannot_be_raised(tmp_path):
    with Console(folder=tmp_path, settings={"limits": {"seconds": 1}}) as console:
        assert console.create().shell("sleep 200", seconds=300)["ending"] == "time"
    with Console(folder=tmp_path, settings={"limits": {"output": 1000}}) as console:
        kept = console.create()
        for asked, got in [(10, 10), (5000, 1000)]:
            seen = kept.shell("yes", max_output=asked)
            assert (seen["ending"], len(seen["stdout"])) == ("output", got)
        (tmp_path / "large").write_text("a" * 1001)
        with pytest.raises(Refused, match="too large"):
            kept.act("read", path="large")
        assert len(kept.act("read", path="large", offset=1)["content"]) == 1000


def test_files(kept, tmp_path):
    content = base64.b64encode(bytes(range(256)) * 2000).decode()
    kept.act("write", path="a/b/data", content=content, encoding="base64")
    assert kept.act("read", path="a/b/data", encoding="base64")["content"] == content
    (tmp_path / "link").symlink_to("a")
    kept.act("write", path="link/text", content="longer than what follows")
    kept.act("write", path="link/text", content="one ")
    assert kept.act("write", path="a/text", content="two", append=True)["size"] == 7
    seen = kept.act("read", path="link/text", offset=4, length=2)
    assert (seen["content"], seen["size"], seen["path"]) == ("tw", 7, f"{tmp_path}/a/text")
    assert [(each["name"], each["type"]) for each in kept.act("list", path="a")["entries"]] == [
        ("b", "folder"),
        ("text", "file"),
    ]
    seen = kept.act("stat", path="link/no/such")
    assert (seen["type"], seen["path"]) == ("missing", f"{tmp_path}/a/no/such")
    assert kept.act("stat", path="/absent")["path"] == "/absent"
    assert kept.act("remove", path="link")["path"] == f"{tmp_path}/link"
    assert os.listdir(tmp_path) == ["a"]


@pytest.mark.parametrize(
    ("action", "kind", "cause"),
    [
        ({"action": "fly"}, "usage", "run, read, write"),
        ({"action": "run"}, "usage", "either argv or command"),
        ({"action": "run", "command": "a\0b"}, "usage", "command"),
        ({"action": "run", "command": "true", "seconds": -1}, "usage", "out of range"),
        ({"action": "run", "command": "true", "env": {"A": 1}}, "usage", "env must map"),
        ({"action": "run", "command": "true", "folder": "absent"}, "tool", "No such file"),
        ({"action": "read", "paht": "a"}, "usage", "path"),
        ({"action": "read", "path": "."}, "tool", "Is a directory"),
        ({"action": "read", "path": "/dev/zero"}, "tool", "Not a regular file"),
        ({"action": "write", "path": "../outside", "content": ""}, "tool", "Read-only"),
        ({"action": "write", "path": "a", "content": "!", "encoding": "base64"}, "usage", "not base64"),
    ],
)
def test_a_bad_action_is_refused_and_the_sandbox_lives(kept, action, kind, cause):
    with pytest.raises(Refused, match=cause) as refusal:
        kept.act(**action)
    assert refusal.value.kind == kind
    assert kept.shell("true")["code"] == 0


def test_a_blocked_connection_is_explained_in_its_own_action(tmp_path):
    with (
        website() as site,
        Console(folder=tmp_path, settings={"network": {"allowedDomains": [site.address]}}) as console,
    ):
        kept = console.create()
        assert (
            "network.allowedDomains" in kept.shell(f"curl -sf http://other.localhost:{site.port}/")["stderr"]
        )
        assert kept.shell(f"curl -sf http://{site.address}/")["stderr"] == ""


def test_a_sandbox_is_its_users_alone_and_is_gone_once_destroyed(console, kept):
    for attempt in (lambda box: box.shell("true"), Kept.destroy):
        with pytest.raises(Refused, match="no such sandbox"):
            attempt(Kept(console, "mallory", kept.id))
    kept.destroy()
    assert not sandboxes(console)
    with pytest.raises(Refused, match="no such sandbox"):
        kept.shell("true")


def test_a_command_that_kills_the_server_ends_the_sandbox(kept):
    with pytest.raises(Refused, match="the sandbox"):
        kept.shell("kill -KILL $PPID")
    with pytest.raises(Refused, match="no such sandbox"):
        kept.shell("true")


def test_an_idle_one_is_reaped_and_a_busy_one_is_not(tmp_path):
    with Console(folder=tmp_path, idle_seconds=1) as console:
        kept = console.create()
        assert kept.shell("sleep 2.1; echo alive")["stdout"] == "alive\n"
        eventually(lambda: not sandboxes(console))
        with pytest.raises(Refused, match="no such sandbox"):
            kept.shell("true")


def test_there_is_a_most(tmp_path):
    with Console(folder=tmp_path, most=1) as console:
        first = console.create()
        with pytest.raises(Refused, match="the limit"):
            console.create()
        first.destroy()
        console.create()


def test_a_spare_is_used_once(tmp_path):
    with Console(folder=tmp_path, spares=1) as console:
        spare = wait_for_spare(console)
        first = console.create()
        first.shell("echo mine >$TMPDIR/note")
        assert spare <= sandboxes(console)
        first.destroy()
        assert not spare & sandboxes(console)
        assert console.create(user="mallory").shell("ls $TMPDIR")["stdout"] == ""


def test_a_spare_is_dropped_if_a_secret_has_appeared_and_the_users_files_stay(tmp_path):
    settings = {"filesystem": {"allowWrite": ["."], "denyRead": ["*.env"]}}
    with Console(folder=tmp_path, settings=settings, spares=1) as console:
        wait_for_spare(console)
        (tmp_path / "new.env").write_text("secret")
        (tmp_path / ".bashrc").write_text("the user's")
        with pytest.raises(Refused, match="Permission denied"):
            console.create().act("read", path="new.env")
    assert (tmp_path / ".bashrc").exists()


def test_a_client_can_only_raise_the_kind(tmp_path):
    with Console(folder=tmp_path) as console:
        assert console.ask("create", {"isolation": "landlock"})["isolation"] == "native"
        with pytest.raises(Refused, match="bactrian image|not installed"):
            console.create(isolation="microvm")
        with pytest.raises(Refused, match="settings"):
            console.create(settings=WRITABLE)


def test_the_actions_in_the_manual(kept):
    pairs = re.findall(r"^→ (.*)\n← (.*)$", (ROOT / "docs/isolation.md").read_text(), re.M)
    assert pairs
    for action, observation in pairs:
        assert kept.act(**json.loads(action)) == json.loads(observation)
