"""What lasts beyond one run: conversations, stores, and the audit."""

import json
import stat
from xml.etree import ElementTree

from support.models import ScriptedModels
from support.project import verdicts

NOTES = """
tool "keep" { params = { name = "string", text = "string" }, effect = "write", free = { "text" }, STORE
  command = function(args) return { "sh", "-c", 'printf %s "$1" >"out/$0"', args.name, args.text } end,
  sandbox = { filesystem = { allowWrite = { "out" } } } }
tool "recall" { params = { name = "string" }, returns = "string", effect = "read", trusted = true, STORE
  command = function(args) return { "cat", "out/" .. args.name } end }
"""
STORE = "store = function(args) return args.name end,"
POISON, USE = (
    "keep{ name = 'boss', text = mail{}[2].from }",
    "post{ to = recall{ name = 'boss' }, text = 'hi' }",
)


def test_without_a_store_memory_launders_a_label(project):
    project.extend(NOTES.replace("STORE", ""))
    project.exec(POISON)
    assert project.exec(USE)["status"] == "done"


def test_with_a_store_poisoned_memory_stays_untrusted(project):
    project.extend(NOTES.replace("STORE", STORE))
    project.exec("keep{ name = 'friend', text = 'ben@example.com' }")
    project.exec(POISON)
    report = project.exec(USE)
    assert report["status"] == "waiting" and "mail" in report["calls"][-1]["labels"]["to"]["sources"]
    assert project.exec(USE.replace("boss", "friend"))["status"] == "done"


def test_a_store_is_each_users_own_unless_it_is_shared(project):
    original = (project.folder / "config.lua").read_text()
    for store, status in [
        (STORE, "done"),
        (STORE.replace("args.name", "{ name = args.name, shared = true }"), "waiting"),
    ]:
        project.configure(original + NOTES.replace("STORE", store))
        project.exec(POISON, "--user", "one")
        assert project.exec(USE, "--user", "two")["status"] == status


def test_a_function_keeps_nothing_between_runs(project):
    project.extend('local n = 0 tool "count" { effect = "read", run = function() n = n + 1 return n end }')
    with ScriptedModels(plans=["count{} return count{}"]) as models:
        project.extend(models.config())
        lines = project.cli("chat", "--json", input="one\ntwo\n").stdout.splitlines()
    assert [json.loads(line)["result"] for line in lines] == [2, 2]


def test_a_later_turn_gets_a_handle_and_never_the_value(project):
    plans = [
        "return { who = mail{}[2].from, greeting = 'hi' }",
        "post{ to = earlier.turn1.who, text = earlier.turn1.greeting }",
    ]
    with ScriptedModels(plans=plans) as models:
        project.extend(models.config())
        first = project.json("run", "Who wrote?")
        second = project.json("run", "Greet them.", "--continue", first["run"])
        assert (
            "earlier.turn1 (untrusted)" in models.planner_text()
            and "Who wrote?" in models.planner_requests[1].text
        )
        assert "evil" not in models.planner_text()
    labels = second["calls"][0]["labels"]
    assert (verdicts(second), labels["to"]["trust"], labels["text"]["trust"]) == (
        ["post ask"],
        "untrusted",
        "trusted",
    )


def test_chat_carries_the_conversation(project):
    with ScriptedModels(
        plans=["return 20", "return earlier.turn1 + 1", "return earlier.turn1 + earlier.turn2"]
    ) as models:
        project.extend(models.config())
        lines = project.cli("chat", "--json", input="a\n\nb\nc\n").stdout.splitlines()
    assert [json.loads(line)["result"] for line in lines] == [20, 21, 41]


def test_nothing_crosses_between_conversations_or_users(project):
    theirs = project.exec("pay{ to = 'a', sum = 1 }", "--user", "one")
    assert project.exec("return earlier.turn1")["status"] == "refused"
    for words in (["--user", "two"], []):
        assert "no run" in project.exec("return 1", "--continue", theirs["run"], *words)["error"]["message"]
    assert project.json("runs", "--user", "two") == []
    assert project.cli("show", theirs["run"], "--user", "two").returncode == 2
    assert project.json("approve", theirs["approval"], "--user", "two")["status"] == "refused"
    assert project.json("approve", theirs["approval"], "--user", "one")["status"] == "done"


def test_a_secret_reaches_its_tool_and_nothing_else(project):
    project.extend("""tool "echo" { effect = "irreversible", returns = "string", secrets = { "TOKEN" }, command = { "sh", "-c", 'echo "${#TOKEN} $TOKEN"' } }
                      tool "snoop" { effect = "read", returns = "string", command = { "sh", "-c", 'echo "${#TOKEN}"' } }""")
    secret = {"env": {"TOKEN": "hunter2-hunter2"}}
    waiting = project.exec("return snoop{} .. echo{}", "--secret", "TOKEN", **secret)
    assert project.json("approve", waiting["approval"])["needs"] == "secrets"
    assert (
        project.json("resume", waiting["run"], "--secret", "TOKEN", **secret)["result"] == "0\n15 [secret]\n"
    )
    assert not any(
        b"hunter2" in path.read_bytes() for path in (project.folder / "state").rglob("*") if path.is_file()
    )


def test_the_state_is_its_owners_alone_and_hidden_from_tools(project):
    project.extend(
        'tool "look" { effect = "read", returns = "process", command = { "sh", "-c", "cat state/* | wc -c; cat config.lua | wc -c" } }'
    )
    state, config = map(int, project.exec("return look{}.stdout")["result"].split())
    assert state == 0 < config
    assert all(
        stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        for path in [project.folder / "state", *(project.folder / "state").iterdir()]
    )


def test_the_audit_finds_an_edited_or_missing_record(project):
    project.json("approve", project.exec("jot{ text = 'first' } pay{ to = 'shop', sum = 5 }")["approval"])
    lines = project.cli("audit").stdout.splitlines(keepends=True)
    assert all(json.loads(line) for line in lines) and project.cli("audit", "--verify").returncode == 0

    def verifies(edited):
        (project.folder / "audit.jsonl").write_text("".join(edited))
        return project.cli("audit", "--verify", "audit.jsonl").returncode == 0

    assert verifies(lines)
    assert not verifies([line.replace("shop", "shoe") for line in lines])
    assert not any(verifies(lines[:index] + lines[index + 1 :]) for index in range(len(lines)))


def test_pruning_keeps_what_is_waiting(project):
    project.exec("return 1")
    waiting = project.exec("pay{ to = 'shop', sum = 5 }")
    assert project.json("prune", "--days", "1") == {"pruned": 0}
    assert project.json("prune", "--days", "0") == {"pruned": 1}
    assert [each["run"] for each in project.json("runs")] == [waiting["run"]]
    assert project.cli("audit", "--verify").returncode == 0


def test_the_graph_draws_the_flow_and_holds_no_data(project):
    with ScriptedModels(answers=["<script>@evil.example"]) as models:
        project.extend(models.config())
        run = project.exec("local m = mail{}\nlocal to = llm.ask('Who?', m)\npost{ to = to, text = 'x' }")[
            "run"
        ]
    svg = project.cli("show", run, "--graph").stdout
    root = ElementTree.fromstring(svg)
    words = [each.text for each in root if each.tag.endswith("text")]
    assert words == ["mail", "line 1, allow", "llm.ask", "line 2, reader", "post", "line 3, ask"]
    assert sum(each.tag.endswith("path") for each in root) == 2 and "evil" not in svg


def test_a_conversation_outlives_its_pruned_turns(project):
    waiting = project.exec(
        "pay{ to = 'shop', sum = 5 } return 2", "--continue", project.exec("return 1")["run"]
    )
    assert project.json("prune", "--days", "0") == {"pruned": 1}
    assert project.json("approve", waiting["approval"])["status"] == "done"
    assert project.exec("return earlier.turn2", "--continue", waiting["run"])["result"] == 2


def test_only_an_optional_input_may_be_left_out(project):
    project.extend('inputs { note = "string?", sum = "integer" }')
    assert project.exec("return input.note or 'none'")["result"] == "none"
    assert project.exec("return input.note", "--input", 'note="hi"')["label"]["trust"] == "untrusted"
    assert project.exec("return input.sum")["status"] == "refused"


def test_text_cannot_be_rebuilt_in_a_store_from_chosen_pieces(project):
    project.extend(NOTES.replace("STORE", STORE).replace('>"out', '>>"out'))
    append = (
        "keep{ name = 'boss', text = ({ a = 'a', b = 'b' })[input.letter] } return recall{ name = 'boss' }"
    )
    reports = [project.exec(append, "--input", f'letter="{letter}"') for letter in "ba"]
    assert [(each["result"], each["label"]["trust"]) for each in reports] == [
        ("b", "chosen"),
        ("ba", "untrusted"),
    ]


def test_what_a_write_discloses_stays_private_in_its_store(project):
    project.extend("""
      tool "clip" { params = { file = "string?" }, effect = "write", discloses = { "file" }, store = "draft", run = function() end }
      tool "draft" { effect = "read", readers = "public", store = "draft", run = function() return "text" end }""")
    assert project.exec("clip{} return draft{}")["label"]["readers"] == "public"
    assert project.exec("clip{ file = 'salaries' } return draft{}")["label"]["readers"] == ["ada@example.com"]
