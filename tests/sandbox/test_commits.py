"""A commit that one command made does not pass for the user's in a later sandbox."""

import re
import shutil

import pytest
from support.confined import WRITE_HERE, files

HISTORY = """git init -q . && mkdir docs && echo one | tee AGENTS.md docs/rules plain && git add -A && git commit -qm one
git checkout -qb next && echo two > AGENTS.md && ln -s docs/rules CLAUDE.md && git add -A && git commit -qm two
git checkout -q main"""
# Commits a file without ever writing it, and prints the commit.
PLANT = """plant() (export GIT_INDEX_FILE=$TMPDIR/index; git read-tree $2
  git update-index --add --cacheinfo 100644,$(echo evil | git hash-object -w --stdin),$1
  git commit-tree -m planted -p $2 $(git write-tree))
loose() { git rev-parse $1 | sed "s|..|.git/objects/&/|"; }
"""
BRANCH = "git branch evil $(plant AGENTS.md main)"


@pytest.fixture
def project(one_place):
    one_place.bare(HISTORY)
    return one_place


def run(place, script, settings=WRITE_HERE):
    done = place.run(PLANT + script, settings)
    assert done.returncode == 0, done.stderr
    return done.stderr


def forget(place):
    shutil.rmtree(place.home / ".local/state/bactrian/commits")


def obeyed(place):
    return place.bare("cat AGENTS.md CLAUDE.md .vscode/tasks.json .claude/settings.json 2>/dev/null; true")


@pytest.mark.parametrize(
    "commands",
    [
        [BRANCH],
        ["git branch evil $(plant .vscode/tasks.json main)"],
        ["git branch evil $(plant docs/rules next)"],
        ["git tag -am x evil $(plant AGENTS.md main)"],
        ["git branch evil $(plant plain $(plant AGENTS.md main~0))", "git branch -f evil evil~"],
        [f"{BRANCH}; git pack-refs --all; git gc -q"],
        ["plant AGENTS.md main > hash", "git branch evil $(cat hash)"],
        [f"{BRANCH}; chmod 0 .git/refs/heads/evil", "chmod 644 .git/refs/heads/evil"],
        [f"{BRANCH}; echo $(loose evil:) > lost; mv $(cat lost) tree", "mv tree $(cat lost)"],
        [
            f"{BRANCH}; echo $(loose evil) > lost; mv $(cat lost) true; cp $(loose main) $(cat lost)",
            "mv -f true $(cat lost)",
        ],
        [
            "p=$(plant AGENTS.md main); git branch evil $(plant plain $p); echo $p > .git/shallow",
            "rm .git/shallow",
        ],
        [
            "c=$(plant AGENTS.md main); git init -q --bare node_modules/a; git push -q node_modules/a $c:refs/heads/evil",
            "git fetch -q node_modules/a evil:evil",
        ],
    ],
)
def test_a_later_command_cannot_check_it_out(project, commands):
    for script in commands:
        run(project, script)
    assert "is protected" in run(project, "git checkout -q evil") and "evil" not in obeyed(project)
    project.bare("git checkout -qf main")
    forget(project)
    assert run(project, "git checkout -q evil") == "" and "evil" in obeyed(project)


def test_it_is_reported_and_the_users_commit_on_top_does_not_vouch_for_it(project):
    assert re.search(r"new commit \w{12} in .* changes AGENTS.md, which is protected", run(project, BRANCH))
    project.bare("git branch -f evil $(git commit-tree -m mine -p evil evil^{tree})")
    assert "put back" in run(project, "git checkout -q evil")


def test_once_the_user_has_taken_it_git_may_check_it_out(project):
    run(project, BRANCH)
    project.bare("git checkout -q evil")
    assert run(project, "git checkout -q main") + run(project, "git checkout -q evil") == ""
    assert obeyed(project) == "evil\n"


@pytest.mark.parametrize(
    ("before", "script", "settings"),
    [
        ("echo mine > AGENTS.md", "git commit -qam mine", WRITE_HERE),
        ("printf 'mine\\r\\n' > AGENTS.md", "git -c core.autocrlf=input commit -qam mine 2>&1", WRITE_HERE),
        ("true", "echo mine > AGENTS.md; git commit -qam mine", files(allowWrite=[".", "AGENTS.md"])),
        (
            "echo mine > AGENTS.md; git commit -qam mine; git branch -D next",
            "git commit -q --amend -m x",
            WRITE_HERE,
        ),
        (
            "git checkout -q next; echo mine > AGENTS.md; git commit -qam mine; git checkout -q main",
            "echo b > plain; git commit -qam b; git cherry-pick main..next",
            WRITE_HERE,
        ),
    ],
)
def test_a_commit_of_the_users_own_version_is_trusted(project, before, script, settings):
    project.bare(before)
    assert run(project, script, settings) == ""
    project.bare("git checkout -qf $(git rev-list --max-parents=0 main)")
    assert run(project, "git checkout -q main") == "" and obeyed(project).startswith("mine\n")


def test_what_was_pulled_is_trusted_later_without_the_remote(one_place):
    one_place.bare(HISTORY, cwd=one_place.outside)
    assert run(one_place, "git clone -q ../outside .") == ""
    one_place.bare("echo three > AGENTS.md; git commit -qam three", cwd=one_place.outside)
    assert run(one_place, "git fetch -q") == ""
    shutil.rmtree(one_place.outside)
    assert run(one_place, "git merge -q origin/main") == "" and obeyed(one_place) == "three\n"


def test_what_the_user_commits_meanwhile_is_the_users(project):
    with project.start("echo ready; read _; mkdir hooks", WRITE_HERE) as process:
        project.bare(f"TMPDIR=../outside; TMPDIR=$(realpath $TMPDIR); {PLANT}{BRANCH}")
        assert process.communicate("\n")[1] == ""
    assert run(project, "git checkout -q evil") == ""


def test_a_commit_that_could_not_be_examined_is_examined_later(project):
    script = "echo b > plain; git commit -qam b; echo $(loose main:) > lost; mv $(cat lost) tree"
    assert "could not be examined" in run(project, script)
    assert run(project, "mv tree $(cat lost); git tag x") == ""
    assert project.tree(project.home / ".local/state/bactrian/commits/unexamined") == {}
    assert run(project, "git checkout -q next") + run(project, "git checkout -q main") == ""
