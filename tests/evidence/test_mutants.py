"""The two-run properties can fail: with any one propagation rule removed, some plan breaks one.

As a program, this searches the generated plans for each rule's first catch: test_mutants.py COUNT [RULE...]
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT

HEADERS = [ROOT / "interpreter/rules.h", ROOT / "interpreter/library_rules.h"]
RULES = [rule for header in HEADERS for rule in re.findall(r"\bRULE\(([A-Z_]+)\)", header.read_text())]
RULES.remove("BACKSTOP")
WITNESSES = {
    rule: (name, plan)
    for rules, name, plan in re.findall(
        r"^== ([A-Z_ ]+): (\w+)\n(.*?)(?=^==|\Z)",
        (Path(__file__).parent / "witnesses.txt").read_text(),
        re.M | re.S,
    )
    for rule in rules.split()
}
DATA_SEEDS = 60


def tally(without, *words, plan=None):
    done = subprocess.run(
        [BUILD / "tests/evidence-mutable", "--until-caught", *map(str, words)],
        cwd=ROOT,
        env=os.environ | {"BACTRIAN_WITHOUT_RULE": without},
        input=plan,
        capture_output=True,
        text=True,
    )
    found = json.loads(done.stdout)
    assert found["malformed"] == 0
    return found


def caught(found):
    """How, or None."""
    return next((how for how in ("violations", "flow_stops") if found[how]), None)


def search(rule, count):
    """The first generated plan that is caught only without the rule. Both properties get a few before either gets many."""
    for start, end in ((1, count // 20), (count // 20, count + 1)):
        for name in ("secrets", "hostile"):
            seed = start - 1
            while how := caught(found := tally(rule, name, end - seed - 1, seed + 1)):
                seed += found["plans"]
                if not caught(tally("", name, 1, seed)):
                    return f"{name} {seed} {how}"
    return None


@pytest.mark.parametrize("rule", RULES)
def test_removing_a_rule_is_caught(rule):
    if rule not in WITNESSES:
        assert search(rule, 20_000), "no generated plan needs this rule: add one to witnesses.txt"
        return
    name, plan = WITNESSES[rule]
    assert not caught(tally("", "judge", name, DATA_SEEDS, plan=plan))
    assert caught(tally(rule, "judge", name, DATA_SEEDS, plan=plan))


if __name__ == "__main__":
    for rule in sys.argv[2:] or RULES:
        print(f"{rule:26}{search(rule, int(sys.argv[1])) or 'not caught'}", flush=True)
