"""Paths that are protected by their name."""

import re
import time
from pathlib import Path

import pytest
from support.confined import WRITE_HERE, files

SRT_FILES = (
    ".gitconfig .gitmodules .bashrc .bash_profile .zshrc .zprofile .profile .ripgreprc .mcp.json".split()
)
SRT_FOLDERS = [".vscode", ".idea", ".claude/commands", ".claude/agents", ".git/hooks"]
OTHERS = ["AGENTS.md", "CLAUDE.md", "claude.MD", ".claude/settings.json", "bactrian.lua", "bactrian.lock"]
NAMES = [*SRT_FILES, *(f"{folder}/file" for folder in SRT_FOLDERS), ".git/config", *OTHERS]
PLACES = ["", "a/lib/b/c/d/e/", "../outside/"]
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
    place.bare("until grep -qrs bashrc ~/.local/state/bactrian/set-aside-lists; do sleep 0.01; done")
    assert place.tree() == {}


def test_a_protected_link_keeps_itself_and_its_target(place):
    place.write({"CLAUDE.md": "-> docs/rules", "docs/rules": "x", ".bashrc": "-> later"})
    assert place.run("echo x > later", WRITE_HERE).returncode == 0
    assert sorted(place.tree()) == [".bashrc", "CLAUDE.md", "docs", "docs/rules"]
    place.assert_guarded(["echo > docs/rules", "mv docs other", "ln -sf /dev/null CLAUDE.md"], WRITE_HERE)


def test_naming_one_exactly_in_allow_write_opens_it_and_no_other(place):
    place.write(
        {".bashrc": "x", ".git/hooks/a": "x", ".vscode/sub/a": "x", "bactrian.lua": "x", "AGENTS.md": "x"}
    )
    named = [".bashrc", ".git/hooks", ".vscode/sub", "CLAUDE.md", "bactrian.lua"]
    settings = files(allowWrite=[".", "*.md", *named])
    opened = ["sed -i s/x/y/ .bashrc", "touch .git/hooks/b", "touch .vscode/sub/b", "touch CLAUDE.md"]
    assert place.working(opened, settings) == opened
    assert {".git/hooks/b", ".vscode/sub/b", "CLAUDE.md"} <= set(place.tree())
    place.assert_guarded(["touch .vscode/b", "echo > bactrian.lua", "echo > AGENTS.md"], settings)


def test_dependencies_are_left_alone_but_for_their_repositories(place):
    shipped = ["node_modules/a/.idea/x", "node_modules/@b/c/AGENTS.md", "../outside/x/text@v0.3.0/.vscode/x"]
    script = "".join(f"mkdir -p $(dirname {path}); echo x > {path}\n" for path in shipped)
    done = place.run(script, BOTH)
    assert done.stderr == "" and all((place.work / path).exists() for path in shipped)
    assert place.run("rm -r node_modules ../outside/x", BOTH).returncode == 0
    place.run(script + "mv node_modules/@b/c out; touch node_modules/CLAUDE.md", BOTH)
    place.run("cd node_modules/a; git init -q .; git config core.fsmonitor ./x", BOTH)
    assert not {"out/AGENTS.md", "node_modules/CLAUDE.md", "node_modules/a/.git/config"} & set(place.tree())


def test_a_project_that_lies_among_dependencies_is_protected(one_place):
    one_place.write({"vendor/mine/AGENTS.md": "x"})
    assert one_place.run("echo > AGENTS.md", WRITE_HERE, cwd=one_place.work / "vendor/mine").returncode != 0


def test_one_command_restores_what_was_set_aside(place):
    done = place.run("mkdir .vscode; echo a > .vscode/x; echo b > CLAUDE.md", WRITE_HERE)
    identity = re.search(r"bactrian sandbox --restore (\w+)", done.stderr)[1]
    listed = place.bare([place.bactrian, "sandbox", "--set-aside"]).splitlines()
    assert sorted(line.split("\t")[:2] for line in listed) == [
        [identity, str(place.work / name)] for name in (".vscode", "CLAUDE.md")
    ]
    place.write({"CLAUDE.md": "made since"})
    restored = place.execute([place.bactrian, "sandbox", "--restore", identity])
    assert place.bare("cat .vscode/x CLAUDE.md") == "a\nb\n"
    assert Path(re.search("what was there is now (.*)", restored.stderr)[1]).read_text() == "made since"
    assert place.execute([place.bactrian, "sandbox", "--restore", identity]).returncode == 2


def test_a_large_tree_is_indexed_and_a_change_is_still_found(one_place):
    one_place.write({f"{number % 20}/{number}/file": "x" for number in range(300)})
    time.sleep(0.05)  # a folder that changed within the clock's last tick is not indexed
    one_place.run("true", WRITE_HERE)
    [index] = (one_place.home / ".local/state/bactrian/indexes").iterdir()
    one_place.bare(
        "touch -r 3/3 stamp; touch 3/3/.bashrc; touch -r stamp 3/3; mkdir 4/4/d; touch 4/4/d/.zshrc"
    )
    scripts = ["echo > 3/3/.bashrc", "echo > 4/4/d/.zshrc", "mv 3 moved"]
    assert one_place.working(scripts, WRITE_HERE) == []
    index.write_bytes(index.read_bytes()[:-500] + bytes(500))
    one_place.assert_guarded(scripts, WRITE_HERE)


def test_the_settings_of_other_shells_and_editors_are_protected(one_place):
    paths = [
        "~/.config/fish/config.fish",
        "~/.config/nvim/init.lua",
        "~/.bash_aliases",
        ".exrc",
        ".zed/tasks.json",
    ]
    one_place.write(dict.fromkeys(paths, "x"))
    one_place.assert_guarded([f"echo > {path}" for path in paths], files(allowWrite=[".", "~"]))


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


def test_every_part_of_a_large_tree_is_searched(one_place):
    """It has enough folders for the search to use threads, and one with more names than a single read gives."""
    paths = [f"{number % 3}/{number % 40}/{number}/.bashrc" for number in range(400)]
    paths += [f"wide/{'n' * 200}{number}/AGENTS.md" for number in range(150)]
    one_place.write(dict.fromkeys(paths, "x"))
    script = [
        "python3",
        "-c",
        "import os, sys; print(sum(os.access(p, os.W_OK) for p in sys.argv[1:]))",
        *paths,
    ]
    for _ in ("without an index", "with one"):
        assert one_place.run(script, WRITE_HERE).stdout == "0\n"
    assert one_place.bare(script) == f"{len(paths)}\n"
