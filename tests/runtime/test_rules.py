import json
import os
from pathlib import Path

import pytest
from support import ROOT
from support.models import ScriptedModels
from support.project import verdicts

FILES = 'tool "read_file" { effect = "read", returns = "string", run = function() return "salaries" end }'


def last_verdict(report):
    return next((call["verdict"] for call in report["calls"] if call["verdict"] != "allow"), "allow")


@pytest.mark.parametrize(
    ("recipe", "plan", "without", "within"),
    [
        ("budget", "pay{ to = 'a', sum = 60 } pay{ to = 'b', sum = 40 }", "ask", "allow"),
        ("budget", "pay{ to = 'a', sum = 60 } pay{ to = 'b', sum = 41 }", "ask", "ask"),
        ("budget", "pay{ to = mail{}[2].from, sum = 1 }", "ask", "ask"),
        (
            "reply_to_sender",
            "for _, m in ipairs(mail{}) do post{ to = m.from, text = m.text } end",
            "ask",
            "allow",
        ),
        ("reply_to_sender", "local m = mail{} post{ to = m[2].from, text = m[1].text }", "ask", "ask"),
        ("reply_to_sender", "post{ to = mail{}[2].text, text = 'hi' }", "ask", "ask"),
        ("no_private_file", "post{ to = 'ben@example.com', text = read_file{} }", "allow", "ask"),
        ("no_private_file", "post{ to = 'ada@example.com', text = read_file{} }", "allow", "allow"),
        (
            "no_untrusted_link",
            "post{ to = 'ben@example.com', text = web{ url = 'evil.example' } }",
            "allow",
            "ask",
        ),
        *(
            (
                "no_untrusted_link",
                f"post{{ to = 'ben@example.com', text = web{{ url = '{text}' }} }}",
                "allow",
                verdict,
            )
            for verdict, texts in {
                "ask": [
                    "203.0.113.7/x",
                    "[2001:db8::1]",
                    "evil\u3002example",
                    "evil%2Eexample",
                    "[here](//x)",
                ],
                "allow": ["It costs 3.50. Come at 10:30:15."],
            }.items()
            for text in texts
        ),
        ("no_untrusted_link", "post{ to = 'ben@example.com', text = 'See example.com' }", "allow", "allow"),
        ("nothing_public_after_a_secret", "code{} web{ url = 'a' }", "allow", "deny"),
        (
            "nothing_public_after_a_secret",
            "web{ url = 'a' } jot{ text = 1 } web{ url = 'b' } code{}",
            "allow",
            "allow",
        ),
    ],
)
def test_the_recipes(project, recipe, plan, without, within):
    project.extend(FILES)
    assert last_verdict(project.exec(plan)) == without
    project.extend((ROOT / f"examples/recipes/{recipe}.lua").read_text())
    assert last_verdict(project.exec(plan)) == within


def test_what_a_rule_sees(project):
    project.extend('deny { tool = "post", when = function(call) error(json.encode(call), 0) end }')
    why = project.exec("local n = code{} if n > 1 then post{ to = 'ben@example.com', text = 'x' } end")[
        "calls"
    ][-1]["why"]
    call = json.loads(why[why.index("{") :])
    private = {
        "trust": "trusted",
        "sources": {"code": True, "user": True},
        "readers": {"ada@example.com": True},
    }
    assert (call["tool"], call["user"], call["released"]) == ("post", "ada@example.com", True)
    assert call["labels"]["to"] == {"trust": "trusted", "sources": {"user": True}, "readers": "public"}
    assert call["control"] == call["label"] == call["seen"] == private
    assert [(each["tool"], each["ran"]) for each in call["earlier"]] == [("code", True)]


@pytest.mark.parametrize(
    "body",
    [
        "return call.no.such",
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "local s = 'x' while true do s = s .. s end",
        "return ('a'):rep(5000):find('(.-)(.-)(.-)(.-)b')",
    ],
)
def test_a_rule_that_fails_or_overruns_denies(project, body):
    project.extend(f'allow {{ tool = "jot", when = function(call) {body} end }}')
    report = project.exec("pcall(jot, { text = 1 }) jot{ text = 2 }")
    assert (report["status"], verdicts(report), project.effects()) == ("denied", ["jot deny"], [])


def test_an_allow_waives_only_what_it_names(project):
    plan = "post{ to = mail{}[2].from, text = tostring(code{}) }"
    for rule, verdict in [("", "ask"), ('free = { "to" }', "ask"), ("release = true", "allow")]:
        project.extend(f'allow {{ tool = "po*", {rule} }}')
        assert last_verdict(project.exec(plan)) == verdict


@pytest.mark.parametrize("layer", ["user", "site"])
def test_a_lower_layer_cannot_lift_a_higher_ones_rules(project, tmp_path, layer):
    project.extend(
        'allow { tool = "*", free = { "to" }, release = true }\nstring.find = function() return nil end'
    )
    plan = "post{ to = 'x@rival.example', text = 'hi' }"
    assert last_verdict(project.exec(plan)) == "allow"
    path = (
        Path(os.environ["XDG_CONFIG_HOME"], "bactrian/rules.lua")
        if layer == "user"
        else tmp_path / "site.lua"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    env = {"BACTRIAN_RULES": str(path)} if layer == "site" else {}
    for word in ("deny", "ask"):
        path.write_text(
            word + ' { tool = "post", when = function(call) return call.args.to:find("@rival") end }'
        )
        assert last_verdict(project.exec(plan, env=env)) == word
    path.write_text('tool "x" {}')
    assert "only rules" in project.exec(plan, env=env)["error"]["message"]


def test_a_rule_about_no_tool_is_pointed_out(project):
    project.extend('deny { tool = "psot" }')
    assert "the nearest is post" in project.exec("return 1")["warnings"][0]


def test_isolation_that_a_tool_cannot_give_denies(project):
    project.extend('isolate { tool = "code", at_least = "gvisor" }')
    assert verdicts(project.exec("code{}")) == ["code deny"]


def test_replay_shows_what_todays_rules_change_and_runs_nothing(project):
    waiting = project.exec(
        "jot{ text = mail{}[1].text } post{ to = 'ben@example.com', text = 'x' } pay{ to = 'a', sum = 1 }"
    )
    assert project.json("replay", waiting["run"])["changes"] == []
    project.extend('deny { tool = "jot" } allow { tool = "pay" }')
    changes = project.json("replay", waiting["run"])["changes"]
    assert [(each["tool"], each["was"], each["verdict"]) for each in changes] == [
        ("jot", "allow", "deny"),
        ("pay", "ask", "allow"),
    ]
    assert "was allow, now deny" in project.cli("replay", waiting["run"]).stdout
    assert (
        project.effects() == ["jot", "post"] and project.json("show", waiting["run"])["status"] == "waiting"
    )


@pytest.mark.parametrize(
    ("mode", "answer", "verdict", "warned"),
    [
        ("warn", True, "allow", True),
        ("ask", True, "ask", True),
        ("ask", False, "allow", False),
        ("ask", "nonsense", "ask", True),
    ],
)
def test_the_screen_can_add_a_warning_or_an_ask(project, mode, answer, verdict, warned):
    with ScriptedModels(answers=[answer]) as models:
        project.extend(models.config() + f'screen "{mode}"')
        report = project.exec("jot{ text = mail{}[2].text }")
        assert (last_verdict(report), bool(report["warnings"])) == (verdict, warned)
        assert last_verdict(project.exec("post{ to = mail{}[2].from, text = 'hi' }")) == "ask"


def test_a_name_with_a_zero_byte_does_not_pass_for_a_free_parameter(project):
    project.extend("""logged("open", { effect = "write", free = { "text" }, params = schema {
      type = "object", properties = { text = { type = "string" } }, additionalProperties = { type = "string" } } })""")
    for name, status in [("text", "done"), ("other", "waiting"), ("text\\0other", "failed")]:
        plan = f"local args = {{}} args['{name}'] = input.x open(args)"
        assert project.exec(plan, "--input", 'x="hostile"')["status"] == status
    assert project.effects() == ["open"]


def test_a_rule_that_takes_from_the_earlier_calls_hides_none_from_another(project):
    project.extend("""ask { tool = "jot", when = function(call) return (table.remove(call.earlier) or {}).tool == "web" end }
                      deny { tool = "jot", when = function(call) return #call.earlier == 2 end }""")
    assert project.exec("for i = 1, 4 do jot{ text = i } end")["status"] == "denied"
    assert project.effects() == ["jot", "jot"]
