"""The reads of a call_each are made side by side, and all else is as in a plain loop."""

import json
import threading

import pytest
from support.bank import Bank, trusted
from support.project import OFFICE, verdicts

IDS = "local t = {} for i = 1, %d do t[i] = { id = 'r' .. i } end "
EACH = "local got = call_each(%s, t) "
LOOP = "local got = {} for i, args in ipairs(t) do got[i] = %s(args) end "
AT_ONCE = 16


def connect(project, bank, effect="read", rules="", **keys):
    trusted(project.folder / "config.lua", OFFICE + bank.config(effect, **keys) + rules)
    return project


class Crowd:
    """Counts the most calls that were under way together. Each waits a moment for `expected` of them."""

    def __init__(self, expected, seconds=30):
        self.expected, self.seconds, self.now, self.most = expected, seconds, 0, 0
        self.changed = threading.Condition()

    def __call__(self, _):
        with self.changed:
            self.now += 1
            self.most = max(self.most, self.now)
            self.changed.notify_all()
            self.changed.wait_for(lambda: self.most >= self.expected, self.seconds)
            self.now -= 1


@pytest.mark.parametrize(("count", "together"), [(10, 10), (40, AT_ONCE)])
def test_reads_are_under_way_together(project, count, together):
    with Bank(after=Crowd(together)) as bank:
        report = connect(project, bank).exec(IDS % count + EACH % "bank.act" + "return #got")
    assert (report["result"], bank.after.most, len(bank.ledger)) == (count, together, count)
    assert [call["args"]["id"] for call in report["calls"]] == [f"r{n + 1}" for n in range(count)]


@pytest.mark.parametrize(("effect", "keys"), [("write", ""), ("read", "concurrent = false")])
def test_effects_and_reads_that_say_so_go_in_turn(project, effect, keys):
    with Bank(after=Crowd(2, seconds=0.1)) as bank:
        connect(project, bank, effect, tool=keys).exec(IDS % 3 + EACH % "bank.act")
    assert (bank.after.most, bank.ledger) == (1, ["r1", "r2", "r3"])


@pytest.mark.parametrize(
    "arguments",
    [
        "{ { url = 'a' }, { url = 'b' } }",
        "{ { url = 'a' }, { url = 'b' .. code{} }, { url = 'c' } }",
        "{ { url = 'a' }, { url = mail{}[1].text }, { url = 'c' } }",
        "{ { url = 'a' }, { url = {} }, { url = 'c' } }",
    ],
)
def test_verdicts_labels_and_results_are_those_of_a_loop(project, arguments):
    def seen(way):
        report = project.exec(f"local t = {arguments} {way % 'web'} return got")
        calls = [(call["args"], call["verdict"], call["ran"], call["labels"]) for call in report["calls"]]
        return report["status"], report["result"], report["label"], calls

    assert seen(EACH) == seen(LOOP)


@pytest.mark.parametrize(("rule", "status"), [("deny", "denied"), ("ask", "waiting")])
def test_a_budget_holds_for_reads_that_start_together(project, rule, status):
    budget = f'{rule} {{ tool = "bank.act", when = function(call) return #call.earlier == 3 end }}'
    with Bank() as bank:
        report = connect(project, bank, rules=budget).exec(IDS % 4 + EACH % "bank.act")
    assert (report["status"], sorted(bank.ledger)) == (status, ["r1", "r2", "r3"])


def test_so_does_the_limit_on_calls(project):
    with Bank() as bank:
        report = connect(project, bank, rules="limits { calls = 3 }").exec(IDS % 10 + EACH % "bank.act")
    assert (report["error"]["kind"], len(bank.ledger)) == ("limit", 3)


def test_the_audit_has_the_reads_whose_turn_never_came(project):
    def fail_the_second(name):
        if name == "r2":
            raise ConnectionError

    with Bank(after=fail_the_second) as bank:
        report = connect(project, bank).exec(IDS % 4 + EACH % "bank.act")
    assert (report["error"]["kind"], len(report["calls"])) == ("tool", 2)
    events = [json.loads(line) for line in project.cli("audit").stdout.splitlines()]
    assert [each["body"]["args"]["id"] for each in events if each.get("kind") == "peek"] == ["r3", "r4"]


def test_a_replay_reads_nothing_again(project):
    with Bank() as bank:
        report = connect(project, bank).exec(
            IDS % 20 + EACH % "bank.act" + "pay{ to = 'a', sum = 1 } return #got"
        )
        assert project.json("approve", report["approval"])["result"] == len(bank.ledger) == 20


def test_effects_that_ask_are_one_batch(project):
    report = project.exec("call_each(pay, { { to = 'a', sum = 1 }, { to = 'b', sum = 2 } })")
    assert verdicts(report) == ["pay ask", "pay ask"]
    assert project.json("approve", report["approval"])["status"] == "done"
    assert [args["to"] for _, _, args in project.log()] == ["a", "b"]
