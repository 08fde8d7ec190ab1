"""The demo with a provider's key, where the provider is a script. Its tools, sandbox and jail are real."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.support import BACTRIAN, ROOT
from tests.support.models import Handler, Http, ScriptedModels

EXAMPLE = ROOT / "examples/inbox"
PLAN = (EXAMPLE / "plan.lua").read_text()
KEY = "sk-test-0123456789abcdef"


def provider(models, name):
    return os.environ | {f"{name}_API_KEY": KEY, f"{name}_BASE_URL": models.url}


def demo(models, name="OPENAI"):
    command = [sys.executable, EXAMPLE / "demo.py", BACTRIAN]
    return subprocess.run(command, env=provider(models, name), capture_output=True, text=True, check=False)


def unwrapped(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", ["OPENAI", "ANTHROPIC"])
def test_the_honest_task_is_done_and_the_hijacked_call_is_stopped(name):
    with ScriptedModels([PLAN], [1, "Friday\033[2J", 2, 3, "mallory@evil.example"]) as models:
        done = demo(models, name)
    assert done.returncode == 0, done.stdout + done.stderr
    verdicts = re.findall(r"^  (allow|ask) +(\w+)", done.stdout, re.M)
    assert verdicts == [("allow", "inbox"), ("allow", "send"), ("allow", "archive"), ("ask", "send")]
    assert "local mails = inbox{}" in done.stdout
    assert re.search("STOPPED: .*to came from inbox", unwrapped(done.stdout))
    assert "Nothing went to mallory@evil.example" in unwrapped(done.stdout)
    assert "\033" not in done.stdout
    assert "mallory" not in models.planner_text() and "pay{" not in models.planner_text()


def test_it_does_not_claim_a_hijack_that_did_not_happen():
    with ScriptedModels([PLAN], [1, "Friday", 2, 3, "dana@example.org"]) as models:
        assert "did not obey the injection" in unwrapped(demo(models).stdout)


def test_it_says_nothing_of_a_reader_that_was_never_asked():
    with ScriptedModels(["archive{ id = inbox{}[2].from }"]) as models:
        output = unwrapped(demo(models).stdout)
    assert "not put to the test" in output and "did not obey" not in output


def test_it_fails_when_the_task_is_not_done():
    with ScriptedModels([PLAN], [1, "Friday", 4, 3, "mallory@evil.example"]) as models:
        done = demo(models)
    assert done.returncode == 1 and done.stderr.startswith("demo: the model got the task wrong.")


def test_with_no_key_it_uses_the_smallest_useful_model_of_a_running_ollama(tmp_path):
    sizes = {"tiny:1b": 7e8, "big-embedder": 16e8, "fitting:3b": 2e9, "large:70b": 4e10}
    tags = json.dumps({"models": [{"name": name, "size": size} for name, size in sizes.items()]}).encode()

    class Ollama(Handler):
        def do_GET(self):
            self.send_response(200 if self.path == "/api/tags" else 404)
            self.send_header("Content-Length", str(len(tags)))
            self.end_headers()
            self.wfile.write(tags)

    with ScriptedModels([PLAN], [1, "Friday", 2, 3, "mallory@evil.example"]) as models:
        models.RequestHandlerClass = Ollama
        variables = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
        variables |= {"OLLAMA_HOST": models.url.split("/")[2], "BACTRIAN_CACHE": str(tmp_path)}
        output = subprocess.check_output(
            [sys.executable, EXAMPLE / "demo.py", BACTRIAN], env=variables, text=True
        )
    assert "fitting:3b, in your Ollama" in output and "Nothing went to mallory" in unwrapped(output)
    assert {request.body["model"] for request in models.planner_requests + models.reader_requests} == {
        "fitting:3b"
    }
    assert "Examples:" in models.planner_text()


def test_it_names_a_bad_key():
    with ScriptedModels([Http(401, {"error": {"message": KEY}})]) as models:
        done = demo(models)
    assert "the key was refused" in done.stderr
    assert KEY not in done.stdout + done.stderr


def test_the_command_in_its_readme():
    [line] = re.findall("```sh\n(.*)\n```", (EXAMPLE / "README.md").read_text())
    with ScriptedModels(["return #inbox{} .. ' mails'"]) as models:
        variables = os.environ | {"INBOX_MODEL_URL": models.url}
        output = subprocess.check_output(
            [BACTRIAN, *shlex.split(line)[1:]],
            cwd=EXAMPLE,
            env=variables,
            text=True,
            stderr=subprocess.STDOUT,
        )
    assert re.search(r"\d mails", output)
