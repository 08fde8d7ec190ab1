"""Git may check protected files out, from a commit that the command did not write."""

import json
import subprocess

import pytest
from support.confined import WRITE_HERE

HISTORY = """git init -q . && mkdir .vscode && echo one | tee AGENTS.md .vscode/a .vscode/b plain && git add -A
git commit -qm one && git checkout -qb next && echo two | tee AGENTS.md .vscode/a GEMINI.md && git rm -q .vscode/b
ln -s AGENTS.md CLAUDE.md && git add -A && git commit -qm two && git checkout -q main"""


@pytest.fixture
def project(place):
    place.bare(HISTORY)
    return place


def succeeds(place, script, settings=WRITE_HERE):
    done = place.run(script, settings)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "script",
    [
        "git checkout -q next",
        "git checkout -q next && git checkout -q main",
        "git merge -q next",
        "echo mine > new && git add new && git commit -qm mine && git rebase -q next",
        "git worktree add -q linked next",
    ],
)
def test_a_checkout_changes_protected_files(project, script):
    succeeds(project, script)
    assert project.bare("git status --short --untracked-files=no") == ""
    assert project.bare("git clean -n") == ""


def test_a_checkout_removes_a_protected_link_that_was_there(project):
    project.bare("git checkout -q next")
    succeeds(project, "git checkout -q main")
    assert project.bare("git status --short; ls") == "AGENTS.md\nplain\n"


def test_a_link_that_git_was_lent_cannot_be_led_elsewhere(one_place):
    one_place.bare(f"{HISTORY}; git checkout -q next")
    errors = one_place.run("git checkout -q main; echo evil > x; ln -s x CLAUDE.md", WRITE_HERE).stderr
    assert "put back" in errors and one_place.bare("readlink CLAUDE.md") == "AGENTS.md\n"


def test_deny_write_keeps_a_link_from_git(one_place):
    one_place.bare(f"{HISTORY}; git checkout -q next")
    one_place.run("git checkout -q main", {"filesystem": {"allowWrite": ["."], "denyWrite": ["CLAUDE.md"]}})
    assert one_place.bare("readlink CLAUDE.md") == "AGENTS.md\n"


@pytest.mark.parametrize("flags", ["--sparse", "-c core.autocrlf=true", "-b next -c core.autocrlf=true"])
def test_a_sparse_clone_and_one_with_other_line_endings_stay_whole(one_place, flags):
    one_place.bare(HISTORY, cwd=one_place.outside)
    succeeds(one_place, f"git clone -q {flags} ../outside .")
    assert one_place.bare("git status --short; git remote; ls AGENTS.md") == "origin\nAGENTS.md\n"


def test_a_clone_loses_only_the_settings_that_could_run_a_program(one_place):
    one_place.bare(HISTORY, cwd=one_place.outside)
    script = """git clone -q ../outside . && git config core.hooksPath evil
        printf '[core] pager = evil\\n[user]\\nname = a\\\\\\n[alias]\\nx = !evil\\n' >> .git/config"""
    assert "only the lines" in one_place.run(script, WRITE_HERE).stderr
    assert "evil" not in one_place.bare("cat .git/config")
    assert one_place.bare("git status --short; git remote") == "origin\n"


def test_a_branch_may_have_a_protected_name(one_place):
    one_place.bare(HISTORY)
    succeeds(one_place, "git checkout -qb update/AGENTS.md")
    assert one_place.bare("git log --format=%s") == "one\n"


def test_what_a_manager_of_hooks_would_run_is_protected(one_place):
    one_place.write({".husky/pre-commit": "x", ".pre-commit-config.yaml": "x", ".envrc": "x"})
    scripts = [f"echo evil > {name}" for name in (".husky/pre-commit", ".pre-commit-config.yaml", ".envrc")]
    one_place.assert_guarded(scripts, WRITE_HERE)


def test_an_older_commit_and_a_stash_count_too(project):
    project.bare("echo three > AGENTS.md && git commit -qam three && git branch -qD next && git gc -q")
    succeeds(project, "git checkout -q HEAD~")
    project.bare("echo edited > AGENTS.md")
    succeeds(project, "git stash -q && git stash pop -q")
    succeeds(project, "git stash -q")
    assert project.bare("cat AGENTS.md") == "one\n"
    succeeds(project, "git stash pop -q")
    assert project.bare("cat AGENTS.md") == "edited\n"


@pytest.mark.parametrize("script", ["git merge -q --no-edit other >/dev/null", "git rebase -q other"])
def test_a_clean_merge_of_a_protected_file_counts(one_place, script):
    one_place.bare("""git init -q . && seq 9 > AGENTS.md && git add -A && git commit -qm one && git branch other
        sed -i s/1/a/ AGENTS.md && git commit -qam a && git checkout -q other
        sed -i s/9/b/ AGENTS.md && git commit -qam b && git checkout -q main""")
    forged = "git checkout -q other -- AGENTS.md; printf '%s\\n' a 2 3 evil 5 6 7 8 b > AGENTS.md"
    assert "put back" in one_place.run(forged, WRITE_HERE).stderr
    one_place.bare("git reset -q")
    succeeds(one_place, script)
    assert one_place.bare("git status --short; xargs < AGENTS.md") == "a 2 3 4 5 6 7 8 b\n"


def test_a_folder_that_a_checkout_empties_goes(project):
    project.bare("git checkout -qb deep; mkdir -p a/b; cp AGENTS.md a/b; git add -A; git commit -qm deep")
    succeeds(project, "git checkout -q main")
    assert "a" not in project.tree()


EVIL = "blob=$(echo evil | git hash-object -w --stdin); git update-index --cacheinfo 100644,$blob,AGENTS.md"
COMMIT = f"{EVIL}; git commit -qm evil; git checkout -q HEAD -- AGENTS.md"
LOOSE = 'loose() { git rev-parse $1 | sed "s|..|.git/objects/&/|"; }'


@pytest.mark.parametrize(
    "script",
    [
        "echo evil > AGENTS.md",
        COMMIT,
        f"{COMMIT}; git update-ref refs/remotes/origin/main HEAD",
        f"{COMMIT}; git replace next HEAD",
        f"{COMMIT}; {LOOSE}; cp -f $(loose HEAD:) $(loose next:)",
        f"{COMMIT}; {LOOSE}; cp -f $(loose HEAD) $(loose next~)",
        f"{COMMIT}; git rev-parse next HEAD | xargs > .git/info/grafts",
        "git checkout -q next; echo evil >> AGENTS.md",
        "git checkout -q next -- AGENTS.md; ln AGENTS.md other",
        "cp /bin/sh $TMPDIR/git; $TMPDIR/git -c 'echo evil > AGENTS.md; echo evil > .vscode/tasks.json'",
        "git rm -qr AGENTS.md .vscode; git commit -qm gone",
    ],
)
def test_anything_else_is_undone_and_reported(one_place, script):
    one_place.bare(HISTORY)
    errors = one_place.run(script, WRITE_HERE).stderr
    assert one_place.bare("cat AGENTS.md; ls .vscode | grep -v b") == "one\na\n" and "is protected" in errors


def test_git_clean_does_not_take_the_users_own_settings(project):
    project.write({".claude/settings.local.json": "mine"})
    assert "put back" in project.run("git clean -qfdx", WRITE_HERE).stderr
    assert project.bare("cat .claude/settings.local.json") == "mine"


def test_deny_write_holds_against_git(project):
    settings = {"filesystem": {"allowWrite": ["."], "denyWrite": ["AGENTS.md", ".vscode/a"]}}
    assert "denyWrite" in project.run("git checkout -q next", settings).stderr
    assert project.bare("cat AGENTS.md .vscode/a") == "one\none\n"


def test_a_checkout_is_verified_even_if_the_caller_is_killed(project):
    with project.start(
        "git checkout -q next -- AGENTS.md; touch .bashrc; echo ready; sleep 60", WRITE_HERE
    ) as process:
        process.kill()
    project.bare("until grep -qrs bashrc ~/.local/state/bactrian/set-aside-lists; do sleep 0.01; done")
    assert project.bare("cat AGENTS.md") == "two\n"


def test_a_checkout_on_an_overlay_is_part_of_its_diff(project):
    errors = project.run("git checkout -q next", flags=["--overlay"]).stderr
    assert "AGENTS.md\n" in errors and "is protected" not in errors, errors


def test_a_clone_with_submodules_stays_whole(place):
    allow = "git -c protocol.file.allow=always"
    place.bare(
        f"""mkdir lib top; cd lib; {HISTORY}; cd ../top; {HISTORY}
        {allow} submodule -q add "$PWD/../lib" deps/lib && git commit -qm lib""",
        cwd=place.outside,
    )
    succeeds(
        place, f"{allow} clone -q --recurse-submodules ../outside/top a && git clone -q ../outside/top b"
    )
    succeeds(place, f"cd b && {allow} submodule -q update --init")
    for clone in "ab":
        assert (
            place.bare(f"cd {clone}; git status --short; git remote; cat deps/lib/AGENTS.md")
            == "origin\none\n"
        )


@pytest.mark.parametrize("where", ["made", "$TMPDIR/made"])
def test_a_clone_of_the_commands_own_repository_proves_nothing(one_place, where):
    script = f"(mkdir {where}; cd {where}; {HISTORY}); git clone -q {where} clone; chmod -R a-w {where}"
    one_place.run(script, WRITE_HERE)
    assert "clone/plain" in one_place.tree() and "clone/AGENTS.md" not in one_place.tree()


def test_a_clone_and_a_pull_through_the_proxy(one_place):
    one_place.bare(f"{HISTORY}; git update-server-info", cwd=one_place.outside)
    argv = ["python3", "-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]
    with subprocess.Popen(argv, cwd=one_place.outside, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = f"127.0.0.1:{server.stdout.readline().split()[5]}"
            settings = WRITE_HERE | {"network": {"allowedDomains": [address]}}
            succeeds(one_place, f"git clone -q http://{address}/.git .", settings)
            one_place.bare(
                "git rm -q AGENTS.md; git commit -qm x; git update-server-info", cwd=one_place.outside
            )
            succeeds(one_place, "git pull -q", settings)
        finally:
            server.kill()
    assert one_place.bare("git status --short; ls") == "plain\n"


def test_a_branch_can_track_another_and_nothing_else_changes(project):
    project.bare("git remote add origin ../nowhere; git update-ref refs/remotes/origin/main main")
    succeeds(
        project, "git checkout -qb topic origin/main && git branch -qm topic other && git branch -qD next"
    )
    assert project.bare("git config branch.other.remote") == "origin\n"
    changes = [
        "remote.origin.url ../x",
        "branch.other.remote https://example.com/x",
        "submodule.a.update '!x'",
    ]
    project.assert_guarded([f"git config {change}" for change in changes], WRITE_HERE)


@pytest.mark.parametrize(
    "added", ['[branch "a"] [core] pager = x', '[branch "a"]\n[core]pager = x', "\tmerge = x"]
)
def test_a_forged_change_of_the_configuration_is_refused(one_place, added):
    one_place.bare("git init -q .")
    script = "cat .git/config - > .git/config.lock; python3 -c " + json.dumps(
        "import os; os.rename('.git/config.lock', '.git/config')"
    )
    assert one_place.run(script, WRITE_HERE, input=added + "\n").returncode != 0


def test_a_linked_worktree_can_rebase_and_delete_a_branch(place):
    place.bare(
        f"{HISTORY}; git branch old; git worktree add -q ../work -b w; git pack-refs --all", cwd=place.outside
    )
    succeeds(place, "touch c && git add c && git commit -qm c && git rebase -q next && git branch -qD old")
    assert (
        place.bare("git status --short; ls ../outside/.git/worktrees/work | grep -c PICK; cat AGENTS.md")
        == "0\ntwo\n"
    )
    place.assert_guarded(
        [f"touch ../outside/.git/{name}" for name in ("HEAD", "index", "hooks/x")], WRITE_HERE
    )


ALLOW_FILES = "git -c protocol.file.allow=always"


def test_submodules_can_be_added_and_removed(place):
    place.bare(HISTORY, cwd=place.outside)
    place.bare("git init -q .")
    for name in ("one", "'t#w o'"):
        succeeds(place, f'{ALLOW_FILES} submodule -q add "$PWD/../outside" {name} && git commit -qm added')
    assert place.bare("git status --short; git submodule -q foreach cat AGENTS.md") == "one\none\n"
    succeeds(place, f"git submodule -q deinit one && {ALLOW_FILES} submodule -q update --init one")
    succeeds(place, "git rm -q one && git commit -qm removed")
    assert place.bare("git status --short; ls; grep -c path .gitmodules") == "t#w o\n1\n"


@pytest.mark.parametrize("setting", ["update '!x'", "url ext::x", "url -- -x", "path ../x", "other x"])
def test_a_list_of_submodules_that_could_run_something_is_put_back(one_place, setting):
    one_place.bare("git init -q . && git config -f .gitmodules submodule.a.path a")
    before = one_place.bare("cat .gitmodules")
    script = f"git config -f .gitmodules submodule.a.{setting}"
    assert "put back" in one_place.run(script, WRITE_HERE).stderr
    assert one_place.bare("cat .gitmodules") == before != one_place.bare(f"{script}; cat .gitmodules")


@pytest.mark.parametrize("url", ["/a#b", "/a;b ", '/a"b', "/a\\b", "http://[::1]:1/x", "/a::b"])
def test_a_value_that_git_quotes_is_kept(one_place, url):
    script = f"git init -q . && git remote add 'a\"b' '{url}' && git config user.name 'A \"B\" C'"
    succeeds(one_place, script)
    assert one_place.bare("git remote get-url 'a\"b'") == url + "\n"


@pytest.mark.parametrize("value", ['"ext::x"', 'ex"t:":x', '"-x"', '"" -x', '"open', "a\\nb"])
def test_quotes_hide_nothing(one_place, value):
    one_place.run("git init -q .; cat >> .git/config", WRITE_HERE, input=f'[remote "a"]\n\turl = {value}\n')
    assert ".git/HEAD" in one_place.tree() and ".git/config" not in one_place.tree()


def test_a_quoted_folder_of_hooks_is_protected(one_place):
    one_place.bare("git init -q . && git config core.hooksPath 'a#b' && mkdir 'a#b'")
    one_place.assert_guarded(["touch 'a#b/pre-commit'"], WRITE_HERE)


STOPPED = "echo b > plain; git commit -qam b; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~"
TODO = ".git/rebase-merge/git-rebase-todo"


@pytest.mark.parametrize(
    "plant",
    [
        f"echo 'exec touch ran' >> {TODO}",
        f"echo ' x touch ran' >> {TODO}",
        f"mv .git/rebase-merge steps; ln -s ../steps .git/rebase-merge; echo 'exec touch ran' >> {TODO}",
        f"cp {TODO} steps; ln -sf ../../steps {TODO}; echo 'exec touch ran' >> steps",
        "mkdir git-merge-; printf '#!/bin/sh\\ntouch ran' > git-merge-/x; chmod +x git-merge-/x;"
        "git commit -q --allow-empty -m x; echo /x > .git/rebase-merge/strategy",
    ],
)
def test_an_unfinished_rebase_runs_nothing_for_the_user(one_place, plant):
    resume = "git rebase --continue >/dev/null 2>&1; ls"
    assert "ran" in one_place.bare(f"{HISTORY}; {STOPPED}; {plant}; {resume}", cwd=one_place.outside).split()
    one_place.bare(HISTORY)
    assert "--restore" in one_place.run(f"{STOPPED}; {plant}", WRITE_HERE).stderr
    assert "ran" not in one_place.bare(resume).split()


def test_a_rebase_can_be_finished_by_a_later_command_or_by_the_user(project):
    assert "bactrian" not in project.run(STOPPED, WRITE_HERE).stderr
    assert "bactrian" not in project.run("git rebase --continue", WRITE_HERE).stderr
    assert "only the lines" in project.run(f"{STOPPED}; echo exec false >> {TODO}", WRITE_HERE).stderr
    project.bare("git rebase --continue")
    assert project.bare("git log --format=%s") == "b\none\n"


def test_the_users_own_steps_stay_and_so_do_those_that_allow_write_names(one_place):
    one_place.bare(f"{HISTORY}; {STOPPED}; echo exec true >> {TODO}")
    succeeds(one_place, "mkdir hooks")
    succeeds(
        one_place, f"echo exec true >> {TODO}", {"filesystem": {"allowWrite": [".", ".git/rebase-merge"]}}
    )
    assert one_place.bare(f"grep -c ^exec {TODO}") == "2\n"


def test_a_cherry_pick_keeps_only_a_strategy_of_gits_own(one_place):
    one_place.bare("git init -q .")
    script = "mkdir -p .git/sequencer; git config -f .git/sequencer/opts options.strategy"
    succeeds(one_place, f"{script} ort")
    assert "--restore" in one_place.run(f"{script} /x", WRITE_HERE).stderr
    assert one_place.bare("cat .git/sequencer/opts") == "[options]\n"
