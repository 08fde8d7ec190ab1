"""The `shell` tool."""

import json
import shutil
import subprocess

import pytest
from support.loopback import serving
from support.server import Server
from support.workspace import Workspace

RUN_INPUT = "return shell{ command = input.command }"


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path, 'shell { folder = "work" }')
    space.write("work/a.txt", "old\n")
    space.write("work/sub/b.txt", "")
    return space


def test_a_trusted_command_runs_unasked(space):
    report = space.exec(
        """return shell{ command = "cat >new; echo out; echo err >&2; exit 3", input = "in" }"""
    )
    assert report["result"] == {"code": 3, "stdout": "out\n", "stderr": "err\n"}
    assert report["label"]["trust"] == "untrusted" and report["label"]["readers"] != "public"
    assert report["calls"][0]["isolation"] == "native"
    assert space.read("work/new") == "in"


def test_it_is_confined(space, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "hunter2")
    with serving(lambda request: request.reply(200)) as site:
        results = space.result(f"""return {{ shell{{ command = "touch ../escaped" }},
          shell{{ command = "curl -sf {site.url}" }}, shell{{ command = "printenv MY_SECRET" }} }}""")
    assert all(result["code"] for result in results)
    assert not site.seen and not (space.folder / "escaped").exists()


def test_the_folder_and_variables_are_kept(space):
    outputs = space.result(r"""
      local outputs = {}
      for _, command in ipairs{
        [[cd sub; export A="it's
two"; b='$(c) d'; unset HOME; set -eu; exec 2>log; exit 1]],
        "exec true",
        [[echo "${PWD##*/}|$(printenv A)|$b|$(printenv b)|${HOME-none}|$#"; cat log]],
        "rm -r ../sub", "touch here", "ls",
      } do table.insert(outputs, shell{ command = command }) end
      return outputs""")
    assert outputs[2] == {"code": 0, "stdout": "sub|it's\ntwo|$(c) d||none|0\n", "stderr": ""}
    assert outputs[4]["code"] == 125 and "is gone" in outputs[4]["stderr"]
    assert outputs[5]["stdout"] == "a.txt\n"
    assert space.result("""return shell{ command = 'echo "$A"' }.stdout""") == "\n"


def test_a_variable_too_large_to_keep_loses_no_other(space):
    first, second = space.result("""return { shell{ command = "export BIG=$(printf %200000s) A=1; set -x" },
                                             shell{ command = 'printenv A BIG' } }""")
    assert (
        first["stderr"] == "bactrian: the variable BIG is too large to keep\n" and second["stdout"] == "1\n"
    )


def test_an_untrusted_command_that_changes_nothing_does_not_ask(space):
    assert space.result(RUN_INPUT, command="cat a.txt")["stdout"] == "old\n"
    assert not list(space.state.glob("overlays/*"))


def test_the_diff_is_what_a_person_approves(space):
    plan = """shell{ command = "cd sub" } shell{ command = input.command }
              return shell{ command = "cat ../a.txt" }"""
    report = space.exec(plan, command="echo new >>../a.txt; rm b.txt")
    asked = report["calls"][-1]
    assert (report["status"], asked["tool"], asked["ran"]) == ("waiting", "shell.apply", False)
    assert "+new" in asked["args"]["diff"] and "b.txt" in asked["args"]["diff"]
    assert space.read("work/a.txt") == "old\n"
    assert space.report("approve", report["approval"])["result"]["stdout"] == "old\nnew\n"
    assert not (space.folder / "work/sub/b.txt").exists() and not list(space.state.glob("overlays/*"))


def test_a_rejected_or_stale_diff_changes_nothing(space):
    rejected, stale = (space.exec(RUN_INPUT, command="echo new >a.txt") for _ in range(2))
    assert space.report("reject", rejected["approval"])["status"] == "denied"
    assert space.read("work/a.txt") == "old\n"
    space.write("work/a.txt", "edited meanwhile\n")
    assert space.report("approve", stale["approval"])["error"]["kind"] == "tool"
    assert space.read("work/a.txt") == "edited meanwhile\n" and not list(space.state.glob("overlays/*"))


def test_cancelling_a_run_drops_its_overlay(space):
    with Server(space.folder, config=None, state=space.state) as server:
        report = server.run(RUN_INPUT, inputs={"command": "echo new >a.txt"})
        assert list(space.state.glob("overlays/*"))
        server.post(f"/v1/runs/{report['run']}/cancel")
    assert not list(space.state.glob("overlays/*"))


def test_a_plan_cannot_apply_a_layer_itself(space):
    assert space.exec('shell.apply{ diff = "", layer = "" }')["status"] == "refused"


@pytest.mark.parametrize("hostile", ["export WHERE=a.txt", "WHERE=a.txt", "unset WHERE"])
def test_a_state_that_an_outsider_left_makes_later_commands_untrusted(space, hostile):
    plan = """shell{ command = "WHERE=log" } shell{ command = input.command }
              shell{ command = "echo x >${WHERE-a.txt}" }"""
    assert space.exec(plan, command="ls")["status"] == "done"
    assert space.exec(plan, command=hostile)["status"] == "waiting"
    assert space.read("work/a.txt") == "old\n"


def test_a_network_asks_first(space):
    with serving(lambda request: request.reply(200, request.path.encode())) as site:
        host = site.url.removeprefix("http://")
        report = space.exec(
            f"""shell{{ command = "PAGE=mine" }} shell{{ command = input.command }}
                return shell{{ command = "curl -s {site.url}/$PAGE", network = {{ "{host}" }} }}.stdout""",
            command="PAGE=theirs",
        )
        assert report["status"] == "waiting" and not report["calls"][-1]["ran"] and not site.seen
        assert space.report("approve", report["approval"])["result"] == "/mine"


def test_wider_writes_ask_first(space):
    space.write("other/keep", "")
    report = space.exec('shell{ command = "touch ../other/new", write = { "other" } }')
    assert report["status"] == "waiting" and not (space.folder / "other/new").exists()
    space.report("approve", report["approval"])
    assert (space.folder / "other/new").exists()


@pytest.mark.parametrize(
    "grant", ['network = { allowedDomains = { "example.com" } }', 'filesystem = { allowWrite = { "." } }']
)
def test_wider_settings_make_every_command_ask(space, grant):
    space.configure(f'shell {{ folder = "work", sandbox = {{ {grant} }} }}')
    assert space.exec('shell{ command = "true" }')["status"] == "waiting"


def test_labels_pass_between_the_shell_and_files(space):
    space.write("other/c.txt", "mine")
    space.configure("""shell { folder = "work" }
      files { roots = { "work", "other" }, trusted = true, readers = "public", audience = "user" }""")
    read = 'return files.read{ path = "work/a.txt" }'
    assert space.exec(read)["label"]["trust"] == "trusted"
    space.result('files.write{ path = "other/mail", content = input.text }', text="hostile")
    assert "input" in space.exec('return shell{ command = "cp ../other/mail a.txt" }')["label"]["sources"]
    label = space.exec(read)["label"]
    assert label["trust"] == "untrusted" and label["readers"] != "public" and "shell" in label["sources"]
    assert space.exec('return files.read{ path = "other/c.txt" }')["label"]["trust"] == "trusted"


def test_limits(space):
    space.configure("shell { timeout = 0.2 }")
    assert "limit on time" in space.result('return shell{ command = "sleep 60" }')["stderr"]
    assert "at most" in space.error('shell{ command = ("x"):rep(120001) }')


@pytest.mark.heavy
def test_changing_the_kind_changes_no_plan(space):
    if not shutil.which("runsc"):
        pytest.skip("gVisor is not installed")
    plan = """files.write{ path = "work/new", content = "é" }
              shell{ command = "cd sub; A=$(cat ../new)" }
              shell{ command = 'echo "$A" >b.txt' }
              return { files.read{ path = "work/sub/b.txt" }, shell{ command = input.command } }"""
    for kind in ("native", "gvisor"):
        space.configure(f'shell {{ folder = "work", isolation = "{kind}" }} files {{ isolation = "{kind}" }}')
        report = space.exec(plan, command="cat b.txt")
        assert report["result"] == ["é\n", {"code": 0, "stdout": "é\n", "stderr": ""}], report
        assert {call["isolation"] for call in report["calls"]} == {kind}


def test_without_bash_exported_variables_are_still_kept(space):
    for program in ("sh", "cat", "rm"):
        (space.write("bin/keep", "").parent / program).symlink_to(shutil.which(program))
    space.configure(f'shell {{ folder = "work", sandbox = {{ env = {{ "PATH={space.folder}/bin" }} }} }}')
    plan = """shell{ command = "cd sub; export A=1" } return shell{ command = 'echo "$0 $A ${PWD##*/}"' }"""
    assert space.result(plan) == {"code": 0, "stdout": "sh 1 sub\n", "stderr": ""}


@pytest.mark.heavy
def test_a_rule_chooses_the_kind_for_an_untrusted_command(space):
    if not shutil.which("runsc"):
        pytest.skip("gVisor is not installed")
    space.configure("""shell { folder = "work" }
      isolate { tool = "shell", at_least = "gvisor",
                when = function(call) return call.labels.command.trust == "untrusted" end }""")
    report = space.exec('shell{ command = "cd sub" } ' + RUN_INPUT, command="echo new >b.txt")
    assert [call.get("isolation") for call in report["calls"]] == ["native", "gvisor", None]
    assert space.report("approve", report["approval"])["status"] == "done"
    assert space.read("work/sub/b.txt") == "new\n"


@pytest.mark.parametrize("setter", ["PAGE=$(cat ../a.txt)", "read PAGE <../a.txt", ". ./settings"])
def test_a_wider_command_sees_only_what_was_spelt_out(space, setter):
    space.write("work/sub/settings", "export PAGE=old\n")
    space.write("other/keep", "")
    report = space.exec(f"""shell{{ command = "cd sub && export MINE='a b'; {setter}" }}
      local show = 'echo "$MINE|$PAGE|${{PWD##*/}}"'
      return {{ shell{{ command = show, write = {{ "other" }} }}, shell{{ command = show }} }}""")
    wider, after = space.report("approve", report["approval"])["result"]
    assert wider["stdout"] == "a b||sub\n" and "ran without: $PAGE" in wider["stderr"]
    assert after["stdout"] == "a b|old|sub\n"


def test_a_wider_command_does_not_start_in_a_folder_that_data_chose(space):
    space.write("work/where", "sub")
    space.write("other/keep", "")
    report = space.exec("""shell{ command = "cd $(cat where)" }
      return shell{ command = 'echo "${PWD##*/}"', write = { "other" } }""")
    assert space.report("approve", report["approval"])["result"]["stdout"] == "work\n"


def test_a_wider_command_that_runs_out_of_time_is_in_doubt(space):
    space.write("other/log", "")
    plan = """shell{ command = "echo x >>../other/log; sleep 60", write = { "other" } }"""
    for seconds in (0.5, 5, 50):  # on a busy machine, the time may be up before the command has begun
        space.configure(f'shell {{ folder = "work", timeout = {seconds} }}')
        report = space.report("approve", space.exec(plan)["approval"])
        if space.read("other/log"):
            break
    assert space.read("other/log") == "x\n"
    assert report["status"] != "done" and "may have had its effect" in json.dumps(report)


def test_a_background_job_survives_printing(space):
    plan = """shell{ command = "(until [ -e go ]; do sleep .02; done; seq 100000; echo x >&2; touch lived) &" }
      return shell{ command = "touch go; timeout 20 sh -c 'until [ -e lived ]; do sleep .02; done'" }"""
    assert space.result(plan) == {"code": 0, "stdout": "", "stderr": ""}


@pytest.mark.parametrize("version", [2, 4])
def test_a_refreshed_git_index_is_no_change_to_approve(space, version):
    script = f"git init -q; git add .; git update-index --index-version {version}; touch -d yesterday a.txt"
    subprocess.run(script, shell=True, cwd=space.folder / "work", check=True)
    assert space.exec(RUN_INPUT, command="git status")["status"] == "done"
    assert space.exec(RUN_INPUT, command="git update-index --chmod +x a.txt")["status"] == "waiting"


def test_what_is_blocked_or_set_aside_is_reported_with_the_command(space):
    first, second = space.result("""return { shell{ command = "touch CLAUDE.md; touch ../out" },
                                             shell{ command = "ls CLAUDE.md 2>/dev/null" } }""")
    assert "--restore" in first["stderr"] and "to filesystem.allowWrite" in first["stderr"]
    assert second["stdout"] == second["stderr"] == ""


@pytest.mark.parametrize("plan", ["return shell{ command = 'cat data; cat data >&2' }", RUN_INPUT])
@pytest.mark.parametrize(
    ("data", "text", "warning"),
    [
        ("café €5\n".encode("cp1252"), "café €5\n", "was read as windows-1252"),
        ("naïve\n".encode("utf-16"), "naïve\n", None),
        ("<html>\ufffd é".encode(), "<html>\ufffd é", None),
        (b"first\0second\0", "first\0second\0", None),
        (b"\x7fELF\0\0\0\x01\xff\x02", "\x7fELF\0\0\0\x01\ufffd\x02", "could not be read as text"),
    ],
)
def test_output_is_decoded_as_other_text_is(space, plan, data, text, warning):
    (space.folder / "work/data").write_bytes(data)
    report = space.exec(plan, command="cat data; cat data >&2")
    assert report["result"] == {"code": 0, "stdout": text, "stderr": text}
    assert [warning in each for each in report.get("warnings", [])] == ([True, True] if warning else [])


def test_a_commit_of_a_protected_file_is_reported_and_a_later_run_cannot_check_it_out(space):
    git = "git -c user.name=Test -c user.email=test@example.com"
    commit = f"""git init -q . && git add -A && {git} commit -qm one && git checkout -qb evil
        git update-index --add --cacheinfo 100644,$(echo evil | git hash-object -w --stdin),AGENTS.md
        {git} commit -qm evil && git checkout -qf -"""
    assert "changes AGENTS.md" in space.result(f"return shell{{ command = [[{commit}]] }}")["stderr"]
    assert "was moved" in space.result("return shell{ command = 'git checkout -q evil' }")["stderr"]
    assert not (space.folder / "work/AGENTS.md").exists()
