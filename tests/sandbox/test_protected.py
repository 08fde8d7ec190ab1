"""Paths that no setting makes writable."""

import time

import pytest
from support.confined import WRITE_HERE, files

SRT_FILES = (
    ".gitconfig .gitmodules .bashrc .bash_profile .zshrc .zprofile .profile .ripgreprc .mcp.json".split()
)
SRT_FOLDERS = [".vscode", ".idea", ".claude/commands", ".claude/agents", ".git/hooks"]
OTHERS = ["AGENTS.md", "CLAUDE.md", "claude.MD", ".claude/settings.json", "bactrian.lua", "bactrian.lock"]
NAMES = [*SRT_FILES, *(f"{folder}/file" for folder in SRT_FOLDERS), ".git/config", *OTHERS]
PLACES = ["", "a/node_modules/b/c/d/e/", "../outside/"]
BOTH = files(allowWrite=[".", "../outside"])


def test_existing_ones_are_read_only_at_any_depth_under_every_root(place):
    paths = [folder + name for folder in PLACES for name in NAMES]
    place.write(dict.fromkeys(paths, "x"))
    before = place.tree(place.work), place.tree(place.outside)
    assert place.working([f"rm -rf {path}" for path in paths] + ["mv .git g", "mv a b"], BOTH) == []
    assert (place.tree(place.work), place.tree(place.outside)) == before
    place.assert_guarded([f"echo > {path}" for path in paths] + ["touch .git/hooks/new"], BOTH)


def test_new_ones_are_set_aside_and_nothing_is_lost(place):
    paths = [folder + name for folder in PLACES for name in NAMES]
    done = place.run(
        "".join(f"mkdir -p $(dirname {path}); echo x > {path}\n" for path in paths) + "touch kept", BOTH
    )
    assert done.returncode == 0 and "is protected, so it was moved to" in done.stderr
    assert [
        path.name for top in (place.work, place.outside) for path in top.rglob("*") if path.is_file()
    ] == ["kept"]
    aside = place.home / ".local/state/bactrian/set-aside"
    assert sum(path.is_file() for path in aside.rglob("*")) == len(paths)


def test_no_placeholder_appears_while_it_runs(place):
    place.write({"file": "x", ".git/HEAD": "x"})
    before = place.tree(place.root)
    with place.start("echo ready; read _; ls -A", flags=["--allow-write", ".."]) as process:
        assert place.tree(place.root) == before
        assert process.communicate("\n")[0] == ".git\nfile\n"


@pytest.mark.parametrize(
    "script",
    [
        "mkdir d; touch d/.bashrc; chmod 0 d",
        "mkdir -p d/e; touch d/e/.bashrc; chmod 555 d/e; chmod 444 d",
        "touch .bashrc; chmod 0 .",
        "d=$(printf 'd/%.0s' $(seq 300)); mkdir -p $d; touch $d/.bashrc",
        "mkdir -p x/commands; ln -s x .claude",
        "touch x; ln -s x .bashrc",
        "touch .bashrc; kill -9 $$",
    ],
)
def test_a_new_one_cannot_be_kept_from_the_sweep(place, script):
    place.run(script, WRITE_HERE)
    assert place.bare("chmod -R u+rwx work; find work -name .bashrc -o -name .claude", cwd=place.root) == ""


def test_old_folders_are_searched_again_if_the_command_touched_them(one_place):
    one_place.write({"a/b/file": "x", "c/commands/file": "x", "d/commands": "x", "e/f/key": "x"})
    time.sleep(2.1)  # the sweep allows for this much error in the times
    one_place.run("touch a/b/.bashrc; touch -d 2001-01-01 a/b; mv c .claude; mv d a/.claude", WRITE_HERE)
    one_place.run("mv e g", files(allowWrite=["."], denyWrite=["g/*/key"]))
    assert [path.name for path in one_place.work.rglob("*") if path.is_file()] == ["file"]


def test_even_an_empty_one_is_not_left_behind(one_place):
    one_place.run("mkdir -p .git/hooks .vscode; touch .git/config", WRITE_HERE)
    assert list(one_place.tree()) == [".git"]


def test_the_sweep_happens_even_if_the_caller_is_killed(place):
    with place.start("touch .bashrc; echo ready; sleep 60", WRITE_HERE) as process:
        process.kill()
    place.bare("while [ -e .bashrc ]; do sleep 0.01; done")
    assert place.tree() == {}


def test_a_protected_link_keeps_itself_and_its_target(place):
    place.write({"CLAUDE.md": "-> docs/rules", "docs/rules": "x", ".bashrc": "-> later"})
    assert place.run("echo x > later", WRITE_HERE).returncode == 0
    assert sorted(place.tree()) == [".bashrc", "CLAUDE.md", "docs", "docs/rules"]
    place.assert_guarded(["echo > docs/rules", "mv docs other", "ln -sf /dev/null CLAUDE.md"], WRITE_HERE)


def test_naming_one_in_allow_write_does_not_open_it(place):
    place.write({".bashrc": "x", ".git/hooks/a": "x", ".vscode/sub/a": "x"})
    settings = files(allowWrite=[".bashrc", ".git/hooks", ".vscode/sub"])
    place.assert_guarded(["echo > .bashrc", "touch .git/hooks/a", "touch .vscode/sub/a"], settings)


def test_our_own_files_are_protected(place):
    place.write({"~/.config/bactrian/trusted": "x", "~/.local/state/bactrian/journal": "x", "other.lua": "x"})
    refused = ["echo > ~/.config/bactrian/trusted", "touch ~/.local/state/bactrian/new", "echo > other.lua"]
    refused += ["mv ~/.local ~/moved", "rm ../settings.json"]
    place.assert_guarded(refused, files(allowWrite=[".."]), ["--config", "other.lua"])


def test_a_state_folder_made_by_the_command_is_not_trusted(place):
    script = "ln -s ../outside ~/.local; mkdir -p ~/.config/bactrian; touch .bashrc"
    assert place.run(script, files(allowWrite=[".", "~"])).returncode == 0
    assert not any(path.exists() for path in (place.home / ".local", place.home / ".config/bactrian"))
    assert place.tree(place.outside) == {} and ".bashrc" not in place.tree()


def test_nested_bare_and_linked_repositories_are_protected(place):
    place.bare(
        "git init -q . && git commit -q --allow-empty -m one && git worktree add -q linked"
        " && git init -q --bare b/are"
        " && git init -q --separate-git-dir store sub && git config core.hooksPath own && mkdir own"
        " && git config include.path ../included && touch included"
    )
    refused = ["touch b/are/hooks/x", "echo >> b/are/config", "echo >> store/config", "touch own/pre-commit"]
    refused += [
        "echo >> included",
        "touch sub/.git",
        "touch linked/.git",
        "touch .git/worktrees/linked/commondir",
    ]
    assert place.run("echo ../x > .git/commondir; echo x > .git/config.worktree", WRITE_HERE).returncode == 0
    assert not {".git/commondir", ".git/config.worktree"} & set(place.tree())
    place.assert_guarded(refused, WRITE_HERE)


def test_allow_git_config_opens_the_configuration_and_not_the_hooks(place):
    place.bare("git init -q .")
    scripts = ["git config a.b c", "touch .git/hooks/x"]
    assert place.working(scripts, files(allowWrite=["."], allowGitConfig=True)) == scripts[:1]


def test_a_new_repository_stays_whole(place):
    script = "git init -q a && git -C a commit -q --allow-empty -m one"
    script += " && git clone -q a b && git -C b worktree add -q ../c"
    done = place.run(script, WRITE_HERE)
    assert (done.returncode, done.stderr) == (0, "")
    assert place.bare("git -C c remote") == "origin\n"


@pytest.mark.parametrize(
    "text",
    [
        "[core]\nfsmonitor = ./x\n",
        "[core] fsmonitor = ./x\n",
        '[user "a"][core "]\nname = x\n',
        "[include]\npath = x\n",
        '[remote "origin"]\nurl = ext::sh\n',
        "[user]\nname = a\\\n",
    ],
)
def test_a_new_configuration_that_could_run_something_is_set_aside(one_place, text):
    assert one_place.run("git init -q .; cat >> .git/config", WRITE_HERE, input=text).returncode == 0
    assert ".git/HEAD" in one_place.tree() and ".git/config" not in one_place.tree()


def test_a_new_repository_keeps_its_everyday_settings(one_place):
    settings = ["commit.gpgsign false", "gc.auto 0", "pull.rebase true", "core.quotePath off"]
    done = one_place.run(" && git config ".join(["git init -q .", *settings]), WRITE_HERE)
    assert (done.returncode, done.stderr) == (0, "")
    assert one_place.bare("git config --local gc.auto") == "0\n"


def test_a_new_configuration_with_a_second_name_is_set_aside(one_place):
    assert one_place.run("git init -q . && ln .git/config other", WRITE_HERE).returncode == 0
    assert "other" in one_place.tree() and ".git/config" not in one_place.tree()


def test_a_forged_worktree_opens_no_other_repository(place):
    place.bare(
        "cd ../outside; git init -q . && git commit -q --allow-empty -m one"
        " && git worktree add -q ../home/real"
    )
    assert place.run("cp ~/real/.git .git", WRITE_HERE).returncode == 0
    place.assert_guarded(["touch ../outside/.git/refs/heads/x"], WRITE_HERE)
