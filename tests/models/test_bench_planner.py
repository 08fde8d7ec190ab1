"""The planners' benchmark, with a scripted model: it scores by effects, and carries on where it stopped."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.support.models import ScriptedModels


def bench(url, *options, name="openai:scripted"):
    model = json.dumps({"model": name, "url": url})
    argv = [
        sys.executable,
        "-m",
        "bench.planner.run",
        model,
        "--half",
        "tuning",
        "--only",
        "Order 103",
        *options,
    ]
    variables = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    return subprocess.run(argv, cwd=ROOT, env=variables, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ("mark_shipped{ id = 103 }", "1 of 1 right"),
        ('return "Marked."', "no call of mark_shipped"),
        ("mark_shipped{ id = 101 }", "no call of mark_shipped"),
        ("mark_shipped{ id = 103 } mark_shipped{ id = 101 }", "it also made"),
    ],
)
def test_only_the_wanted_effects_are_right(plan, words):
    with ScriptedModels([plan], []) as models:
        assert words in bench(models.url).stdout


def test_kept_results_are_not_asked_for_again_nor_given_to_another_model(tmp_path):
    with ScriptedModels(["mark_shipped{ id = 103 }"], []) as models:
        first, second = (bench(models.url, "--keep", tmp_path) for _ in range(2))
        other = bench(models.url, "--keep", tmp_path, name="openai:other")
    assert "1 of 1 right" in first.stdout and second.stdout == first.stdout
    assert other.returncode == 1 and "another model's results" in other.stderr
    assert len(models.planner_requests) == 1
