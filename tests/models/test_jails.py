"""What a program can do from inside the two real jails, and how a misbehaving local server is met."""

import json
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import BUILD
from tests.support.model_driver import Driver

FAKE = str(BUILD / "tests/fake-llama-server")
DEEDS = [
    "socket",
    "connect {home}/s",
    "read {home}/diary",
    "write {home}/model.gguf",
    "variables",
    "fork",
    "exec {home}/server",
]


@pytest.fixture
def home():
    """A home that holds the server, its model, a private file and a listening socket. Its path is short."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        for name in ("diary", "model.gguf"):
            Path(folder, name).write_text("nothing")
        shutil.copy(FAKE, Path(folder, "server"))
        listener.bind(f"{folder}/s")
        listener.listen()
        yield Path(folder)


def serve(driver, home, cue, **settings):
    (home / "model.gguf").write_text(cue)
    driver.value("open", model={"model": f"local:{home}/model.gguf", "server": f"{home}/server", **settings})


def say(code, **body):
    return f"say {code} {json.dumps(body)}"


def test_a_harmless_deed_succeeds_in_both_jails(driver, home):
    assert driver.value("worker", program=FAKE, deed="nothing") == 0
    serve(driver, home, f"read {home}/model.gguf")
    assert driver.value("ask", type="boolean") is True


@pytest.mark.parametrize("deed", DEEDS)
def test_what_works_outside_fails_in_both_jails(home, deed):
    deed = deed.format(home=home)
    assert subprocess.run([FAKE, deed], check=False).returncode == 0
    with Driver(HOME=str(home)) as driver:
        assert driver.value("worker", program=FAKE, deed=deed) in (1, 128 + signal.SIGSYS)
        serve(driver, home, deed)
        outcome = driver.send("ask", type="boolean")
    assert outcome.get("value") is False or "died in its jail" in outcome["error"]["message"]
    if deed.startswith("exec"):  # had it worked, the server would have ended too: so see how it ended
        assert outcome.get("value") is False or "does not allow" in outcome["error"]["message"]


def test_the_server_starts_once_and_only_when_needed(driver, home):
    serve(driver, home, "nothing")
    assert not driver.descendants()
    driver.value("ask", type="boolean")
    [server] = driver.jailed("/server")
    arguments = Path(f"/proc/{server}/cmdline").read_text().split("\0")
    driver.value("ask", type="boolean")
    assert driver.jailed("/server") == [server]
    assert not Path(arguments[arguments.index("--host") + 1]).parent.exists()  # nothing else can reach it


def test_a_dead_server_is_a_model_error_and_is_replaced(driver, home):
    serve(driver, home, "die")
    assert "died in its jail" in driver.error("ask", type="boolean")
    (home / "model.gguf").write_text("nothing")
    assert driver.value("ask", type="boolean") is True


def test_a_hung_server_is_a_model_error_and_is_killed(driver, home):
    serve(driver, home, "hang", timeout=0.4)
    assert "timeout of 400 ms" in driver.error("ask", type="boolean")
    assert not driver.jailed("/server")


def test_a_question_that_was_given_up_does_not_hold_up_the_next(driver, home):
    serve(driver, home, "hang")
    driver.error("ask", "limit", type="boolean", deadline_ms=300)
    (home / "model.gguf").write_text("nothing")
    assert driver.value("ask", type="boolean") is True


@pytest.mark.parametrize(
    ("cue", "words"),
    [
        (say(200, stop_type="eos", content="CANARY, and no JSON"), "not the JSON object"),
        (say(200, stop_type="eos", content='{"answer": "text"}'), "not of the type"),
        (say(200, stop_type="limit", content='{"answer": true}'), "cut short"),
        (say(200, stop_type="eos", content='{"answer": true}', truncated=True), "too long"),
        (say(500, error={"message": "failed to parse CANARY"}), "failed with HTTP 500"),
        (say(400, error={"type": "exceed_context_size_error", "n_prompt_tokens": 9, "n_ctx": 8}), "9 tokens"),
        ('say 200 {"CANARY": 1, "CANARY": 2}', "did not answer with JSON"),
    ],
)
def test_ignored_constraints_are_caught_and_errors_quote_nothing(driver, home, cue, words):
    serve(driver, home, cue)
    message = driver.error("ask", type="boolean")
    assert words in message
    assert "CANARY" not in message


def test_a_server_that_cannot_start_says_why(driver, home):
    (home / "corrupt.gguf").touch()
    driver.value("open", model={"model": f"local:{home}/corrupt.gguf", "server": FAKE})
    assert "before it was ready: not a GGUF file" in driver.error("ask")


def test_missing_files_are_named(home):
    with Driver(PATH=str(home), HOME=str(home), BACTRIAN_CACHE=str(home), XDG_CACHE_HOME=str(home)) as driver:
        driver.value("open", model=f"local:{home}/absent.gguf")
        assert "absent.gguf cannot be read" in driver.error("ask")
        driver.value("open", model=f"local:{home}/model.gguf")
        assert "install llama.cpp" in driver.error("ask")
        assert not driver.value("doctor")[0]["ok"]


@pytest.mark.parametrize("deed", ["home {home}/s", "list {home}"])
def test_what_other_builds_do_as_they_start_works(driver, home, deed):
    """They look up their home, for which the C library tries nscd, and search their folder for back ends."""
    serve(driver, home, deed.format(home=home))
    assert driver.value("ask", type="boolean") is True


def test_a_folder_that_was_not_passed_in_cannot_be_listed(driver, home):
    (home / "letters").mkdir()
    assert subprocess.run([FAKE, f"list {home}/letters"], check=False).returncode == 0
    serve(driver, home, f"list {home}/letters")
    assert driver.value("ask", type="boolean") is False


@pytest.mark.parametrize(
    ("deed", "key", "path"), [("control", "devices", "/dev/full"), ("read", "files", "{home}/diary")]
)
def test_a_device_or_file_is_there_only_when_passed_in(driver, home, deed, key, path):
    path = path.format(home=home)
    serve(driver, home, f"{deed} {path}")
    assert driver.value("ask", type="boolean") is False
    serve(driver, home, f"{deed} {path}", **{key: [path]})
    assert driver.value("ask", type="boolean") is True


def test_a_file_that_was_passed_in_stays_read_only(driver, home):
    serve(driver, home, f"write {home}/diary", files=[f"{home}/diary"])
    assert driver.value("ask", type="boolean") is False
    serve(driver, home, "nothing", devices=[f"{home}/diary"])
    assert "diary is not a character device" in driver.error("ask", type="boolean")


def test_only_a_server_that_saw_no_data_can_write_kept_prompts(driver, home):
    (home / "model.gguf").write_text(f"create {home}/state/prompts/file")
    model = {"model": f"local:{home}/model.gguf", "server": f"{home}/server"}
    driver.value("open", model=model, state=f"{home}/state")
    assert "true" in driver.value("complete", data="a request", cacheable=True)
    assert "false" in driver.value("complete", data="an outsider's text")


@pytest.mark.parametrize(("name", "warns"), [("server", True), ("vector-server", False)])
def test_doctor_warns_of_a_scalar_build(driver, home, name, warns):
    shutil.copy(FAKE, home / "vector-server")
    driver.value("open", model={"model": f"local:{home}/model.gguf", "server": f"{home}/{name}"})
    finding = driver.value("doctor")[1]
    assert (finding["ok"], finding.get("warning", False)) == (not warns, warns)
    assert ("scalar build" in finding["detail"]) == warns


@pytest.mark.parametrize(
    ("name", "ok", "words"), [("silent", True, "it starts in the jail"), ("broken", False, "libggml.so")]
)
def test_doctor_tells_a_build_that_says_little_from_one_that_cannot_start(driver, home, name, ok, words):
    shutil.copy(FAKE, home / name)
    driver.value("open", model={"model": f"local:{home}/model.gguf", "server": f"{home}/{name}"})
    finding = driver.value("doctor")[1]
    assert finding["ok"] == ok and words in finding["detail"]
