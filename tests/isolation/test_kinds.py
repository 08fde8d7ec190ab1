"""One behaviour suite, run on every kind of isolation with its real runtime."""

import contextlib
import fcntl
import json
import os
import pty
import re
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path

import pytest
from support import BACTRIAN, ROOT
from support.kept import Console, Refused
from support.kinds import KINDS, PATH, build_image, build_probes, isolation
from support.processes import descendants
from support.project import Project
from support.websites import BIG, make_certificate, website

pytestmark = pytest.mark.heavy
LINUX = [kind for kind in KINDS if kind != "wasm"]
NOBODY = 65534
every_kind = pytest.mark.parametrize("kind", KINDS)
every_linux = pytest.mark.parametrize("kind", LINUX)


@pytest.fixture(scope="module")
def shared():
    """Any user may read it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def probes(shared):
    return build_probes(shared)


@pytest.fixture(scope="module")
def image(shared):
    return build_image(shared / "image")


@pytest.fixture(autouse=True)
def runtimes(monkeypatch):
    monkeypatch.setenv("PATH", PATH)


class Box:
    def __init__(self, kind, probe, image, folder):
        self.probe, self.folder, self.program = probe, folder, BACTRIAN
        self.settings = {"isolation": isolation(kind, image)}

    def command(self, arguments, flags=()):
        """Text is for the shell, and a list is for the probe."""
        (self.folder.parent / "settings.json").write_text(json.dumps(self.settings, default=str))
        command = ["/bin/sh", "-c", arguments] if isinstance(arguments, str) else [self.probe, *arguments]
        return [self.program, "sandbox", "--settings", "../settings.json", *flags, "--", *command]

    def run(self, arguments, flags=(), stdin="", **options):
        command = self.command(arguments, flags)
        text = isinstance(stdin, str)
        return subprocess.run(
            command, cwd=self.folder, input=stdin, capture_output=True, text=text, **options
        )

    def start(self, arguments, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
        return subprocess.Popen(self.command(arguments), cwd=self.folder, **streams)

    def console(self, **options):
        return Console(folder=self.folder, settings=self.settings, **options)


@pytest.fixture
def box(kind, probes, image, tmp_path):
    (tmp_path / "wörk space").mkdir()
    return Box(kind, probes[kind], image, tmp_path / "wörk space")


def lay(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(Path(name).name)


@every_kind
def test_streams_and_exit_status(box):
    done = box.run(["cat", "42"], stdin=BIG)
    assert (done.returncode, done.stderr) == (42, b"errors")
    assert done.stdout == BIG


@every_kind
def test_arguments_and_variables(box):
    assert box.run(["echo", "--help", "", "a b", "é", "--"]).stdout == "[--help][][a b][é][--]"
    variables = {**os.environ, "NAMED": "x=y z", "SECRET": "1"}
    assert box.run(["env", "NAMED", "SECRET"], ["--env", "NAMED"], env=variables).stdout == "[x=y z][unset]"


@every_kind
def test_a_missing_command(box):
    box.probe = "./missing"
    done = box.run([])
    assert done.returncode == 127 and "./missing: command not found" in done.stderr


@every_kind
def test_file_rules(box):
    here = box.folder
    lay(here, "plain", "secret/key", "secret/open", "out/a.env", "out/kept", "out/old", "out/.git/hooks/hook")
    (here / "out/link").symlink_to("../secret/key")
    box.settings["filesystem"] = {
        "denyRead": ["secret", "**/*.env"],
        "allowRead": ["secret/open"],
        "allowWrite": ["out"],
        "denyWrite": ["out/kept"],
    }
    expected = {
        "rplain": "plain",
        f"r{here}/secret/open": "open",
        f"r{here}/secret/key": "refused",
        f"r{here}/out/a.env": "refused",
        f"r{here}/out/link": "refused",
        "wout/new": "done",
        f"d{here}/out/old": "done",
        f"w{here}/plain": "refused",
        f"w{here}/secret/new": "refused",
        f"w{here}/out/kept": "refused",
        f"w{here}/out/.git/hooks/hook": "refused",
        f"w{here}/out/.bashrc": "done",
    }
    done = box.run(["files", *expected])
    assert dict(zip(expected, done.stdout.split(), strict=True)) == expected
    assert (here / "out/new").read_text() == "written" and (here / "plain").read_text() == "plain"
    assert not (here / "out/old").exists() and not (here / "out/.bashrc").exists()


@every_kind
def test_the_overlay(box):
    lay(box.folder, "old")
    done = box.run(["files", f"w{box.folder}/old"], ["--overlay"])
    assert "+written" in done.stdout + done.stderr
    assert (box.folder / "old").read_text() == "old"


@every_kind
def test_a_signal_ends_it_and_nothing_is_left(box):
    with box.start(["sleep"]) as process:
        assert process.stdout.readline() == b"asleep\n"
        inside = descendants(process.pid)
        process.terminate()
        assert process.wait() in (128 + signal.SIGTERM, -signal.SIGTERM)
    assert inside and not [each for each in inside if Path(f"/proc/{each}").exists()]


@every_kind
def test_limits_on_time_and_output(box):
    box.settings["limits"] = {"seconds": 0.5}
    assert box.run(["sleep"]).returncode == 124
    box.settings["limits"] = {"output": 100_000}
    done = box.run(["flood"], stdin=b"")
    assert done.returncode != 0 and len(done.stdout) == 100_000


@every_kind
def test_the_limit_on_cpu(box):
    box.settings["limits"] = {"cpuSeconds": 1}
    assert box.run(["spin"]).returncode == 124


@every_kind
def test_the_limit_on_memory(box):
    box.settings["limits"] = {"memory": 48 << 20}
    assert box.run(["memory", "8"]).returncode == 0
    assert box.run(["memory", "220"]).returncode != 0


@pytest.mark.parametrize("kind", ["native", "container", "microvm"])
def test_the_limit_on_processes(box):
    box.settings["limits"] = {"processes": 4}
    done = box.run("for i in 1 2 3 4 5 6; do /bin/sleep 60 & echo $i; done")
    assert done.stdout.split() == ["1", "2", "3"]


@every_linux
def test_the_network_rules(box, tmp_path):
    certificate = make_certificate(tmp_path)
    with website() as site, website() as other, website(certificate) as secure:
        assert box.run(f"curl -s http://{site.address}/").returncode == 7
        box.settings["network"] = {
            "allowedDomains": [site.address, secure.address, "api.localhost"],
            "tlsTerminate": {"extraCaCertPaths": [certificate]},
        }
        box.settings["credentials"] = {
            "envVars": [{"name": "KEY", "mode": "mask", "injectHosts": ["api.localhost"]}]
        }
        script = f"""curl -s --noproxy '*' http://{site.address}/big http://{other.address}/ \\
            --next -sf http://{other.address}/ --next -s -H "X-Key: $KEY" https://api.localhost:{secure.port}/"""
        done = box.run(script, stdin=b"", env={**os.environ, "KEY": "the real key"})
        assert done.stdout == BIG + b"hello\n"
        assert f"blocked {other.address}: it is not in network.allowedDomains".encode() in done.stderr
        assert (len(site.requests), other.requests) == (1, [])
        assert secure.requests[0]["headers"]["X-Key"] == "the real key"


@every_linux
def test_no_privileges_and_no_way_to_the_hosts_sockets_or_pipes(box):
    os.mkfifo(box.folder / "pipe")
    pipe = os.open(box.folder / "pipe", os.O_RDWR | os.O_NONBLOCK)
    with socket.socket(socket.AF_UNIX) as server, contextlib.chdir(box.folder), open(pipe, "rb", 0) as reader:
        server.bind("socket")
        server.listen()
        server.setblocking(False)
        script = """grep CapEff /proc/self/status; unshare -U true || echo no namespaces
            curl -s -m 1 --unix-socket socket http://localhost/; echo x 1<>pipe"""
        assert box.run(script).stdout == "CapEff:\t0000000000000000\nno namespaces\n"
        assert reader.read(1) is None
        with pytest.raises(BlockingIOError):
            server.accept()


@every_linux
def test_ordinary_work(box):
    box.settings["filesystem"] = {"allowWrite": ["."]}
    git = "git -c user.name=Emma -c user.email=emma@example.com -c gc.auto=0 -c maintenance.auto=0"
    subprocess.run(["git", "init", "-q", "--template="], cwd=box.folder, check=True)
    done = box.run(
        f"set -e; echo a >$(mktemp); echo a >file; ls -l file >/dev/stdout; git add -A; {git} commit -qm one"
    )
    assert (done.returncode, done.stderr) == (0, "") and done.stdout.startswith("-rw-")
    assert b" one" in subprocess.check_output(["git", "log", "--oneline"], cwd=box.folder)


@every_linux
def test_a_handled_signal_and_a_closed_output(box):
    with box.start("trap 'exit 3' TERM; echo ready; while :; do /bin/sleep 0.1; done") as process:
        assert process.stdout.readline() == b"ready\n"
        process.terminate()
        assert process.wait() == 3
    with box.start("exec /usr/bin/yes") as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.wait() in (128 + signal.SIGPIPE, -signal.SIGPIPE)


@every_linux
def test_a_terminal_that_is_resized(box):
    outer, inner = pty.openpty()
    before = termios.tcgetattr(inner)

    def resize(rows):
        fcntl.ioctl(outer, termios.TIOCSWINSZ, struct.pack("4H", rows, 80, 0, 0))

    def expect(text):
        seen = b""
        while text not in seen:
            seen += os.read(outer, 100)

    resize(24)
    script = (
        "trap 'stty size; read line; echo got $line; exit' WINCH; stty size; while :; do /bin/sleep 0.1; done"
    )
    streams = {"stdin": inner, "stdout": inner, "stderr": inner, "start_new_session": True}
    with box.start(script, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0), **streams):
        expect(b"24 80")
        resize(50)
        expect(b"50 80")
        os.write(outer, b"typed\r")
        expect(b"got typed")
    assert termios.tcgetattr(outer) == before
    os.close(outer)
    os.close(inner)


@every_kind
def test_a_kept_sandbox(box, kind):
    lay(box.folder, "secret")
    box.settings["filesystem"] = {"allowWrite": ["."], "denyRead": ["secret"]}
    with box.console(spares=1) as console:
        kept, other = console.create(), console.create()
        kept.act("write", path="/dev/shm/tmp/note", content="remembered")
        kept.act("write", path="made/file", content="é")
        seen = kept.act("run", argv=[box.probe, "files", "r/dev/shm/tmp/note", f"r{box.folder}/made/file"])
        assert (seen["stdout"], seen["isolation"]) == ("remembered\né\n", kind)
        (box.folder / "made/file").write_text("changed outside")
        assert kept.act("read", path="made/file")["content"] == "changed outside"
        assert kept.act("run", argv=[box.probe, "sleep"], seconds=0.2)["ending"] == "time"
        assert kept.act("run", argv=[box.probe, "cat", "5"], input="in")["code"] == 5
        assert other.act("stat", path="/dev/shm/tmp/note")["type"] == "missing"
        with pytest.raises(Refused, match="cannot read secret"):
            kept.act("read", path="secret")


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
@every_linux
def test_an_ordinary_user(box, kind, shared, image):
    box.program = shutil.copy(BACTRIAN, shared)
    box.folder = shared / kind
    box.folder.mkdir()
    os.chown(box.folder, NOBODY, NOBODY)
    image.chmod(0o755)
    box.settings |= {"filesystem": {"allowWrite": ["."]}, "limits": {"memory": 48 << 20}}
    user = {
        "user": NOBODY,
        "group": NOBODY,
        "extra_groups": [],
        "env": {"HOME": "/nonexistent", "PATH": "/usr/bin"},
    }
    done = box.run(f"echo a >file; {box.probe} memory 220 || echo limited", **user)
    assert done.stdout == "limited\n", done.stderr
    assert (box.folder / "file").stat().st_uid == NOBODY


@pytest.mark.parametrize("kind", ["gvisor", "microvm"])
def test_it_has_a_kernel_of_its_own(box):
    assert box.run("cat /proc/version").stdout.split()[2] != os.uname().release


@pytest.mark.parametrize("kind", ["container", "gvisor"])
def test_a_root_file_system_of_its_own(box, tmp_path):
    lay(tmp_path / "root", "etc/os-release")
    lay(box.folder, "secret")
    source = Path(__file__).with_name("probe.c")
    subprocess.run(["cc", "-static", source, "-o", tmp_path / "root/probe"], check=True)
    box.probe = "/probe"
    box.settings["isolation"]["rootfs"] = "../root"
    box.settings["filesystem"] = {"allowWrite": ["."], "denyRead": ["secret"]}
    done = box.run(["files", "r/etc/os-release", "r/etc/passwd", "w/etc/new", "wnew", "rsecret"])
    assert done.stdout.split() == ["os-release", "refused", "refused", "done", "refused"]
    assert (box.folder / "new").exists()


@pytest.mark.parametrize("kind", ["microvm"])
def test_restored_machines_differ_and_know_the_time(box):
    script = "read id </proc/sys/kernel/random/uuid; echo $id; /bin/date +%s"
    start = time.time()
    first, second = box.run(script).stdout.split(), box.run(script).stdout.split()
    assert first[0] != second[0]
    assert start - 2 <= int(first[1]) <= time.time() + 2


@pytest.mark.parametrize("kind", ["microvm"])
def test_a_machine_larger_than_the_snapshot_boots_afresh(box):
    box.settings["limits"] = {"memory": 1200 << 20}
    assert int(box.run("read name size unit </proc/meminfo; echo $size").stdout) > 1200 << 10


@pytest.mark.parametrize("kind", ["wasm"])
def test_wasm_runs_only_modules(box):
    done = box.run("echo ran")
    assert (done.returncode, done.stdout) == (126, "") and "WebAssembly module" in done.stderr


def test_labels_choose_the_depth(tmp_path):
    example = re.search(r"```lua\n(.*?)```", (ROOT / "docs/isolation.md").read_text(), re.S)[1]
    plan = "local own = run{ script = 'uname -r' } return { own, run{ script = input.script } }"
    report = Project(tmp_path, example).exec(plan, "--input", 'script="uname -r"')
    assert [call["isolation"] for call in report["calls"]] == ["native", "gvisor"]
    assert [release.strip() == os.uname().release for release in report["result"]] == [True, False]


@every_linux
def test_the_shell_tool_runs_the_same_plan(box, kind, image):
    where = f'{{ kind = "microvm", image = "{image}" }}' if kind == "microvm" else f'"{kind}"'
    project = Project(box.folder, f"shell {{ isolation = {where} }}")
    report = project.exec(
        "shell{ command = 'echo kept >$TMPDIR/a' } return shell{ command = 'cat $TMPDIR/a' }.stdout"
    )
    assert (report["result"], report["calls"][1]["isolation"]) == ("kept\n", kind)


def test_doctor_reports_each_kind(image):
    state = Path(os.environ["XDG_STATE_HOME"], "bactrian")
    state.mkdir(parents=True)
    (state / "microvm").symlink_to(image)
    report = subprocess.run([BACTRIAN, "doctor"], capture_output=True, text=True).stdout.splitlines()
    for kind in KINDS[1:]:
        assert [line for line in report if kind in line and "ran a command" in line], report
