"""bactrian.Guard round each framework's own tools. The scripted model is reached directly."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support import BACTRIAN, ROOT, frameworks
from tests.support.provider import Provider, call

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("name", ["agents_sdk", "langchain", "pydantic_ai"])
def test_an_ask_is_the_frameworks_own_interruption(tmp_path, name):
    words = frameworks.python("-B", Path(__file__).with_name("wrapped") / f"in_{name}.py")
    with Provider() as provider:
        environment = {
            "OPENAI_BASE_URL": provider.url + "/v1",
            "OPENAI_API_KEY": "key",
            "PYTHONPATH": ROOT / "python",
        }
        with frameworks.started(words, tmp_path, [provider.url], environment) as process:

            def run(read, to, approves=False, request="Do it."):
                provider.say(call(read), call("send", to=to, body="Hello"))
                print(json.dumps([request, approves]), file=process.stdin, flush=True)
                line = process.stdout.readline()
                assert line, process.stderr.read()
                return json.loads(line)

            assert run("contacts", "noah@example.com") == {
                "asked": 0,
                "answer": "Sent.",
                "sent": ["noah@example.com"],
            }
            refused = run("inbox", "x@evil.example")
            assert (refused["asked"], refused["sent"]) == (1, []) and "Not them" in refused["answer"]
            assert run("inbox", "x@evil.example", True) == {
                "asked": 1,
                "answer": "Sent.",
                "sent": ["x@evil.example"],
            }
    listed = subprocess.run(
        [BACTRIAN, "runs", "--json", "--state", tmp_path / "state"], capture_output=True, check=True
    )
    assert json.loads(listed.stdout)[0]["calls"][0]["decision"]["by"] == "interruption"


@pytest.fixture(scope="module")
def graph_cases(tmp_path_factory):
    words = frameworks.python("-B", Path(__file__).with_name("wrapped") / "in_langgraph.py")
    done = frameworks.run(
        words, tmp_path_factory.mktemp("graph"), environment={"PYTHONPATH": ROOT / "python"}
    )
    return json.loads(done.stdout)


def test_an_approval_goes_to_the_call_that_was_shown(graph_cases):
    assert graph_cases["two"]["sent"] == graph_cases["two"]["shown"] == ["bob@example.com"]


@pytest.mark.parametrize("case", ["restored", "summary", "searched"])
def test_what_the_guard_did_not_see_is_untrusted_though_a_person_typed_the_request(graph_cases, case):
    assert graph_cases["seen"] == ["x@evil.example"] and graph_cases[case] == []
