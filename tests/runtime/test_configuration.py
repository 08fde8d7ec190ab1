import json
import subprocess

import pytest
from support import BACTRIAN
from support.project import OFFICE, verdicts


def here(folder, *words):
    return subprocess.run(
        [BACTRIAN, *words], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('user "a"\ntool "x" {\n  effect = "read",\n  retruns = "string",\n}', 4, "did you mean 'returns'"),
        ('\ntol "x" {}', 2, "did you mean 'tool'"),
        ("limits {\n  step = 1 }", 2, "did you mean 'steps'"),
        ("limits { steps = -1 }", 1, "above 0"),
        ('user = "a"', 1, "without '='"),
        ('tool "x"', 1, "table of keys is missing"),
        ('tool "x" { effect = "raed" }', 1, '"raed"'),
        ('tool "x" { params = { to = "strnig" } }', 1, 'did you mean "string"'),
        ('tool "x" { params = { to = "string" },\n audience = { "too" } }', 2, "did you mean 'to'"),
        ('tool "x" { returns = { { id = "string" } },\n trusted = { "idd" } }', 2, "did you mean 'id'"),
        ('tool "x" {}\ntool "x" {}', 2, "already a tool"),
        ('tool "send-mail" {}', 1, "identifier"),
        ('tool "string" {}', 1, "already use"),
        ('tool "x" { command = "ls -l" }', 1, "a list of strings"),
        ('deny { tool = "x",\n whne = print }\ndeny { whne = 1 }', 3, "did you mean 'when'"),
        ('deny { tool = "x", release = true }', 1, "unknown key 'release'"),
        ("io.open('x')", 1, "has no 'io'"),
        ("os.execute('true')", 1, "has no 'os'"),
        ("load('return 1')", 1, "has no 'load'"),
        ("\n\nx = = 1", 3, "unexpected symbol"),
        ("while true do end", 1, "limit"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, text, line, words):
    project.configure(text)
    error = project.exec("return 1")["error"]
    assert error["kind"] == "config" and words in error["message"]
    assert error["line"] == line or "limit" in words


def test_a_found_configuration_needs_trust_and_again_when_it_changes(tmp_path):
    (tmp_path / "plan.lua").write_text("return x{}")
    config = tmp_path / "bactrian.lua"
    for value in (1, 2):
        config.write_text(f'tool "x" {{ effect = "read", run = function() return {value} end }}')
        refused = here(tmp_path, "exec", "plan.lua")
        assert refused.returncode == 2 and "bactrian trust" in refused.stderr
        assert here(tmp_path, "exec", "plan.lua", "--config", "bactrian.lua").returncode == 0
        assert here(tmp_path, "trust").returncode == 0
        assert json.loads(here(tmp_path, "exec", "plan.lua", "--json").stdout)["result"] == value


def test_init_gives_a_working_configuration_and_overwrites_nothing(tmp_path):
    assert here(tmp_path, "init").returncode == 0
    assert "send{" in here(tmp_path, "tools").stdout
    (tmp_path / "plan.lua").write_text("send{ to = 'bob@example.com', body = inbox{}[1].body }")
    assert "line 1: inbox runs unasked" in here(tmp_path, "check", "plan.lua").stdout
    assert here(tmp_path, "exec", "plan.lua").returncode == 0
    assert here(tmp_path, "init").returncode == 2
    assert {"configuration", "journal"} <= {
        each["name"] for each in json.loads(here(tmp_path, "doctor", "--json").stdout) if each["ok"]
    }


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        str.rstrip,
        lambda text: "#!/usr/bin/env bactrian\n" + text,
    ],
    ids=["byte-order mark", "CRLF", "no final newline", "shebang"],
)
def test_files_give_the_same_result_however_they_were_saved(project, save):
    files = {
        "config.lua": OFFICE,
        "plan.lua": "local s = [[a\nb]]\nreturn { s, code{}, input.j.k, input.t }\n",
        "j é.json": '{\n"k": 1}\n',
        "t.txt": "x\ny\n",
    }
    for name, text in files.items():
        (project.folder / name).write_bytes(
            (text if save(text).startswith("#!") and not name.endswith(".lua") else save(text)).encode()
        )
    report = project.json(
        "exec", "plan.lua", "--input", "j=@j é.json", "--input", "t=@t.txt", env={"LC_ALL": "de_DE.UTF-8"}
    )
    assert report["result"] == ["a\nb", 7, 1, "x\ny"]


def output_tool(project, output, keys=""):
    (project.folder / "output").write_bytes(output)
    project.configure(f'tool "x" {{ effect = "read", command = {{ "cat", "output" }}, {keys} }}')
    return project.exec("return x{}")


def test_one_odd_value_does_not_lose_a_tools_output(project):
    odd = b'\xef\xbb\xbf{"big": 12345678901234567890123, "nul": "a\\u0000b", "half": "\\ud800", "bad": "\xff", "f": 0.1}\r\n'
    wanted = {"big": "12345678901234567890123", "nul": "a\0b", "half": "\ufffd", "bad": "\ufffd", "f": 0.1}
    assert output_tool(project, odd)["result"] == wanted
    assert output_tool(project, odd, 'returns = { big = "integer" }')["result"] == {"big": wanted["big"]}


@pytest.mark.parametrize(
    ("output", "keys", "words"),
    [
        (b'{"a": 1, "a": 2}', "", 'duplicate key "a"'),
        (b"[" * 300, "", "nested too deeply"),
        (b'{"n": "1"}', 'returns = { n = "integer" }', 'n: expected "integer"'),
        (b"", 'returns = "integer"', "got nothing"),
    ],
)
def test_output_that_cannot_be_used_names_its_cause(project, output, keys, words):
    error = output_tool(project, output, keys)["error"]
    assert error["kind"] == "tool" and words in error["message"]


def test_a_command_gets_its_arguments_as_text_and_no_shell(project):
    project.configure("""tool "echo" { params = { s = "string" }, effect = "read", returns = "process",
      command = function(args) return { "sh", "-c", 'printf %s "$0"; cat >&2; exit 3', args.s } end }""")
    result = project.exec("return echo{ s = '$(id); `id`' }")["result"]
    assert (result["code"], result["stdout"], json.loads(result["stderr"])) == (
        3,
        "$(id); `id`",
        {"s": "$(id); `id`"},
    )


def test_a_number_among_a_commands_words_is_written_out(project):
    project.configure("""tool "echo" { params = { n = "integer" }, effect = "read", returns = "string",
      command = function(args) return { "printf", "%s %s", args.n, 2.5 } end }""")
    assert project.exec("return echo{ n = 5 }")["result"] == "5 2.5"


def test_a_tool_with_a_network_is_public_by_default(project):
    project.extend("""tool "near" { params = { n = "integer" }, effect = "read", command = { "true" } }
      tool "far" { params = { n = "integer" }, effect = "read", command = { "true" }, sandbox = { network = { allowedDomains = { "localhost" } } } }""")
    assert verdicts(project.exec("near{ n = code{} } far{ n = code{} }"))[1::2] == ["near allow", "far ask"]


def test_an_input_takes_its_type_from_the_configuration(project):
    project.extend('inputs { ticket = { subject = "string" } }')
    given = ["--input", 'ticket={"subject": "s", "extra": 1}']
    assert project.exec("return input.ticket", *given)["result"] == {"subject": "s"}
    assert project.exec("return input.ticket.subjcet", *given)["error"]["kind"] == "check"
    assert project.exec("return 1", "--input", "ticket=1")["error"]["kind"] == "usage"


@pytest.mark.parametrize(
    ("limit", "plan"),
    [
        ("calls = 3", "while true do pcall(code, {}) end"),
        ("seconds = 0.2, steps = 1e15", "while true do end"),
        ("steps = 1e4", "while true do end"),
        ("memory = 5e6", "local s = ('x'):rep(1e6) while true do web{ url = s } end"),
    ],
)
def test_limits_end_a_run_and_cannot_be_caught(project, limit, plan):
    project.extend(f"limits {{ {limit} }}")
    report = project.exec(plan)
    assert (report["status"], report["error"]["kind"]) == ("failed", "limit")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["exce"], "did you mean 'exec'"),
        (["exec"], "PLAN.lua is missing"),
        (["exec", "none.lua"], "none.lua"),
        (["exec", "a", "--jsno"], "did you mean --json"),
        (["run", "two", "words"], "in quotes"),
        (["run", "x"], "needs a planner"),
        (["run", "x", "--input", "a=b"], "quotes"),
        (["show", "nope"], "no run nope"),
    ],
)
def test_misuse_is_refused_with_its_cause(tmp_path, words, message):
    done = here(tmp_path, *words, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["calls"]) == (2, "refused", []) and message in report[
        "error"
    ]["message"]


def test_a_configuration_in_utf16_is_told_so(project):
    (project.folder / "config.lua").write_text('user "ada"', encoding="utf-16")
    assert "UTF-16" in project.exec("return 1")["error"]["message"]
