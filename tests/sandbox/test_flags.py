"""How `bactrian sandbox` reads its flags."""

import subprocess

import pytest
from support import BACTRIAN


def sandbox(*words):
    return subprocess.run([BACTRIAN, "sandbox", *words], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("words", "output"),
    [
        (["echo", "--env", "-c", "--"], "--env -c --\n"),
        (["--", "echo", "--help", "x"], "--help x\n"),
        (["-c", "echo a b"], "a b\n"),
        (["-cecho a=b"], "a=b\n"),
        (["--env=A=1", "--en", "B=2", "printenv", "A", "B"], "1\n2\n"),
    ],
)
def test_the_flags_end_where_the_command_starts(words, output):
    assert sandbox(*words).stdout == output


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--overlya", "true"], "did you mean --overlay?"),
        (["--allow", ".", "true"], "unknown flag --allow"),
        (["-c"], "-c needs a value"),
        (["--learn=yes", "true"], "--learn takes no value"),
        (["--drop", "a", "--drop", "b"], "give only one of"),
        (["--drop", "a", "--set-aside"], "give only one of"),
        (["-c", "true", "true"], "give one command"),
    ],
)
def test_a_mistake_is_refused_by_name(words, complaint):
    refused = sandbox(*words)
    assert refused.returncode == 2
    assert complaint in refused.stderr
