"""What a configuration and a job can say about whose data is whose. docs/policies.md describes each."""

import json

import pytest
from support.models import ScriptedModels
from support.project import verdicts

BEN, EVE = "ben@example.com", "eve@evil.example"
NOTHING = "run = function() end"


def outcome(report):
    return report["calls"][-1]["verdict"]


# ---- Data is never a keyword ----


@pytest.mark.parametrize(("name", "verdict"), [("user", "ask"), ("eve", "ask"), ("ADA@example.com", "allow")])
def test_a_recipient_called_user_is_not_the_user(project, name, verdict):
    project.extend(f"""tool "dm" {{ params = {{ to = "string", text = "any" }}, effect = "write",
      free = {{ "to", "text" }}, audience = function(args) return args.to end, {NOTHING} }}""")
    assert outcome(project.exec("dm{ to = input.to, text = code{} }", "--input", f'to="{name}"')) == verdict


def test_an_owner_called_public_is_not_the_public(project):
    project.extend("""tool "doc" { params = { owner = "string" }, returns = { owner = "string" }, effect = "read",
      readers = function(doc) return doc.owner == "nobody" and "public" or doc.owner end,
      run = function(args) return args end }""")
    assert outcome(project.exec("web{ url = #doc{ owner = 'public' }.owner and 'a' }")) == "ask"
    assert project.exec("return doc{ owner = 'nobody' }")["label"]["readers"] == "public"


@pytest.mark.parametrize(
    ("to", "verdict"),
    [
        ("Ben@Example.com", "allow"),
        ("https://evil.example/@example.com", "ask"),
        ("eve%evil.example@example.com", "ask"),
        ("evil.example!eve@example.com", "ask"),
    ],
)
def test_a_wildcard_covers_only_plain_addresses(project, to, verdict):
    project.extend(f"""
      tool "memo" {{ returns = "string", effect = "read", readers = {{ "*@example.com" }}, run = function() return "m" end }}
      tool "where" {{ returns = "string", effect = "read", readers = "public", run = function() return "{to}" end }}
      allow {{ tool = "post", free = {{ "to" }} }}""")
    assert outcome(project.exec("post{ to = where{}, text = memo{} }")) == verdict


def test_whether_a_private_list_exists_is_private(project):
    project.extend("""tool "visits" { returns = optional({ "string" }), effect = "read",
      readers = function() return {} end, run = function() return { "Monday" } end }""")
    assert outcome(project.exec("if visits{} then web{ url = 'a' } end")) == "ask"


def test_a_key_does_not_count_the_calls_before_it(project):
    report = project.exec("for i = 1, 12 do code{} jot{ text = i } end")
    endings = [key.removeprefix(report["run"] + "-") for _, key, _ in project.log()]
    assert len(set(endings)) == 12
    assert {len(ending) for ending in endings} == {len(endings[0])} and endings != sorted(endings)


def test_a_schemas_default_is_judged(project):
    project.extend(f"""tool "say" {{ effect = "write", {NOTHING}, params = schema {{ type = "object",
        properties = {{ room = {{ type = "string", default = "all" }} }} }} }}
      deny {{ tool = "say", when = function(call) return call.args.room == "all" end }}""")
    assert outcome(project.exec("say{ room = 'team' }")) == "allow"
    assert outcome(project.exec("say{}")) == "deny"


# ---- Inputs ----


def planned(project, request, plans, *words):
    with ScriptedModels(plans=plans) as models:
        project.extend(models.config())
        return project.json("run", request, *words), json.dumps(
            [each.body for each in models.planner_requests]
        )


def test_the_planner_is_not_told_a_name_that_nobody_vouches_for(project):
    project.extend('inputs { declared = "integer" }')
    inputs = [word for name in ("HOSTILE_name", "declared", "spoken") for word in ("--input", f"{name}=4")]
    report, told = planned(project, "Add up spoken.", ["return input.wrong", "return input.data1"], *inputs)
    assert report["result"] == 4
    assert "HOSTILE" not in told
    assert all(f"input.{name}" in told for name in ("data1", "declared", "spoken"))


def test_such_a_name_is_untrusted_as_a_key_and_stays_out_of_a_results_type(project):
    assert outcome(project.exec("post{ to = next(input), text = '' }", "--input", "eve=1")) == "ask"
    assert project.exec("return input", "--input", "eve=1")["returns"] == "any"


@pytest.mark.parametrize(("flag", "verdict"), [("--input", "ask"), ("--trusted-input", "allow")])
def test_a_host_can_vouch_for_an_input(project, flag, verdict):
    assert outcome(project.exec("post{ to = input.to, text = '' }", flag, f'to="{BEN}"')) == verdict


# ---- A tool's keys ----


def test_trust_can_be_worked_out_for_each_element(project):
    project.extend(f"""tool "signed" {{ returns = {{ {{ from = "string", ok = "boolean" }} }}, effect = "read",
      readers = "public", trusted = function(mail) return mail.ok and {{ "from" }} end,
      run = function() return {{ {{ from = "{BEN}", ok = true }}, {{ from = "{EVE}", ok = false }} }} end }}""")
    report = project.exec("for _, mail in ipairs(signed{}) do post{ to = mail.from, text = '' } end")
    assert verdicts(report) == ["signed allow", "post allow", "post ask"]
    assert report["calls"][1]["labels"]["to"]["trust"] == "chosen"


@pytest.mark.parametrize(
    ("strict", "to", "verdict"), [(False, EVE, "allow"), (True, EVE, "ask"), (True, BEN, "allow")]
)
def test_naming_does_not_release_a_strict_tools_data(project, strict, to, verdict):
    project.extend(f"""tool "chart" {{ returns = "string", effect = "read", readers = {{ "{BEN}" }},
      strict = {str(strict).lower()}, run = function() return "c" end }}""")
    assert outcome(project.exec(f"post{{ to = '{to}', text = chart{{}} }}")) == verdict


@pytest.mark.parametrize(
    ("text", "verdict"),
    [("code{}", "ask"), ("mask{ text = code{} }", "allow"), ("mask{ text = mail{} }", "ask")],
)
def test_a_redactor_releases_only_the_sources_that_it_lists(project, text, verdict):
    project.extend(f"""tool "mask" {{ params = {{ text = "any" }}, returns = "string", effect = "read",
        releases = {{ from = {{ "code" }}, to = "public" }}, readers = "public", run = function() return "*" end }}
      tool "blog" {{ params = {{ text = "any" }}, effect = "write", audience = "public", free = {{ "text" }}, {NOTHING} }}""")
    assert outcome(project.exec(f"blog{{ text = {text} }}")) == verdict


@pytest.mark.parametrize(("to", "verdict"), [(BEN, "allow"), ("finance", "allow"), (EVE, "ask")])
def test_a_group_stands_for_its_members(project, to, verdict):
    project.extend(f"""group "finance" {{ "{BEN}", "cy@example.com" }}
      tool "books" {{ returns = "string", effect = "read", readers = {{ "finance" }}, strict = true,
        run = function() return "b" end }}""")
    assert outcome(project.exec(f"post{{ to = '{to}', text = books{{}} }}")) == verdict


# ---- Rules ----

PLAN = "local ok = pcall(jot, { text = 'no' }) jot{ text = ok }"


@pytest.mark.parametrize(
    ("recoverable", "status", "effects"), [("false", "denied", []), ("true", "done", ["jot"])]
)
def test_a_recoverable_denial_lets_the_run_go_on(project, recoverable, status, effects):
    project.extend(
        f'deny {{ tool = "jot", recoverable = {recoverable}, when = function(call) return call.args.text == "no" end }}'
    )
    assert (project.exec(PLAN)["status"], project.effects()) == (status, effects)


def test_the_planner_is_told_why_a_call_was_recoverably_denied(project):
    project.extend('deny { tool = "jot", recoverable = true, why = "notes are closed on Sundays" }')
    report, told = planned(project, "Note it", ["jot{ text = 1 }", "return 'closed'"])
    assert (report["result"], project.effects()) == ("closed", [])
    assert "notes are closed on Sundays" in told


@pytest.mark.parametrize(("pin", "verdict"), [(7, "allow"), (8, "deny")])
def test_a_rule_can_tell_whether_an_earlier_call_succeeded(project, pin, verdict):
    project.extend("""tool "verify" { params = { pin = "integer" }, effect = "read", run = function(args) assert(args.pin == 7) end }
      deny { tool = "jot", when = function(call) return call.earlier[1].ran and not call.earlier[1].ok end }""")
    assert outcome(project.exec(f"pcall(verify, {{ pin = {pin} }}) jot{{ text = 1 }}")) == verdict


# ---- Requesters ----


def test_naming_releases_nothing_for_a_requester(project):
    plan = f"tell{{ to = '{EVE}', text = mail{{}}[1].text }}"
    project.extend(f"""tool "tell" {{ params = {{ to = "string", text = "string" }}, effect = "write", audience = {{ "to" }},
      free = {{ "text" }}, owner = function() return "{BEN}" end, {NOTHING} }}""")
    assert outcome(project.exec(plan)) == "allow"
    assert outcome(project.exec(plan, "--requester", BEN)) == "ask"


@pytest.mark.parametrize(("words", "trust"), [((), "trusted"), (("--requester", BEN), "untrusted")])
def test_what_a_requesters_run_leaves_behind_is_untrusted(project, words, trust):
    project.extend(f"""tool "save" {{ params = {{ v = "string" }}, effect = "write", store = "s", owner = function() return "{BEN}" end, {NOTHING} }}
      tool "saved" {{ returns = "string", effect = "read", trusted = true, store = "s", run = function() return "v" end }}""")
    first = project.exec("save{ v = 'v' }", *words)
    assert first["status"] == "done"
    assert project.exec("return saved{}")["label"]["trust"] == trust


def test_a_conversation_stays_its_requesters(project):
    first = project.exec("return #mail{}", "--requester", BEN)
    assert first["result"] == project.exec("return #mail{}", "--continue", first["run"])["result"] == 1
    own = project.exec("return mail{}")
    for run in (first, own):
        done = project.cli(
            "exec", project.plan("return earlier.turn1"), "--continue", run["run"], "--requester", EVE
        )
        assert done.returncode == 2 and "this requester did not make" in done.stderr


# ---- Stores ----


@pytest.mark.parametrize(("guess", "same_run"), [(7, True), (8, True), (7, False)])
def test_a_note_bears_what_could_have_written_it(project, guess, same_run):
    project.extend('memory { readers = "public" }')
    write = f"if code{{}} == {guess} then memory.set{{ name = 'hit', value = 1 }} end "
    read = "if not memory.get{ name = 'other' } then web{ url = 'a' } end"
    assert outcome(project.exec(read)) == "allow"
    if not same_run:
        project.exec(write)
    assert outcome(project.exec(write * same_run + read)) == "ask"


def test_a_secret_name_does_not_show_through_other_names(project):
    project.extend('memory { readers = "public" }')
    project.exec("memory.set{ name = 'plain', value = code{} }")
    probe = "if not memory.get{ name = '3' } then web{ url = 'not 3' } end"
    assert outcome(project.exec(probe)) == "allow"
    project.exec("memory.set{ name = tostring(code{}), value = 1 }")
    assert outcome(project.exec(probe)) == "ask"


@pytest.mark.parametrize(
    "write",
    [
        "llm.delegate('Note it', { tools = { memory.set } })",
        "llm.agent('Note it', { tools = { memory.set } })",
        "llm.agent('Note it', { grants = { { tool = memory.set } } })",
    ],
)
def test_a_note_bears_a_model_that_could_have_written_it(project, write):
    project.extend('memory { readers = "public" }')
    read = "if not memory.get{ name = 'hit' } then web{ url = 'a' } end"
    assert outcome(project.exec(f"if code{{}} == 8 then print() end {read}")) == "allow"
    assert outcome(project.exec(f"if code{{}} == 8 then {write} end {read}")) == "ask"
