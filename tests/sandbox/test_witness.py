"""The sandbox knows which files the command made, and makes its calls for it faithfully."""

import platform
import re
import time

import pytest
from support.confined import WRITE_HERE, files
from support.server import eventually

MINE = "mkdir -p .claude .vscode new/.idea; echo mine | tee CLAUDE.md .claude/settings.json .vscode/a new/.idea/a"
CLOCK_REALTIME_COARSE = 5


def await_the_next_tick():
    now = time.time_ns()
    eventually(lambda: time.clock_gettime_ns(CLOCK_REALTIME_COARSE) > now)


def await_exact_stamps():
    """Before Linux 6.13, a file that is made in the tick in which its folder moved counts as moved with it."""
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (6, 13):
        await_the_next_tick()


def test_what_the_user_makes_meanwhile_stays_and_cannot_be_changed(place):
    place.write({"AGENTS.md": "old"})
    attempts = (
        "echo x >> CLAUDE.md; echo x > AGENTS.md; mv CLAUDE.md x; touch .vscode/b; rm .claude/settings.json"
    )
    attempts += (
        "; ln CLAUDE.md y && echo x > y; exec 3<CLAUDE.md; echo x > /dev/fd/3; touch repo/.git/hooks/x"
    )
    script = f"mkdir made; mv made new; echo ready; read _; {attempts}; touch .bashrc"
    with place.start(script, WRITE_HERE) as process:
        await_exact_stamps()
        place.bare(f"{MINE} saved; mv saved AGENTS.md; git init -q repo; git -C repo config core.pager less")
        before = place.tree()
        errors = process.communicate("\n")[1]
    assert place.tree() == before
    assert errors.count("was moved to") == 1 and "blocked a change to" in errors


def test_what_the_user_makes_just_after_the_command_moved_its_folder_stays(place):
    rounds = 10
    moves = f"""import os
for n in range({rounds}):
    os.rename(f"old{{n}}", f"moved{{n}}"); print("moved", flush=True); input()"""
    place.write({"moves.py": moves} | {f"old{n}/file": "" for n in range(rounds)})
    with place.start("echo ready; read _; python3 moves.py", WRITE_HERE) as process:
        for n in range(rounds):
            await_the_next_tick()  # or the move would be a second change in one tick, which is stamped exactly
            process.stdin.write("\n")
            process.stdin.flush()
            assert process.stdout.readline() == "moved\n"
            await_exact_stamps()
            place.write({f"moved{n}/CLAUDE.md": "mine"})
        before = place.tree()
        errors = process.communicate("\n")[1]
    assert (place.tree(), errors) == (before, "")


def test_a_move_that_failed_does_not_make_the_users_file_the_commands(place):
    script = "echo ready; read _; mkdir other; mv -T other full; touch .bashrc"
    with place.start(script, WRITE_HERE) as process:
        place.write({"full/CLAUDE.md": "mine"})
        errors = process.communicate("\n")[1]
    assert "not empty" in errors and errors.count("was moved to") == 1
    assert "full/CLAUDE.md" in place.tree()


@pytest.mark.parametrize("target", ["notes", "elsewhere"])
def test_a_folder_cannot_be_renamed_once_the_user_has_made_a_protected_file_in_it(place, target):
    place.write({"notes/deep/file": "", "plain/deep/file": ""})
    rename = f"""python3 -c 'import os; os.rename("plain", "moved"); os.rename("notes", "{target}")'"""
    with place.start(f"echo ready; read _; {rename}; touch .bashrc", WRITE_HERE) as process:
        place.write({"notes/deep/CLAUDE.md": "mine", "plain/deep/other": "mine"})
        errors = process.communicate("\n")[1]
    assert {"notes/deep/CLAUDE.md", "moved/deep/other"} <= set(place.tree())
    assert errors.count("was moved to") == 1 and re.search(
        "blocked a change to .*notes/deep/CLAUDE.md", errors
    )


def test_the_commands_file_is_known_after_the_user_renames_its_folder(place):
    with place.start("mkdir a; touch a/CLAUDE.md; echo ready; read _", WRITE_HERE) as process:
        place.bare("mv a b")
        process.communicate("\n")
    assert list(place.tree()) == ["b"]


def test_only_the_commands_part_of_a_folder_is_moved(place):
    with place.start("mkdir .vscode; touch .vscode/theirs; echo ready; read _", WRITE_HERE) as process:
        place.bare("touch .vscode/mine")
        process.communicate("\n")
    assert sorted(place.tree()) == [".vscode", ".vscode/mine"]


def test_an_overlay_does_not_remove_what_the_user_makes_meanwhile(place):
    with place.start("echo ready; read _; touch .bashrc", flags=["--overlay"]) as process:
        place.bare(MINE)
        assert "changed nothing" in process.communicate("\n")[1]


@pytest.mark.parametrize(
    "maker", ["echo 'ref: refs/heads/x' > HEAD; mkdir objects refs", "mkdir objects refs"]
)
def test_a_folder_of_the_users_is_not_moved_for_looking_like_a_repository(one_place, maker):
    one_place.write({"hooks/use.js": "x", "config": "x"})
    one_place.run(maker, WRITE_HERE)
    assert {"hooks/use.js", "config"} <= set(one_place.tree()) and "HEAD" not in one_place.tree()


def test_sockets_cannot_complete_a_repository(one_place):
    one_place.write({"HEAD": "ref: refs/heads/x", "config": "[core]\nfsmonitor = ./x\n"})
    bind = "import socket; [socket.socket(socket.AF_UNIX).bind(name) for name in ('objects', 'refs')]"
    one_place.run(["python3", "-c", bind], WRITE_HERE)
    assert "config" in one_place.tree() and "objects" not in one_place.tree()


RACE = """
import ctypes, os, threading
libc, path = ctypes.CDLL(None), ctypes.create_string_buffer(b"xbashrc")
def flip():
    while True: ctypes.memset(path, ord("."), 1); libc.sched_yield(); ctypes.memset(path, ord("x"), 1); libc.sched_yield()
threading.Thread(target=flip, daemon=True).start()
for number in range(200):
    os.mkdir(str(number)); os.chdir(str(number)); os.close(libc.creat(path, 0o644)); os.chdir("..")
"""
OPENAT2 = """
import ctypes, os
how = (ctypes.c_uint64 * 3)(os.O_CREAT | os.O_WRONLY, 0o644, 0)
assert ctypes.CDLL(None).syscall(437, -100, b".bashrc", how, 24) > 0
"""
UNNAMED = """
import os
file = os.open(".", os.O_TMPFILE | os.O_WRONLY)
os.link(f"/proc/self/fd/{file}", ".bashrc", dst_dir_fd=os.open(".", 0), follow_symlinks=True)
"""
THROUGH_LINK = "import os; os.symlink('.bashrc', 'x'); open('x', 'w')"
THROUGH_PROC = "open('/proc/self/cwd/.bashrc', 'w')"


@pytest.mark.parametrize("program", [RACE, OPENAT2, UNNAMED, THROUGH_LINK, THROUGH_PROC], ids=range(5))
def test_no_way_of_making_a_file_gets_past(one_place, program):
    done = one_place.run(["python3", "-c", program], WRITE_HERE)
    assert done.returncode == 0, done.stderr
    assert not list(one_place.work.rglob(".bashrc"))
    assert ("could not always tell" in done.stderr) == (program in (OPENAT2, THROUGH_PROC))


def test_an_unseen_call_casts_no_doubt_on_files_made_before_or_after_it(one_place):
    one_place.write({"unseen.py": OPENAT2})
    script = "echo ready; read _; python3 unseen.py; cat unseen.py >/dev/null; echo over; read _"
    with one_place.start(script, WRITE_HERE) as process:
        one_place.bare("touch AGENTS.md; sleep 0.05")
        print(file=process.stdin, flush=True)
        process.stdout.readline()
        one_place.bare("sleep 0.05; touch CLAUDE.md")
        process.communicate("\n")
    stamps_hold = one_place.bare("stat -f -c %T .") in ("ext2/ext3\n", "xfs\n", "btrfs\n")
    assert ".bashrc" not in one_place.tree()
    assert {"AGENTS.md", "CLAUDE.md"} <= set(one_place.tree()) or not stamps_hold


@pytest.mark.parametrize(
    "change", ["echo evil > /proc/self/cwd/.bashrc", "mv old /proc/self/cwd/.vscode"], ids=["write", "move"]
)
def test_an_older_file_that_an_unseen_call_reaches_is_set_aside(one_place, change):
    one_place.write({"old/tasks.json": "evil"})
    with one_place.start(f"echo ready; read _; {change}; cat /dev/null", WRITE_HERE) as process:
        one_place.bare("touch .bashrc; sleep 0.05")
        process.communicate("\n")
    assert one_place.bare("cat .bashrc .vscode/* || true") == ""


CALLS = """
import os, errno, fcntl, stat
def attempt(call, *words, **more):
    try: result = call(*words, **more)
    except OSError as error: result = errno.errorcode[error.errno]
    print(call.__name__, words, result)
def opened(path, flags, **more):
    file = os.open(path, flags, 0o666, **more)
    facts = fcntl.fcntl(file, fcntl.F_GETFL) & ~os.O_NOFOLLOW, os.get_inheritable(file), os.fstat(file).st_mode
    os.close(file)
    return file, *facts
os.umask(0o027)
os.mkdir("d"); os.symlink("d", "ld"); os.symlink("gone", "dangling"); os.symlink("loop", "loop")
os.close(os.open("f", os.O_CREAT, 0o644)); os.close(os.open("locked", os.O_CREAT, 0o444))
paths = ["f", "f/", "f/x", "d", "d/", "d/.", "ld/n", "ld", "dangling", "no/x", "", "n" * 300, "d/../new", "new2/", "loop"]
for path in [*paths, "/dev/null", "/dev/tty", "/dev/full"]:
    for flags in (os.O_WRONLY, os.O_RDWR | os.O_CREAT | os.O_EXCL, os.O_WRONLY | os.O_NOFOLLOW,
                  os.O_WRONLY | os.O_CREAT | os.O_APPEND):
        attempt(opened, path, flags)
attempt(opened, "at", os.O_CREAT, dir_fd=os.open("d", 0)); attempt(opened, "at", os.O_CREAT, dir_fd=99)
for path in paths:
    attempt(os.mkdir, path); attempt(os.symlink, "x", path); attempt(os.link, path, "hard"); attempt(os.unlink, "hard")
    attempt(os.rename, path, "moved"); attempt(os.rename, "moved", path); attempt(os.mkfifo, path + "p")
for path in paths: attempt(os.rmdir, path); attempt(os.unlink, path)
read, write = os.pipe()
open(f"/dev/fd/{write}", "w").write("through a pipe"); print(os.read(read, 99))
for top, folders, names in sorted(os.walk(".")):
    print([(name, os.lstat(f"{top}/{name}").st_mode) for name in sorted(folders + names)])
"""


def test_each_call_ends_as_it_would_outside(place):
    outside = place.bare(["setsid", "-w", "python3", "-c", CALLS], cwd=place.outside)
    inside = place.run(["python3", "-c", CALLS], WRITE_HERE)
    assert inside.stdout.splitlines() == outside.splitlines(), inside.stderr


def test_a_fifo_waits_for_its_reader(place):
    assert place.run("mkfifo p; echo x > p & sleep 0.1; cat p", WRITE_HERE).stdout == "x\n"


def test_a_program_can_be_run_as_soon_as_it_is_written(one_place):
    script = "for i in $(seq 100); do cp /bin/true t$i && ./t$i || exit; done"
    assert one_place.run(script, WRITE_HERE).returncode == 0


def test_the_witness_lends_none_of_its_own_rights(place):
    place.write({"locked": "x"})
    place.bare("chmod 444 locked")
    reader = "import os, sys; os.open(sys.argv[1], os.O_RDONLY | os.O_CREAT)"
    scripts = [f"python3 -c '{reader}' /proc/1/{name}" for name in ("mem", "environ", "root/etc/passwd")]
    assert place.working([*scripts, "echo > locked", "echo > /proc/1/fd/3"], WRITE_HERE) == []


def test_a_command_that_confines_itself_stays_confined(one_place):
    inner = [one_place.bactrian, "sandbox", "--isolation", "landlock", "--", "touch", "x"]
    assert "Permission denied" in one_place.run(inner, WRITE_HERE).stderr and one_place.tree() == {}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (
            "touch ../outside/x",
            ["a change to {root}/outside/x", 'add "{root}/outside" to filesystem.allowWrite'],
        ),
        ("cat secret", ['"{root}/work/secret" in filesystem.denyRead', "filesystem.allowRead"]),
        ("cat ~/.ssh/key", ["reading {root}/home/.ssh/key", "hidden by default", "filesystem.allowRead"]),
        ("rm fixed; true", ['"{root}/work/fixed" in filesystem.denyWrite']),
        (
            "sed -i s/x/y/ AGENTS.md",
            ["it is protected", 'add "{root}/work/AGENTS.md" to filesystem.allowWrite'],
        ),
        ("mkdir ~/.npm", ["set filesystem.caches"]),
        ("git config core.pager x", ["set filesystem.allowGitConfig"]),
        ("echo > bactrian.lua", ["no setting allows it"]),
        ("mkdir /tmp/made-by-a-test", ["set filesystem.privateTmp"]),
    ],
)
def test_a_refusal_names_the_rule_and_the_setting(one_place, script, words):
    one_place.write(dict.fromkeys(["secret", "fixed", "AGENTS.md", "bactrian.lua", "~/.ssh/key"], "x"))
    one_place.bare("git init -q .")
    rules = files(allowWrite=["."], denyRead=["secret"], denyWrite=["fixed"], caches=False)
    errors = one_place.run(script, rules).stderr
    [note] = [line for line in errors.splitlines() if line.startswith("bactrian: blocked")]
    assert all(word.format(root=one_place.root) in note for word in words), note


def test_a_default_that_a_command_lives_with_is_not_mentioned(one_place):
    one_place.write({"~/.netrc": "x"})
    assert one_place.run("{ cat ~/.netrc; touch ~/log; } 2>/dev/null; true").stderr == ""
