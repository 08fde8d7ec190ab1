"""--overlay: a copy-on-write layer, shown as a diff and then applied or dropped."""

import json
import random
import re

import pytest
from support.confined import files

START = dict.fromkeys(
    ["edit", "gone", "same", "mode", "file", "folder/a", "redo/a", "redo/b/c", "old/a"], "1\n"
)
START |= {"link": "-> edit", "escape": "-> ../outside"}
CHANGES = """set -e
echo 2 >> edit; rm gone; touch same; chmod 755 mode; ln -sf same link; mv old new
rm file; mkdir file; echo 3 > file/a; rm -r folder; echo 4 > folder
rm -r redo; mkdir -p redo/b; echo 1 > redo/a; rm escape; mkdir escape; echo 5 > escape/a
mkdir -p 'n ew/deep' empty; head -c 300 /dev/zero > 'n ew/deep/binary'; chmod 555 'n ew/deep'
"""


def overlay(place, script, settings=None):
    """Gives the kept overlay's id, and what was said."""
    done = place.run(script, settings, ["--overlay"])
    assert done.returncode == 0, done.stderr
    return re.search(r"--apply (\w+)", done.stderr)[1], done.stderr


def decide(place, *flags):
    return place.execute([place.bactrian, "sandbox", *flags])


def test_applying_gives_what_running_it_directly_would(place):
    place.write(START | {f"../home/direct/{name}": text for name, text in START.items()})
    before = place.tree()
    name, _ = overlay(place, CHANGES)
    assert place.tree() == before
    assert decide(place, "--apply", name).returncode == 0
    place.bare(CHANGES, cwd=place.home / "direct")
    assert place.tree() == place.tree(place.home / "direct")
    assert place.tree(place.outside) == {}
    assert "there is no overlay" in decide(place, "--apply", name).stderr


def test_the_diff_lists_each_change_and_dropping_makes_none(place):
    place.write(START)
    before = place.tree()
    name, said = overlay(place, CHANGES)
    assert "@@ -1,1 +1,2 @@\n 1\n+2\n" in said and "Binary, so not shown" in said
    changes = json.loads(decide(place, "--diff", name, "--json").stdout)["changes"]
    listed = {(change["path"].removeprefix(f"{place.work}/"), change["change"]) for change in changes}
    assert {("edit", "changed"), ("mode", "changed"), ("redo/b/c", "removed"), ("empty", "added")} <= listed
    assert not {"same", "redo/a"} & {path for path, _ in listed}
    assert decide(place, "--drop", name).returncode == 0
    assert place.tree() == before and place.tree(place.home / ".local/state/bactrian/overlays") == {}


def test_a_file_changed_since_the_diff_stops_it_all(place):
    place.write({"a": "1", "b": "1"})
    name, _ = overlay(place, "echo 2 > a; echo 2 > b")
    place.write({"b": "mine"})
    done = decide(place, "--apply", name)
    assert done.returncode == 2 and "no longer as the diff showed" in done.stderr
    assert (place.work / "a").read_text() == "1"
    assert "-mine" in decide(place, "--diff", name).stdout
    assert decide(place, "--apply", name).returncode == 0


def test_the_file_rules_hold_on_an_overlay(place):
    place.write({"d/AGENTS.md": "x", "secret": "x", "CLAUDE.md": "-> d/AGENTS.md"})
    settings = files(allowWrite=[".", "~"], denyRead=["secret"], denyWrite=["later"])
    refused = [
        "echo > d/AGENTS.md",
        "cat secret",
        "rm CLAUDE.md",
        "rm -r d",
        "ls ~/.local/state/bactrian/overlays",
    ]
    assert place.working(refused, settings, ["--overlay"]) == []
    name, _ = overlay(
        place, "mkdir -p .git/hooks; touch .git/hooks/x .bashrc later ~/new new; chmod 4755 new", settings
    )
    before = place.tree()
    assert decide(place, "--apply", name).returncode == 0
    assert set(place.tree()) - set(before) == {".git", "new"} and (place.home / "new").exists()
    assert (place.work / "new").stat().st_mode & 0o7777 == 0o755


def test_names_and_contents_cannot_forge_the_diff_or_hide_from_it(one_place):
    _, said = overlay(one_place, r"""printf '\033[2J\r\0evil\n' > "$(printf 'a\nremoved b')" """)
    assert "\x1b" not in said and "\nremoved" not in said and "evil" in said


@pytest.mark.parametrize(
    ("script", "reason"),
    [("truncate -s 9G big", "more than 8 GiB"), ("mkfifo fifo; touch .bashrc", "changed nothing")],
)
def test_what_cannot_be_shown_says_why(one_place, script, reason):
    assert reason in one_place.run(script, flags=["--overlay"]).stderr


def test_patch_agrees_with_the_diff(one_place):
    chance = random.Random(5)

    def lines(count):
        return [f"{chance.randrange(6)}\n" for _ in range(count)]

    pairs = [("".join(lines(3000)), "".join(lines(3000)))]  # too different for the search
    for _ in range(60):
        old = lines(chance.randrange(1, 50))
        new = list(old)
        for _ in range(chance.randrange(1, 6)):
            at = chance.randrange(len(new) + 1)
            new[at : at + chance.randrange(3)] = lines(chance.randrange(3))
        pairs.append(tuple("".join(text) + chance.choice(["", "", "end"]) for text in (old, new)))
    for number, (old, new) in enumerate(pairs):
        (one_place.work / str(number)).write_text(old)
        (one_place.outside / str(number)).write_text(new)
    one_place.hand_over()
    name, _ = overlay(one_place, "cp ../outside/* .")
    diff = decide(one_place, "--diff", name).stdout.replace(f"{one_place.work}/", "")
    one_place.bare(["patch", "-p0", "--fuzz=0", "--batch"], input=diff)
    assert one_place.tree() == one_place.tree(one_place.outside)
