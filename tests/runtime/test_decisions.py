"""Reasons, corrected arguments, and rules that say who must accept."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.project import OFFICE, Project
from support.terminal import converse

TWO = 'ask { tool = "pay", approvers = 2, among = { "ann", "bob", "cy" } }'
PAYS = "pay{ to = 'shop', sum = 900 }"
POSTS = "post{ to = mail{}[2].from, text = mail{}[1].text }"


@pytest.fixture
def project(tmp_path, state):
    return Project(tmp_path, OFFICE, state)


def approve(project, report, by, *words):
    return project.json("approve", report["approval"], "--by", by, *words)


def objection(project, report, by, *words):
    """Why the decision was not taken. It leaves the run as it was."""
    before = project.json("show", report["run"])
    done = project.cli("approve", report["approval"], "--by", by, *words)
    assert done.returncode == 2 and project.json("show", report["run"]) == before
    return done.stderr


def sent(project):
    return [args for _, _, args in project.log()]


def test_the_plan_is_told_the_reason(project):
    report = project.exec("return select(2, pcall(pay, { to = 'shop', sum = 1 }))")
    done = project.json("reject", report["approval"], "--reason", "paid last week")
    assert done["result"].endswith("paid last week")
    assert "reason: paid last week" in project.cli("show", report["run"]).stdout


def test_a_refusal_is_recorded_after_the_approval_has_expired(project):
    project.extend("approvals { expires = 1 }")
    report = project.exec(PAYS)
    time.sleep(max(0, report["expires"] / 1000 - time.time()) + 0.05)
    assert "expired" in objection(project, report, "ann")
    done = project.json("reject", report["approval"], "--by", "ann")
    assert (done["status"], done["calls"][0]["decision"]["by"]) == ("denied", "ann")


def test_a_corrected_argument_runs_and_the_run_replays_past_it(project):
    report = project.exec(f"{PAYS} pay{{ to = 'inn', sum = code{{}} }}")
    second = approve(project, report, "ann", "--set", "1.sum=90")
    assert second["calls"][0]["corrected"] == {"sum": 900}
    assert approve(project, second, "ann")["status"] == "done"
    assert sent(project) == [{"to": "shop", "sum": 90}, {"to": "inn", "sum": 7}]
    assert project.json("replay", report["run"])["changes"] == []


def test_a_correction_is_trusted_and_keeps_its_readers_and_sources(project):
    report = project.exec(POSTS)
    before = report["calls"][2]["labels"]["text"]
    done = approve(project, report, "ann", "--set", '3.text="hello"')
    assert before["trust"] == "untrusted"
    assert done["calls"][2]["labels"]["text"] == before | {"trust": "trusted"}


def test_a_new_audience_asks_again(project):
    report = project.exec(POSTS)
    again = approve(project, report, "ann", "--set", '3.to="cy@example.com"')
    assert (again["status"], sent(project)) == ("waiting", []) and again["approval"] != report["approval"]
    assert again["calls"][2]["exposure"][0]["who"] == "cy@example.com"
    approve(project, again, "ann")
    assert [args["to"] for args in sent(project)] == ["cy@example.com"]


def test_the_rules_judge_a_correction(project):
    project.extend('deny { tool = "pay", when = function(call) return call.args.sum > 1000 end }')
    done = approve(project, project.exec(PAYS), "ann", "--set", "1.sum=5000")
    assert (done["status"], sent(project)) == ("denied", [])


def test_only_the_corrected_one_of_two_equal_calls_changes(project):
    report = project.exec(
        "for _ = 1, 3 do post{ to = input.to, text = 'x' .. input.to } end", "--input", 'to="a"'
    )
    again = approve(project, report, "ann", "--set", '2.to="b"', "--set", '3.text="y"')
    assert [call["args"] for call in again["calls"][1:]] == [
        {"to": "b", "text": "xa"},
        {"to": "a", "text": "y"},
    ]
    approve(project, again, "ann")
    assert [(args["to"], args["text"]) for args in sent(project)] == [("a", "xa"), ("b", "xa"), ("a", "y")]


def test_a_retry_with_the_plans_own_arguments_inherits_nothing_from_the_corrected_call(project):
    project.extend("""tool "wire" { params = { sum = "number" }, effect = "irreversible", errors = { "busy" },
                                    command = { "sh", "-c", "echo busy >&2; exit 1" } }""")
    plan = "if not pcall(wire, { sum = 900 }) then wire{ sum = 900 } end"
    assert approve(project, project.exec(plan), "ann")["calls"][1]["ran"]
    again = approve(project, project.exec(plan), "ann", "--set", "1.sum=9")
    assert (again["status"], again["calls"][0]["failed"], again["calls"][1]["ran"]) == (
        "waiting",
        True,
        False,
    )


def test_a_repeat_of_a_corrected_call_that_timed_out_is_in_doubt(project):
    project.extend("""tool "wire" { params = { sum = "number" }, effect = "irreversible",
                                    command = { "sleep", "60" }, sandbox = { limits = { seconds = 0.2 } } }""")
    report = project.exec("if not pcall(wire, { sum = 50 }) then wire{ sum = 50 } end")
    again = approve(project, report, "ann", "--set", "1.sum=40")
    repeat = again["calls"][1]
    assert (repeat["args"], repeat["in_doubt"], "key" in repeat["doubt"]) == ({"sum": 40}, True, True)
    assert "only as it was" in objection(project, again, "ann", "--set", "2.sum=30")
    assert approve(project, again, "ann", "--done")["status"] == "done"


def test_the_terminal_shows_the_doubt_about_a_decided_call(project):
    project.extend("""tool "wire" { effect = "irreversible", command = { "sleep", "60" },
                                    sandbox = { limits = { seconds = 0.2 } } }""")
    again = approve(project, project.exec("if not pcall(wire, {}) then pcall(wire, {}) end"), "ann")
    shown = project.cli("reject", again["approval"]).stderr
    assert "1. [ask, approved, in doubt] wire" in shown and "2. [ask, rejected, in doubt] wire" in shown


def test_the_hint_asks_for_a_name_where_a_rule_says_who_must_accept(project):
    def hint():
        shown = project.cli("exec", project.plan(PAYS)).stderr
        return next(line for line in shown.splitlines() if line.startswith("  bactrian approve"))

    assert "--by" not in hint()
    project.extend(TWO)
    assert hint().endswith(" --by NAME")


def test_a_bad_correction_loses_nothing(project):
    report = project.exec(f"code{{}} {PAYS}")
    for given, complaint in [
        ("sum=1", "NUMBER.PARAMETER=JSON"),
        ("2.to=inn", "JSON's quotes"),
        ('2.sum="many"', "does not fit pay"),
        ("2.total=1", "total"),
        ("1.sum=1", "awaits this approval"),
        ("9.sum=1", "awaits this approval"),
    ]:
        assert complaint in objection(project, report, "ann", "--set", given)


def test_two_different_listed_people_must_accept(project):
    project.extend(TWO)
    report = project.exec(PAYS)
    assert "not among" in objection(project, report, "dan")
    first = approve(project, report, "ann")
    assert (first["approval"], first["calls"][0]["accepted_by"]) == (report["approval"], ["ann"])
    assert "already accepted" in objection(project, report, "ann")
    assert project.json("resume", report["run"])["calls"][0]["accepted_by"] == ["ann"] and sent(project) == []
    done = approve(project, report, "bob")
    assert (done["calls"][0]["decision"]["accepted_by"], len(sent(project))) == (["ann", "bob"], 1)


def test_people_who_accept_at_the_same_moment_are_all_counted_and_it_runs_once(project):
    project.extend('ask { tool = "pay", approvers = 4 }')
    report = project.exec(PAYS)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda name: approve(project, report, name), "abcd"))
    assert sorted(answer["status"] for answer in answers) == ["done", "waiting", "waiting", "waiting"]
    assert len(sent(project)) == 1


def test_the_runs_own_user_counts_only_if_listed(project):
    project.extend('group "staff" { "*@example.com" } ask { tool = "pay", among = { "staff" } }')
    project.extend('ask { tool = "jot", among = { "ada@example.com" } } ask { tool = "code", approvers = 1 }')
    for plan in (PAYS, "code{}"):
        report = project.exec(plan)
        assert "not among" in objection(project, report, "ADA@example.com")
        assert approve(project, report, "ben@example.com")["status"] == "done"
    assert approve(project, project.exec("jot{ text = 1 }"), "ada@example.com")["status"] == "done"


def test_one_refusal_stands_whatever_the_others_say(project):
    project.extend(TWO)
    report = project.exec("for sum = 1, 2 do pcall(pay, { to = 'shop', sum = sum }) end")
    first = approve(project, report, "ann", "--refuse", "2", "--reason", "twice")
    assert first["calls"][1]["refused_by"] == "ann"
    refusal = approve(project, report, "bob")["calls"][1]["decision"]
    assert (refusal["by"], refusal["reason"], [args["sum"] for args in sent(project)]) == (
        "ann",
        "twice",
        [1],
    )
    report = project.exec(PAYS)
    approve(project, report, "ann")
    assert project.json("reject", report["approval"], "--by", "dan")["status"] == "denied"


def test_a_correction_voids_the_acceptances_of_others(project):
    project.extend(TWO)
    report = project.exec(PAYS)
    approve(project, report, "ann")
    assert "may accept" in objection(project, report, "dan", "--set", "1.sum=1")
    again = approve(project, report, "bob", "--set", "1.sum=9000")
    assert (again["calls"][0]["accepted_by"], sent(project)) == (["bob"], [])
    assert "already been decided" in objection(project, report, "cy")
    approve(project, again, "ann")
    assert sent(project) == [{"to": "shop", "sum": 9000}]


@pytest.mark.parametrize("how", ["corrected", "configured"])
def test_a_call_that_has_come_to_need_two_people_gets_them(project, how):
    rule = 'ask { tool = "pay", approvers = 2, when = function(call) return call.args.sum > %d end }'
    project.extend(rule % 1000)
    report = project.exec(PAYS)
    if how == "configured":
        project.extend(rule % 100)
    again = approve(project, report, "ann", *(["--set", "1.sum=5000"] if how == "corrected" else []))
    assert (again["calls"][0]["accepted_by"], sent(project)) == (["ann"], [])
    assert approve(project, again, "bob")["status"] == "done"


def test_every_rule_that_matches_is_met(project):
    project.extend('ask { tool = "pay", among = { "ann", "bob" } } ask { tool = "pay", among = { "cy" } }')
    report = project.exec(PAYS)
    assert [approve(project, report, name)["status"] for name in ("ann", "bob", "cy")] == [
        "waiting",
        "waiting",
        "done",
    ]


@pytest.mark.parametrize(
    "keys", ["approvers = 0", "approvers = 1.5", "among = {}", 'approvers = 2, among = { "a", "a" }']
)
def test_a_rule_that_nobody_could_meet_is_an_error(project, keys):
    project.extend(f'ask {{ tool = "pay", {keys} }}')
    report = project.exec(PAYS)
    assert report["status"] in ("refused", "denied") and keys.split()[0] in json.dumps(report["error"])


def test_the_terminal_takes_a_correction_and_a_reason(project):
    answers = ["c\n", "sum\n", '1.sum="x"\n', "\n", "y\n", "c\n", "1.sum=9\n", "\n", "y\n"]
    code, shown = converse(project, ["exec", project.plan(PAYS)], answers)
    assert (code, sent(project)) == (0, [{"to": "shop", "sum": 9}]) and "does not fit pay" in shown
    code, shown = converse(project, ["exec", project.plan(PAYS)], ["r\n", "too dear\n"])
    assert code == 3 and "a person rejected the call: too dear" in shown


def test_the_terminal_stops_asking_someone_who_has_accepted(project):
    project.extend('ask { tool = "pay", approvers = 2 }')
    code, shown = converse(project, ["exec", project.plan(PAYS)], ["y\n"])
    assert (
        code == 4
        and "People who must accept: 2, other than ada@example.com" in shown
        and "someone else" in shown
    )
