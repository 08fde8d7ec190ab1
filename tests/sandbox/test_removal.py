"""A protected path can be removed together with the folder that holds it, and in no other way."""

import pytest
from support.confined import WRITE_HERE, files

CLONE = """git init -q deps/clone && cd deps/clone && mkdir -p .claude .vscode .husky/_ docs
echo x | tee AGENTS.md .claude/settings.json .vscode/a .husky/_/h docs/rules plain && ln -s docs/rules CLAUDE.md
git add -A && git commit -qm one && git config core.hooksPath .husky/_"""
REMOVERS = [
    "rm -rf deps",
    "find deps -delete",
    "python3 -c 'import shutil; shutil.rmtree(\"deps\")'",
    "find deps -depth | perl -nle '(-d && !-l ? rmdir : unlink) or die'",
    "git init -q . && git clean -qffd && rm -rf .git",
]


def succeeds(place, script, settings=WRITE_HERE):
    done = place.run(script, settings)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("script", REMOVERS)
def test_a_clone_goes_whole(place, script):
    place.bare(CLONE)
    succeeds(place, script)
    assert place.tree() == {}


def test_so_does_one_that_the_user_made_meanwhile(one_place):
    with one_place.start("echo ready; read _; rm -rf deps", WRITE_HERE) as process:
        one_place.bare(CLONE)
        assert process.communicate("\n")[1] == ""
    assert one_place.tree() == {}


def test_on_an_overlay_it_is_part_of_the_diff(one_place):
    one_place.bare(CLONE)
    before = one_place.tree()
    done = one_place.run("rm -rf deps && ls", flags=["--overlay"])
    assert (done.returncode, done.stdout) == (0, "") and "AGENTS.md" in done.stderr
    assert one_place.tree() == before


def test_what_takes_its_place_is_judged_as_new(one_place):
    one_place.bare(CLONE)
    one_place.bare(CLONE, cwd=one_place.outside)
    succeeds(one_place, "rm -rf deps/clone && git clone -q ../outside/deps/clone deps/clone")
    assert one_place.bare("cd deps/clone; git status --short; cat AGENTS.md") == "x\n"
    planted = (
        "rm -rf deps; git init -q deps/clone; cd deps/clone; echo evil | tee AGENTS.md .git/hooks/pre-commit"
    )
    assert one_place.run(planted, WRITE_HERE).stdout == "evil\n"
    assert one_place.bare("grep -rl evil . || true") == ""


def test_while_its_folder_stays_it_stays_and_that_is_reported(one_place):
    one_place.bare(CLONE)
    script = "cd deps/clone; find . -name AGENTS.md -delete; rm -r .vscode .git/hooks; echo evil > AGENTS.md"
    done = one_place.run(script, WRITE_HERE)
    assert done.returncode != 0 and "AGENTS.md: it is protected" in done.stderr
    assert one_place.bare("cd deps/clone; cat AGENTS.md .vscode/a; ls .git/hooks").startswith("x\nx\napply")


def test_rmdir_takes_nothing_with_it(one_place):
    one_place.write({"sub/AGENTS.md": "x"})
    assert one_place.run("rmdir sub", WRITE_HERE).returncode != 0 and "sub/AGENTS.md" in one_place.tree()


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("bactrian.lua", {}),
        ("AGENTS.md", {"denyWrite": ["sub/AGENTS.md"]}),
        ("AGENTS.md", {"denyWrite": ["sub/absent"]}),
        ("AGENTS.md", {"denyRead": ["sub/AGENTS.md"]}),
    ],
)
def test_another_rule_keeps_the_folder(one_place, name, rules):
    one_place.write({f"sub/{name}": "x"})
    one_place.assert_guarded(["rm -r sub"], files(allowWrite=["."], **rules))


def test_what_a_link_from_elsewhere_leads_to_stays(one_place):
    one_place.write({"CLAUDE.md": "-> sub/AGENTS.md", "sub/AGENTS.md": "x"})
    one_place.assert_guarded(["rm -r sub"], WRITE_HERE)


def test_the_projects_own_repository_keeps_its_hooks_and_settings(one_place):
    one_place.bare("git init -q .")
    assert one_place.run("rm -rf .git ../work", files(allowWrite=[".."])).returncode != 0
    assert {".git/config", ".git/hooks"} <= set(one_place.tree())


def test_a_worktree_goes_whole(place):
    place.bare(f"{CLONE} && git worktree add -q linked")
    done = place.run("git worktree remove linked", WRITE_HERE, cwd=place.work / "deps/clone")
    assert (done.returncode, done.stderr) == (0, "")
    assert not {"deps/clone/linked", "deps/clone/.git/worktrees"} & set(place.tree())


def test_a_worktree_that_is_not_writable_stays_whole(place):
    place.bare("git init -q . && git commit -q --allow-empty -m one && git worktree add -q ../outside/linked")
    succeeds(place, "git gc -q")
    assert place.run("git worktree remove ../outside/linked", WRITE_HERE).returncode != 0
    assert place.bare("git -C ../outside/linked status --short --branch") == "## linked\n"
