"""What people do all day must still work."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
from contextlib import contextmanager

import pytest
from support.confined import WRITE_HERE

COMMIT = (
    "echo x > new && mkdir d && git mv docs/old d && git add -A && git commit -qm two && git status --short"
)


@pytest.mark.parametrize("linked", [False, True], ids=["repository", "linked worktree"])
def test_git_add_and_commit(place, linked):
    main = "../outside" if linked else "."
    place.write({f"{main}/docs/AGENTS.md": "x", f"{main}/docs/old": "y"})
    place.bare(f"cd {main} && git init -q . && git add -A && git commit -qm one")
    if linked:
        place.bare("git -C ../outside worktree add -q ../work")
    done = place.run(COMMIT, WRITE_HERE)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert place.bare("git ls-tree -r --name-only HEAD").split() == ["d/old", "docs/AGENTS.md", "new"]
    place.assert_guarded(
        [f"touch {main}/.git/hooks/x", f"touch {main}/.git/config", "touch ../outside/x"], WRITE_HERE
    )


def test_mktemp_gives_a_private_folder_in_which_programs_run(place):
    done = place.run('d=$(mktemp -d) && cp /bin/true "$d" && "$d/true" && echo "$d"')
    assert done.returncode == 0 and not os.path.exists(done.stdout.strip())


PYTHON = """
import asyncio, multiprocessing, os, sys

async def main():
    child = await asyncio.create_subprocess_exec("echo", "4", stdout=asyncio.subprocess.PIPE)
    return int((await child.communicate())[0]) + await asyncio.to_thread(abs, -1)

with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(abs, [-1, -2]), asyncio.run(main()), os.isatty(os.openpty()[1]))
if sys.argv[1] == "True":
    with multiprocessing.get_context("fork").Manager() as manager:
        assert manager.list([1])[0] == 1
"""


@pytest.mark.parametrize("abi", ["", "5"], ids=["this kernel", "older kernel"])
def test_python_asyncio_and_multiprocessing(place, abi):
    with_manager = not abi and place.tells_sockets_apart()
    done = place.run(["python3", "-c", PYTHON, str(with_manager)], env=place.landlock(abi))
    assert (done.returncode, done.stdout) == (0, "[1, 2] 5 True\n"), done.stderr


def test_a_symlinked_settings_file_works_and_is_protected(place):
    place.write({"real.json": '{"filesystem": {"allowWrite": ["."]}}', "link.json": "-> real.json"})
    scripts = ["touch new", "echo > real.json", "rm link.json"]
    assert place.working(scripts, flags=["-s", "link.json"]) == scripts[:1]
    place.write({"~/.srt-settings.json": "-> ../work/real.json"})
    assert place.working(scripts[:2]) == scripts[:1]


def test_a_working_folder_under_tmp(place):
    assert place.work.is_relative_to(os.path.realpath("/tmp"))
    place.write({"../outside/file": "x"})
    assert place.run("pwd; cp ../outside/file .", WRITE_HERE).stdout == f"{place.work}\n"
    assert (place.work / "file").read_text() == "x"


def test_the_commands_own_flags_and_words_reach_it(one_place):
    words = ["--help", "-s", "--settings", "-c", "--", "a b", "$HOME", "", "*"]
    done = one_place.execute([one_place.bactrian, "sandbox", "printf", "[%s]", *words])
    assert done.stdout == "".join(f"[{word}]" for word in words)
    assert one_place.execute([one_place.bactrian, "sandbox", "-c", "echo $((1 + 2))"]).stdout == "3\n"


def test_streams_pass_through_and_can_be_opened_by_name(place):
    place.write({"../outside/log": ""})
    with open(place.outside / "log", "w") as log:
        subprocess.run(place.argv("cat > /dev/stdout"), **place.options(input="text", stdout=log), check=True)
    assert (place.outside / "log").read_text() == "text"
    done = place.run(["bash", "-c", "cat <(echo x); yes | head -1"])
    assert (done.stdout, done.stderr) == ("x\ny\n", "")


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("exit 0", 0),
        ("exit 7", 7),
        ("kill -TERM $$", 143),
        ("kill -KILL $$", 137),
        (["absent"], 127),
        (["/"], 126),
    ],
)
def test_the_exit_status_is_the_commands(place, command, code):
    assert place.run(command).returncode == code


@pytest.mark.parametrize(
    ("trap", "code"), [("-", 143), ("'echo got; exit 0'", 143), ("'echo got; exit 5'", 5)]
)
def test_sigterm_is_passed_on_and_is_never_a_success(place, trap, code):
    with place.start(f"trap {trap} TERM; sleep 60 & echo ready; wait") as process:
        process.terminate()
        assert (process.wait(30), process.stdout.read()) == (code, "" if trap == "-" else "got\n")


def test_sigint_stops_a_shell_that_waits_for_its_child(place):
    with place.start(["bash", "-c", "sh -c 'echo ready; exec sleep 60'; echo after"]) as process:
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stdout.read()) == (130, "")


@contextmanager
def on_terminal(place, argv, **more):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(["setsid", "--ctty", *argv], **place.options(**streams, **more)) as process:
        try:
            yield ours, process
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def read_until(terminal, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([terminal], [], [], 30)[0], seen
        seen += os.read(terminal, 4096)
    return seen


def test_a_terminal_is_resized_and_interrupted(place):
    script = (
        "trap 'stty size' WINCH; trap 'exit 9' INT; tty; echo ready > /dev/tty; while :; do sleep 0.02; done"
    )
    with on_terminal(place, place.argv(script)) as (terminal, process):
        assert b"/dev/console" in read_until(terminal, b"ready")
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 41, 97, 0, 0))
        read_until(terminal, b"41 97")
        os.write(terminal, b"\x03")
        assert process.wait(30) == 9


def test_an_interactive_shell_has_job_control_and_gives_the_terminal_back(place):
    argv = ["sh", "-c", '"$@"; read line; echo "after $line"', "-", *place.argv(["bash", "--norc", "-i"])]
    with on_terminal(place, argv) as (terminal, _):
        os.write(terminal, b"[[ $- = *m* ]] && echo jobs-$((1 + 1)); exit\n")
        read_until(terminal, b"jobs-2")
        os.write(terminal, b"more\n")
        read_until(terminal, b"after more")


@pytest.mark.parametrize("abi", ["", "5"], ids=["this kernel", "older kernel"])
def test_sharing_a_terminal_does_not_let_it_signal_the_caller(place, abi):
    outer = ["sh", "-c", "trap 'echo reached' ALRM; \"$@\"; echo finished", "-"]
    inner = ["sh", "-c", "trap '' ALRM; kill -ALRM 0"]
    with on_terminal(place, outer + inner) as (terminal, _):
        assert b"reached" in read_until(terminal, b"finished")
    with on_terminal(place, outer + place.argv(inner), env=place.landlock(abi)) as (terminal, _):
        assert b"reached" not in read_until(terminal, b"finished")


@pytest.mark.parametrize(("answer", "applied"), [(b"y\n", True), (b"n\n", False)])
def test_on_a_terminal_an_overlay_is_a_question(one_place, answer, applied):
    with on_terminal(one_place, one_place.argv("echo x > new", flags=["--overlay"])) as (terminal, process):
        assert b"+x" in read_until(terminal, b"for later: ")
        os.write(terminal, answer)
        assert process.wait(30) == 0
    assert (one_place.work / "new").exists() == applied
    assert one_place.tree(one_place.home / ".local/state/bactrian/overlays") == {}
