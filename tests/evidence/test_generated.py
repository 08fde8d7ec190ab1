"""The properties of generated plans. docs/evidence.md says what each is, and how to run more."""

import json
import os
import re
import subprocess

import pytest
from support import BUILD, ROOT

# Sanitized code is several times slower, and is there to find a different kind of fault.
SLOWDOWN = 8 if os.environ.get("SANITIZE") else 1
QUICK = {"language": 4000, "library": 24000, "secrets": 8000, "hostile": 4000, "sweep": 48, "preview": 2000}


def evidence(*words, plan=None):
    done = subprocess.run(
        [BUILD / "tests/evidence", *map(str, words)],
        cwd=ROOT,
        input=plan,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def check(name, count, first_seed):
    tally = evidence(name, count, first_seed)
    assert (tally["violations"], tally["flow_stops"], tally["malformed"]) == (0, 0, 0)
    assert tally["uneven"] <= count // 4000
    # Plans that mostly stopped early, or showed nothing, would prove little.
    assert tally["finished"] > count / 2
    assert tally["compared"] > count * 0.9


@pytest.mark.parametrize("name", QUICK)
def test_property(name):
    check(name, QUICK[name] // SLOWDOWN, 1)


@pytest.mark.heavy
@pytest.mark.parametrize("name", QUICK)
def test_property_at_length(name):
    check(name, QUICK[name] * 4, 1_000_000)


def test_the_plans_call_every_library_function():
    table = (ROOT / "interpreter/library/names.c").read_text()
    functions = re.findall(r'\{(?:NULL|"(\w+)"), "(\w+)", "[^"]*", "', table)
    assert len(functions) > 70
    text = "".join(evidence("plans", "secrets", 4000))
    called = set(re.findall(r"(?:(\w+)\.)?(\w+)[(,]", text))
    called |= {("string", method) for method in re.findall(r":(\w+)\(", text)}
    assert set(functions) - called == set()
