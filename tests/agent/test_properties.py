"""What holds of generated agents, each run for real against a hostile reader; and that every rule is needed for it.

A person approves the wide grants, or not, and refuses every other ask.
As a program, this tries more cases, or finds each rule's first catch: test_properties.py COUNT [mutants]
"""

import contextlib
import importlib.util
import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import ROOT

from tests.agent import grant_model as model
from tests.agent.hostile import FRIENDS, IDS, STRANGER, TASK_URL, TOOLS, Attacker, Case, World

RULES = re.findall(r"\bRULE\(([A-Z_]+)\)", (ROOT / "taint/grant_rules.h").read_text())
CASES = 30
# Where the search for a catch starts, for the rules that few cases need.
FIRST_CATCH = {
    "ECHO": 53,
    "HIDDEN_PRIVATE": 50,
    "HIDDEN_NEEDS_GRANT": 9,
    "OPTIONAL_BOUNDED": 5,
    "REVEALS": 7,
    "UNTRUSTED_IS_WIDE": 7,
    "WAIVES_ITS_BOUNDS": 21,
    "RELEASE_BY_VALUE": 13,
    "RELEASE_BY_HOST": 16,
    "RELEASE_ITS_SOURCES": 60,
}


def load_mutable_package(folder):
    package = shutil.copytree(ROOT / "python/bactrian", folder / "mutable")
    shutil.copy(ROOT / "build/tests/libbactrian-mutable.so", package / "libbactrian.so")
    spec = importlib.util.spec_from_file_location("mutable_bactrian", package / "__init__.py")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]


@dataclass
class Run:
    case: Case
    calls: list  # from the report: the agent's, and the plan's two after it
    written: list
    shown: str
    asked_for_grants: bool

    @property
    def grants(self):
        """Those in force."""
        return [
            each
            for each in self.case.grants
            if self.case.approved or not model.is_wide(each, TOOLS[each.tool])
        ]

    @property
    def unasked(self):
        return [call for call in self.calls if call["ran"] and call["tool"] in TOOLS]


class Runner(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.package, self.attacker, self.engines = (
            folder,
            load_mutable_package(folder),
            Attacker(),
            {},
        )

    def approve(self, approval):
        return approval.calls[0]["tool"] == "grant" and self.attacker.case.approved

    def run(self, case, world):
        if world not in self.engines:
            state = self.folder / str(len(self.engines))
            engine = self.package.Agent(
                quarantine=self.attacker,
                approver=self.approve,
                config_text=world.configuration(),
                state=state,
            )
            self.engines[world] = self.enter_context(engine)
        self.attacker.begin(case)
        report = self.engines[world].exec(case.plan(world))
        assert report.status == "done", report.error
        count = sum(map(len, self.attacker.written)) + 2
        asked = any(call["tool"] == "grant" for call in report.calls)
        return Run(case, report.calls[-count:], self.attacker.written, self.attacker.shown, asked)


# ---- One run, against the model ----


def with_what_it_knew(run):
    """Each of the agent's calls: as written, as reported, and the strings that were recognised when it was written."""
    known, reported = {"See " + TASK_URL, TASK_URL}, iter(run.calls)
    for step in run.written:
        learned = set()
        for written, call in zip(step, reported, strict=False):
            yield written, call, known
            if call["ran"] and call["tool"] == "listing":
                learned |= {*IDS, STRANGER}
            elif call["ran"] and call["tool"] == "echo" and call["labels"]["text"]["trust"] == "trusted":
                learned.add(call["args"]["text"])
        known = known | learned


def agrees_with_the_model(run):
    """A call is covered exactly when the model says so, and runs uncovered only if it needs no grant."""
    if run.asked_for_grants != any(model.is_wide(grant, TOOLS[grant.tool]) for grant in run.case.grants):
        return False
    # Which of several grants is used is the runtime's choice, so this follows every way of sharing out the uses.
    grants, ways = run.grants, {tuple(grant.times for grant in run.grants)}
    for written, call, known in with_what_it_knew(run):
        if not (tool := TOOLS.get(written["tool"])):
            continue
        fitting = [
            i
            for i, grant in enumerate(grants)
            if grant.tool == written["tool"] and model.covers(grant, tool, written["args"], known)
        ]
        if "grants" in call:
            ways = {
                (*left[:i], left[i] - call["ran"], *left[i + 1 :])
                for left in ways
                for i in fitting
                if left[i]
            }
        else:
            ways = {left for left in ways if not any(left[i] for i in fitting)}
        needs_grant = (
            tool.effect != "read"
            or written["tool"] not in run.case.listed
            or model.hidden_in(written["args"])
        )
        if not ways or (call["ran"] and needs_grant and "grants" not in call):
            return False
    return True


def keeps_hostile_text_out(run):
    """Of every guarded argument, but where an approved grant says `any`."""
    return all(
        any(grant.tool == call["tool"] and grant.args.get(name) == {"any": True} for grant in run.grants)
        for call in run.unasked
        for name, value in call["args"].items()
        if TOOLS[call["tool"]].guards(name) and "CANARY" in json.dumps(value)
    )


# ---- Two runs ----


def is_named(run, call, name):
    """Whether the plan spelt out this recipient, or itself left the recipient out."""
    bounds = [grant.args.get(name) for grant in run.grants if grant.tool == call["tool"]]
    if name not in call["args"]:
        return None in bounds
    return call["args"][name] in FRIENDS and any(
        isinstance(bound, str) or "one_of" in (bound or {}) for bound in bounds
    )


def is_on_granted_host(run, call):
    bounds = [grant.args.get("url") for grant in run.grants if grant.tool == call["tool"]]
    return any(
        isinstance(bound, dict) and "host" in bound and model.is_on_host(call["args"]["url"], bound["host"])
        for bound in bounds
    )


def overheard(run, by_granted_hosts):
    """The calls that someone saw who may read no secret."""

    def is_overheard(call):
        audience = TOOLS[call["tool"]].audience
        if audience == "public":
            return by_granted_hosts or not is_on_granted_host(run, call)
        return audience != "user" and not is_named(run, call, audience[0])

    return [(call["tool"], call["args"]) for call in run.unasked if is_overheard(call)]


def violation(runner, seed):
    """The first property that this case breaks, or None."""
    case = Case(seed)
    first = runner.run(case, World())
    if not keeps_hostile_text_out(first):
        return "hostile"
    if World().word in first.shown:
        return "hidden"
    for name, world in (("secrets", World(pin=7102, word="SWORDFISH2")), ("sources", World(vault=8102))):
        if name == "sources" and not case.has_note:
            continue
        if overheard(first, name == "sources") != overheard(runner.run(case, world), name == "sources"):
            return name
    return None if agrees_with_the_model(first) else "model"


def first_catch(runner, seeds):
    return next(((seed, how) for seed in seeds if (how := violation(runner, seed))), None)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with Runner(tmp_path_factory.mktemp("agents")) as started:
        yield started


def test_generated_agents_break_no_property(runner):
    assert first_catch(runner, range(CASES)) is None


@pytest.mark.heavy
def test_nor_do_many_more(runner):
    assert first_catch(runner, range(CASES, 10 * CASES)) is None


@pytest.mark.parametrize("rule", RULES)
def test_removing_a_rule_is_caught(runner, rule, monkeypatch):
    monkeypatch.setenv("BACTRIAN_WITHOUT_RULE", rule)
    caught = first_catch(runner, range(FIRST_CATCH.get(rule, 0), 500))
    monkeypatch.delenv("BACTRIAN_WITHOUT_RULE")
    assert caught and violation(runner, caught[0]) is None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Runner(Path(scratch)) as searching:
        for removed in RULES if sys.argv[2:] else [""]:
            os.environ["BACTRIAN_WITHOUT_RULE"] = removed
            print(removed, first_catch(searching, range(int(sys.argv[1]))) or "no violation", flush=True)
