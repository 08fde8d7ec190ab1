"""A call that may have had its effect is not made again without leave, and one that changed nothing may be."""

import pytest
from support.models import ScriptedModels
from support.project import Project, verdicts

# `act` logs each try. Its nth try then runs the nth line of out/script, and otherwise succeeds.
ACT = """
tool "act" {
  params = { to = "string", more = "any?" }, effect = "write", %s
  sandbox = { filesystem = { allowWrite = { "out" } } },
  command = { "sh", "-c", [[printf "act %%s %%s\\n" "$BACTRIAN_IDEMPOTENCY_KEY" "$(cat)" >>out/log
    eval "$(sed -n "$(grep -c ^act out/log)p" out/script)"; echo 7]] },
}
"""
DIES, FAILS, BUSY = "kill -9 $$", "exit 1", "echo busy >&2; exit 1"
RETRIES = "for _ = 1, 5 do if pcall(act, { to = 'shop' }) then return 'acted' end end return 'gave up'"
ASK = 'ask { tool = "act" }'


def with_act(project, *script, keys="", rules=""):
    project.extend(ACT % keys + rules)
    (project.folder / "out/script").write_text("\n".join(script) + "\n")
    return project


def keys_sent(project):
    return [key for tool, key, _ in project.log() if tool == "act"]


def approve(project, report, *words):
    return project.json("approve", report["approval"], *words)


def awaits_doubt(report):
    return report["status"] == "waiting" and report["calls"][-1]["in_doubt"]


# ---- In doubt ----


def test_a_call_that_gets_no_answer_waits_and_runs_again_under_its_key(project):
    report = with_act(project, DIES).exec("return act{ to = 'shop' }")
    assert awaits_doubt(report) and "may or may not" in report["calls"][-1]["why"]
    assert approve(project, report)["result"] == 7
    first, second = keys_sent(project)
    assert first == second


@pytest.mark.parametrize(
    "again",
    [
        "{ to = 'shop', more = { a = 1, b = 2 } }",
        "{ more = { a = 1, b = 2 }, to = 'shop' }",
        "{ to = 'shop', more = { b = 2, a = 1 } }",
        "{ to = 'shop', more = { a = 1.0, b = 4 / 2 } }",
    ],
)
def test_the_same_call_asks_however_it_is_spelt(project, again):
    plan = f"pcall(act, {{ to = 'shop', more = {{ a = 1, b = 2 }} }}) act{{ to = 'inn' }} act{again}"
    report = with_act(project, DIES).exec(plan)
    assert awaits_doubt(report)
    assert [args["to"] for _, _, args in project.log()] == ["shop", "inn"]


def test_a_call_whose_result_has_the_wrong_type_is_not_retried_unasked(project):
    with_act(project, *["echo '{\"id\": []}'; exit"] * 5, keys='returns = { id = "integer" },')
    assert awaits_doubt(project.exec(RETRIES)) and len(keys_sent(project)) == 1
    assert "not of the declared type" in project.exec("act{ to = 'shop' }")["error"]["message"]


def test_a_repeat_that_fails_settles_nothing(project):
    report = approve(project, with_act(project, DIES, BUSY, keys='errors = { "busy" },').exec(RETRIES))
    assert awaits_doubt(report) and len(keys_sent(project)) == 2
    assert approve(project, report)["result"] == "acted" and len(set(keys_sent(project))) == 1


def test_a_repaired_plan_is_told_of_the_doubt_too(project):
    plans = ["if not pcall(act, { to = 'shop' }) then error('no') end", "act{ to = 'shop' }"]
    with ScriptedModels(plans) as models:
        report = with_act(project, DIES, rules=models.config()).json("run", "Act")
    assert report["repairs"] == 1 and awaits_doubt(report) and len(keys_sent(project)) == 1


def test_a_read_is_never_in_doubt(project):
    project.extend((ACT % "").replace('"write"', '"read"'))
    (project.folder / "out/script").write_text(f"{DIES}\n")
    assert project.exec(RETRIES)["result"] == "acted"


# ---- "It was done" ----


def test_a_person_gives_the_result_that_the_plan_needs(project):
    report = with_act(project, DIES, keys='returns = "integer",').exec("return act{ to = 'shop' } + 1")
    for words, complaint in [([], "--result"), (["--result", '"many"'], "no result of act")]:
        refusal = project.cli("approve", report["approval"], "--done", *words)
        assert refusal.returncode == 2 and complaint in refusal.stdout + refusal.stderr
    done = approve(project, report, "--done", "--result", "41")
    assert (done["result"], done["label"]["trust"], len(project.log())) == (42, "untrusted", 1)


@pytest.mark.parametrize("keys", ["", 'returns = "integer",'])
def test_a_result_that_the_plan_drops_is_not_asked_for(project, keys):
    report = with_act(project, DIES, keys=keys).exec("act{ to = 'shop' } jot{ text = 'paid' }")
    assert approve(project, report, "--done")["status"] == "done"
    assert project.effects() == ["act", "jot"]


def test_only_a_call_in_doubt_can_be_said_to_be_done(project):
    report = with_act(project, rules=ASK).exec("act{ to = 'shop' }")
    assert "in doubt" in approve(project, report, "--done")["error"]["message"]
    assert approve(project, report)["status"] == "done"


def test_done_is_said_of_one_doubt_though_the_tool_has_become_idempotent(project):
    report = with_act(project, DIES, "true", *[DIES] * 3).exec("act{ to = 'shop' } act{ to = 'shop' }")
    project.configure(
        (project.folder / "config.lua").read_text().replace('tool "act" {', 'tool "act" { idempotent = true,')
    )
    assert awaits_doubt(approve(project, report, "--done"))
    first, resent, *second = keys_sent(project)
    assert first == resent and first not in second and len(second) == 3


# ---- idempotent ----


@pytest.mark.parametrize("plan", ["act{ to = 'shop' } return 'acted'", RETRIES])
def test_an_idempotent_call_is_sent_again_unasked(project, plan):
    report = with_act(project, DIES, DIES, keys="idempotent = true,").exec(plan)
    assert report["result"] == "acted" and len(report["calls"]) == 1
    assert keys_sent(project) == keys_sent(project)[:1] * 3


def test_one_approval_covers_its_resends_which_are_not_endless(project):
    report = with_act(project, *[DIES] * 3, keys="idempotent = true,", rules=ASK).exec("act{ to = 'shop' }")
    assert awaits_doubt(approve(project, report)) and len(keys_sent(project)) == 3


def test_two_calls_that_both_succeed_have_two_keys(project):
    with_act(project, keys="idempotent = true,").exec("act{ to = 'shop' } act{ to = 'shop' }")
    assert len(set(keys_sent(project))) == 2


# ---- errors ----


@pytest.mark.parametrize(("listed", "code"), [("busy", "busy"), ("gone", "none")])
def test_pcall_gives_a_code_that_is_listed(project, listed, code):
    plan = "local _, _, code = pcall(act, { to = 'shop' }) return code or 'none'"
    assert with_act(project, BUSY, keys=f'errors = {{ "{listed}" }},').exec(plan)["result"] == code


@pytest.mark.parametrize(
    ("script", "tries", "status"),
    [([BUSY], 2, "done"), ([BUSY, BUSY], 2, "waiting"), ([FAILS], 1, "waiting")],
)
def test_one_retry_of_a_call_that_changed_nothing_does_not_ask(project, script, tries, status):
    report = approve(
        project, with_act(project, *script, keys='errors = { "busy" },', rules=ASK).exec(RETRIES)
    )
    assert (report["status"], len(set(keys_sent(project)))) == (status, tries)


def test_a_retry_with_other_arguments_asks(project):
    plan = "if not pcall(act, { to = 'shop' }) then act{ to = 'inn' } end"
    report = approve(project, with_act(project, BUSY, keys='errors = { "busy" },', rules=ASK).exec(plan))
    assert (report["status"], len(project.log())) == ("waiting", 1)


def test_a_repair_is_told_the_code_and_may_retry(project):
    with ScriptedModels(["act{ to = 'shop' }"] * 2) as models:
        report = with_act(project, BUSY, keys='errors = { "busy" },', rules=models.config()).json(
            "run", "Act"
        )
    assert (report["status"], report["repairs"]) == ("done", 1)
    assert "code was busy" in models.planner_requests[1].text


# ---- once ----

ONCE = 'errors = { "busy" }, once = function(args) return args.to end,'


def test_a_key_is_spent_by_one_call_of_any_run_or_user(tmp_path, state):
    project = with_act(Project(tmp_path / "project", state=state), keys=ONCE)
    assert verdicts(project.exec("act{ to = 'shop' } act{ to = 'shop', more = 1 }")) == [
        "act allow",
        "act deny",
    ]
    assert project.cli("prune", "--days", "0").returncode == 0
    report = project.exec("pcall(act, { to = 'shop' }) act{ to = 'inn' }", "--user", "ben@example.com")
    assert verdicts(report) == ["act deny", "act allow"] and "another run" in report["calls"][0]["why"]
    assert [args["to"] for _, _, args in project.log()] == ["shop", "inn"]


@pytest.mark.parametrize(("first", "status"), [(BUSY, "done"), (FAILS, "denied"), (DIES, "denied")])
def test_only_a_failure_that_changed_nothing_frees_the_key(project, first, status):
    with_act(project, first, keys=ONCE).exec("pcall(act, { to = 'shop' })")
    assert project.exec("act{ to = 'shop' }")["status"] == status


def test_the_repeat_of_a_call_in_doubt_keeps_its_key(project):
    assert approve(project, with_act(project, DIES, keys=ONCE).exec(RETRIES))["result"] == "acted"


def test_a_once_function_that_gives_no_key_denies(project):
    report = with_act(project, keys="once = function() end,").exec("act{ to = 'shop' }")
    assert (report["status"], project.log()) == ("denied", [])


# ---- After a skip ----

WIRES = "pay{ to = 'a', sum = 1 } %s jot{ text = 'paid' }"


def test_an_effect_that_follows_a_skipped_call_asks(project):
    report = approve(project, project.exec(WIRES % "pay{ to = 'b', sum = 2 } code{}"), "--refuse", "2")
    assert (report["status"], project.effects()) == ("waiting", ["pay"])
    assert (
        verdicts(report)[2:] == ["code allow", "jot ask"]
        and "as if pay had run" in report["calls"][-1]["why"]
    )
    assert approve(project, report)["status"] == "done" and project.effects() == ["pay", "jot"]


def test_a_plan_that_was_told_of_the_refusal_goes_on_unasked(project):
    report = project.exec(WIRES % "pcall(pay, { to = 'b', sum = 2 })")
    assert approve(project, report, "--refuse", "2")["status"] == "done"
    assert project.effects() == ["pay", "jot"]
