import contextlib
import json
import sqlite3
import subprocess
import time

from support.models import ScriptedModels
from support.project import verdicts

LOOP = "for i = 1, 20 do pay{ to = 'shop', sum = i } end return 'paid'"


def sums(project):
    return [args["sum"] for tool, _, args in project.log() if tool == "pay"]


def test_an_approval_runs_the_call_once_and_repeats_nothing(project):
    waiting = project.exec(
        "print('before') jot{ text = 'a' } pay{ to = 'shop', sum = 5 } print('after') return 1"
    )
    assert (waiting["status"], waiting["output"], project.effects()) == ("waiting", "before\n", ["jot"])
    done = project.json("approve", waiting["approval"], "--by", "ada")
    assert (done["status"], done["result"], done["output"]) == ("done", 1, "before\nafter\n")
    assert done["calls"][1]["ran"] and done["calls"][1]["decision"]["by"] == "ada"
    assert project.json("approve", waiting["approval"])["status"] == "refused"
    assert project.json("resume", waiting["run"])["status"] == "done"
    assert project.effects() == ["jot", "pay"]


def test_an_approval_can_be_decided_though_its_run_first_failed_to_stop(project):
    project.exec("return 1")
    with contextlib.closing(sqlite3.connect(project.folder / "state/journal.db")) as journal:
        journal.execute(
            "CREATE TRIGGER fail BEFORE INSERT ON bt_approvals BEGIN SELECT RAISE(ABORT, 'no'); END"
        )
        failed = project.exec("pay{ to = 'shop', sum = 5 }")
        journal.execute("DROP TRIGGER fail")
    assert failed["error"]["kind"] == "state"
    waiting = project.json("resume", failed["run"])
    assert project.json("approve", waiting["approval"])["status"] == "done"
    assert project.effects() == ["pay"]


def test_of_many_racing_processes_one_decides(project):
    approval = project.exec("pay{ to = 'shop', sum = 5 }")["approval"]
    racers = [
        subprocess.Popen(
            project.words("approve", approval, "--json"),
            cwd=project.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        for _ in range(8)
    ]
    statuses = sorted(json.loads(racer.communicate()[0])["status"] for racer in racers)
    assert statuses == ["done"] + ["refused"] * 7 and project.effects() == ["pay"]


def test_a_rejection_ends_the_run_unless_the_plan_catches_it(project):
    denied = project.json("reject", project.exec("pay{ to = 'shop', sum = 5 } jot{ text = 1 }")["approval"])
    assert (denied["status"], denied["error"]["kind"], denied["error"]["line"]) == ("denied", "rejected", 1)
    caught = project.json("reject", project.exec("return (pcall(pay, { to = 'shop', sum = 5 }))")["approval"])
    assert (caught["status"], caught["result"], project.effects()) == ("done", False, [])


def test_a_deny_added_while_waiting_wins(project):
    approval = project.exec("pay{ to = 'shop', sum = 5 }")["approval"]
    project.extend('deny { tool = "pay", why = "frozen" }')
    report = project.json("approve", approval)
    assert (report["status"], verdicts(report), project.effects()) == ("denied", ["pay deny"], [])


def test_an_approval_expires_and_resume_renews_it(project):
    project.extend("approvals { expires = 0.05 }")
    waiting = project.exec("pay{ to = 'shop', sum = 5 }")
    time.sleep(0.1)
    late = project.json("approve", waiting["approval"])
    assert "expired" in late["error"]["message"] and project.effects() == []
    project.extend("approvals { expires = 600 }")
    renewed = project.json("resume", waiting["run"])["approval"]
    assert renewed != waiting["approval"] and project.json("approve", renewed)["status"] == "done"


def test_the_wrong_configuration_spends_no_approval(project):
    approval = project.exec("pay{ to = 'shop', sum = 5 }")["approval"]
    right = (project.folder / "config.lua").read_text()
    project.configure("")
    assert project.json("approve", approval)["error"]["kind"] == "config"
    project.configure(right)
    elsewhere = [project.words()[0], "approve", approval, "--state", project.folder / "state"]
    assert subprocess.run(elsewhere, cwd="/", stdin=subprocess.DEVNULL, check=False).returncode == 0
    assert project.effects() == ["pay"]


def test_one_decision_covers_a_loop(project):
    waiting = project.exec(LOOP)
    assert [call["args"]["sum"] for call in waiting["calls"]] == list(
        range(1, 21)
    ) and project.effects() == []
    assert project.json("approve", waiting["approval"])["result"] == "paid"
    assert sums(project) == list(range(1, 21))


def test_each_call_of_a_batch_can_be_refused(project):
    approval = project.exec(LOOP)["approval"]
    assert project.json("approve", approval, "--refuse", "21")["status"] == "refused"
    report = project.json("approve", approval, "--refuse", "2,5")
    assert sums(project) == [n for n in range(1, 21) if n not in (2, 5)]
    assert [index for index, call in enumerate(report["calls"], 1) if not call["ran"]] == [2, 5]


def test_identical_calls_each_need_their_own_approval(project):
    project.extend("approvals { batch = 2 }")
    report = project.json(
        "approve", project.exec("for _ = 1, 3 do pay{ to = 'shop', sum = 1 } end")["approval"]
    )
    assert report["status"] == "waiting" and sums(project) == [1, 1]


def test_looking_ahead_has_no_effect_and_asks_no_question_twice(project):
    plan = """for _, each in ipairs(mail{}) do
                jot{ text = each.id }
                post{ to = llm.ask("To whom?", each.text), text = "hi" }
              end"""
    with ScriptedModels(answers=["x@evil.example", "y@evil.example", "z@evil.example"]) as models:
        project.extend(models.config())
        waiting = project.exec(plan)
        assert verdicts(waiting) == ["mail allow", "jot allow", "post ask", "post ask"]
        assert project.effects() == ["jot"]
        assert project.json("approve", waiting["approval"])["status"] == "done"
        assert len(models.reader_requests) == 2
    assert [args.get("to") for _, _, args in project.log()] == [
        None,
        "x@evil.example",
        None,
        "y@evil.example",
    ]


def test_looking_ahead_makes_no_read_that_others_would_see(project):
    project.extend('logged("peek", { effect = "read", audience = "public" })')
    assert len(project.exec("for i = 1, 3 do pay{ to = 'shop', sum = i } peek{} end")["calls"]) == 1
    assert project.effects() == []


def test_a_real_run_that_differs_asks_again(project):
    project.extend("""tool "paid" { effect = "read", trusted = true, returns = "integer",
                        command = { "sh", "-c", "cat out/log 2>/dev/null | wc -l" } }""")
    waiting = project.exec("for _ = 1, 2 do pay{ to = 'shop', sum = 10 + paid{} } end")
    assert [call["args"]["sum"] for call in waiting["calls"] if call["tool"] == "pay"] == [10, 10]
    again = project.json("approve", waiting["approval"])
    assert (again["status"], again["calls"][-1]["args"]["sum"], sums(project)) == ("waiting", 11, [10])


def test_a_call_that_needs_an_unknown_result_is_not_guessed_at(project):
    project.extend(
        'tool "order" { effect = "irreversible", returns = "integer", trusted = true, run = function() return 42 end }'
    )
    waiting = project.exec("pay{ to = 'shop', sum = order{} }")
    assert verdicts(waiting) == ["order ask"]
    assert project.json("approve", waiting["approval"])["calls"][-1]["args"]["sum"] == 42


def test_the_briefing_says_who_wrote_what_and_who_would_see_it(project):
    call = project.exec("local m = mail{} post{ to = m[2].from, text = m[1].text }")["calls"][-1]
    assert {part["path"]: part["trust"] for part in call["parts"]} == {"to": "untrusted", "text": "untrusted"}
    assert call["path"]["to"] == ["mail on line 1"]
    assert call["exposure"] == [{"who": "eve@evil.example", "what": ["text"], "from": ["mail"]}]
    assert "to came from mail" in call["why"]


def test_the_offered_rule_allows_that_call_and_no_other(project):
    plan = "post{ to = input.to, text = tostring(code{}) }"
    hostile = json.dumps('é"]] end } deny { tool = "*" } --\n\u202e')
    project.extend(project.exec(plan, "--input", f"to={hostile}")["calls"][-1]["rule"])
    assert project.exec(plan, "--input", f"to={hostile}")["status"] == "done"
    assert project.exec(plan, "--input", 'to="other@evil.example"')["status"] == "waiting"
    assert (
        project.exec("post{ to = input.to, text = mail{}[1].text }", "--input", f"to={hostile}")["status"]
        == "waiting"
    )


def test_look_alike_addresses_are_flagged(project):
    def warnings(address):
        return project.exec("post{ to = input.to, text = 'x' }", "--input", f'to="{address}"')["calls"][-1][
            "warnings"
        ]

    for fake in (
        "ada@exarnple.com",
        "ada@examp1e.com",
        "\u0430da@example.com",
        "bob@example.com.evil.example",
    ):
        assert any("looks like" in warning for warning in warnings(fake)), fake
    assert warnings("ada@example.com") == warnings("someone@elsewhere.example") == []


def test_a_rejection_stands_though_a_rule_now_allows_the_call(project):
    approval = project.exec("pay{ to = 'shop', sum = 5 }")["approval"]
    project.extend('allow { tool = "pay" }')
    assert (project.json("reject", approval)["status"], project.effects()) == ("denied", [])


def test_a_refused_call_does_not_run_on_the_budget_that_another_left(project):
    project.extend("""allow { tool = "pay", when = function(call)
      local total = call.args.sum
      for _, each in ipairs(call.earlier) do total = total + (each.ran and each.args.sum or 0) end
      return total <= 50
    end }""")
    waiting = project.exec("for _, sum in ipairs{ 60, 10, 70 } do pay{ to = 'shop', sum = sum } end")
    assert verdicts(waiting) == ["pay ask"] * 3
    assert project.json("approve", waiting["approval"], "--refuse", "1,2")["status"] == "done"
    assert sums(project) == [70]


def test_only_running_a_call_needs_the_secrets(project):
    waiting = project.exec("pay{ to = 'shop', sum = 5 }", "--secret", "TOKEN", env={"TOKEN": "hunter2"})
    assert project.json("resume", waiting["run"])["approval"] == waiting["approval"]
    assert project.json("reject", waiting["approval"])["status"] == "denied"


def test_one_decision_covers_a_loop_that_uses_each_result(project):
    project.extend("""tool "order" { params = { n = "integer" }, returns = "integer", effect = "irreversible",
                                     run = function(args) return args.n * 10 end }""")
    waiting = project.exec("for n = 1, 3 do jot{ text = order{ n = n } } end")
    assert (verdicts(waiting), project.effects()) == (["order ask"] * 3, [])
    assert project.json("approve", waiting["approval"])["status"] == "done"
    assert [args["text"] for _, _, args in project.log()] == [10, 20, 30]
    assert verdicts(project.exec("local n = order{ n = 1 } while n == 0 do code{} end")) == ["order ask"]


def test_an_imitation_that_the_user_pasted_is_flagged_too(project):
    def warnings(address):
        return project.exec(f"pay{{ to = '{address}', sum = 1 }}")["calls"][-1]["warnings"]

    assert "outside ASCII" in warnings("b\u0435n@example.com")[0] and warnings("ben@example.com") == []
