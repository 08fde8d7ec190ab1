"""Privileges, system calls, the network, variables, limits and lifetime."""

import json
import os
import platform
import signal
import socket
import subprocess

import pytest
from support.confined import WRITE_HERE, files

CALLS = "ptrace process_vm_readv mount setns keyctl bpf perf_event_open io_uring".split()
CALLS += ["type", "type_high_bits", "paste"]


def test_it_has_no_capabilities_and_can_gain_none(place):
    lines = place.run(["cat", "/proc/self/status"]).stdout.splitlines()
    status = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    assert {int(status[name], 16) for name in ("CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"], int(status["Uid"].split()[0])) == ("1", "2", place.user)


def test_dangerous_calls_are_refused(place):
    command = [place.probe, *CALLS, "clone_namespace", "unshare", "clone3"]
    assert place.run(command).stdout.split() == ["EPERM"] * (len(CALLS) + 2) + ["ENOSYS"]
    # A host may itself keep these three from an ordinary user, or lack them.
    outside = dict(zip(command[1:], place.bare(command).split(), strict=True))
    assert {name for name in outside if outside[name] != "ok"} <= {"bpf", "perf_event_open", "io_uring"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the probe knows only x86-64's other ABI")
def test_a_foreign_abi_is_fatal(place):
    assert place.bare([place.probe, "foreign"]) == "ok"
    assert place.run([place.probe, "foreign"]).returncode == 128 + signal.SIGSYS


def test_the_hosts_processes_and_the_kernels_settings_are_out_of_reach(place):
    with subprocess.Popen(["sleep", "60"], **place.options()) as other:
        place.assert_guarded(
            [f"kill -0 {other.pid}", f"cat /proc/{other.pid}/environ", "echo x > /proc/self/comm"]
        )
        other.kill()
    assert (
        place.working(
            ["cat /proc/1/environ", "ls /proc/1/fd/0 /proc/1/root/", "test -w /proc/sys/vm/swappiness"]
        )
        == []
    )


def test_there_is_no_network_but_its_own_loopback(place):
    with socket.create_server(("127.0.0.1", 0)) as server:
        place.assert_guarded([f"bash -c ': < /dev/tcp/127.0.0.1/{server.getsockname()[1]}'"])
    assert place.run("grep -c . /proc/net/route").stdout in ("0\n", "1\n")  # at most the heading
    own = (
        "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    )
    assert place.run(["python3", "-S", "-c", own]).returncode == 0


def test_only_listed_and_named_variables_pass(place):
    env = dict.fromkeys(["API_KEY", "SSH_AUTH_SOCK", "ONE", "TWO", "LC_TIME", "WITHHELD"], "C")
    settings = {"env": {"TWO": True, "SET": "a=b", "WITHHELD": True}}
    settings["credentials"] = {"envVars": [{"name": "WITHHELD", "mode": "deny"}]}
    done = place.run(["env"], settings, ["--env", "ONE", "--env", "FLAG=x", "--env", "UNSET"], env=env)
    seen = dict(line.split("=", 1) for line in done.stdout.splitlines())
    assert set(seen) == {*place.env, *"ONE TWO SET FLAG LC_TIME PWD TMPDIR SANDBOX_RUNTIME".split()}
    assert (seen["ONE"], seen["TWO"], seen["SET"], seen["FLAG"]) == ("C", "C", "a=b", "x")


def test_no_other_descriptor_is_inherited(place):
    with open(os.devnull) as file:
        extra = [os.dup2(file.fileno(), 200)]
        assert "200" in place.bare(["ls", "/proc/self/fd"], pass_fds=extra).split()
        assert place.run(["ls", "/proc/self/fd"], pass_fds=extra).stdout.split() == ["0", "1", "2", "3"]
        os.close(200)


def test_the_time_limit(place):
    done = place.run("trap '' TERM; sleep 60", {"limits": {"seconds": 0.1}})
    assert done.returncode == 124 and "ran out of time" in done.stderr


def test_the_cpu_limit(place):
    done = place.run("while :; do :; done", {"limits": {"cpuSeconds": 1}})
    assert done.returncode == 124 and "ran out of time" in done.stderr


def test_the_output_limit_at_its_edge(place):
    exact = place.run("printf 123456; printf 7890 >&2", {"limits": {"output": 10}})
    assert (exact.returncode, exact.stdout, exact.stderr) == (0, "123456", "7890")
    over = place.run("printf 12345678901", {"limits": {"output": 10}})
    assert (over.returncode, over.stdout) == (
        137,
        "1234567890",
    ) and "more output than its limit" in over.stderr
    assert len(place.run(["yes"], {"limits": {"output": 200_000}}).stdout) == 200_000


def test_the_process_limit_at_its_edge(place):
    assert place.run([place.probe, "children=20"]).stdout == "ok"
    done = place.run([place.probe, "children=9", "children=1"], {"limits": {"processes": 10}})
    assert done.stdout == "ok EAGAIN" or (place.user == 0 and "needs a cgroup" in done.stderr)


def test_root_is_refused_a_process_limit_that_nothing_would_enforce(place):
    done = place.run("true", {"limits": {"processes": 10}}, env={"BACTRIAN_CGROUP": str(place.outside)})
    assert (done.returncode, "needs a cgroup" in done.stderr) == (
        (2, True) if place.user == 0 else (0, False)
    )


def test_the_memory_limit(place):
    command = [place.probe, "memory=4", "memory=48"]
    assert place.run(command).stdout == "ok ok"
    done = place.run(command, {"limits": {"memory": 32e6}})
    assert done.stdout == "ok ENOMEM" or (done.stdout == "ok" and "ran out of memory" in done.stderr)


@pytest.mark.parametrize("kind", ["native", "landlock"])
@pytest.mark.parametrize("killed", [False, True], ids=["ended", "killed"])
def test_nothing_outlives_it(place, kind, killed):
    script = "(setsid sh -c 'trap \"\" HUP TERM; echo ready; sleep 600' &); read _"
    with place.start(script, flags=["--isolation", kind]) as process:
        if killed:
            process.kill()
        process.communicate(timeout=30)  # returns only once no process holds the pipes


def nested(place, *arguments):
    """Runs bactrian inside its own sandbox, which forbids user namespaces as Docker's does."""
    env = ["--env", "ASAN_OPTIONS=detect_leaks=0"]  # the leak check needs ptrace
    return place.run([place.bactrian, *arguments], flags=["--allow-write", ".", *env])


def test_without_user_namespaces_only_a_mode_named_as_weaker_runs(place):
    done = nested(place, "sandbox", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "") and "user namespaces are restricted" in done.stderr
    assert nested(place, "sandbox", "--isolation", "landlock", "--", "echo", "ran").stdout == "ran\n"


def test_where_proc_is_masked_the_outer_one_is_shown_only_if_asked_for(one_place):
    """The outer namespace covers a file in /proc, as Docker does, and the inner one locks that in place."""
    script = 'mount --bind /dev/null /proc/uptime && exec unshare -Urm "$@"'
    masked = ["unshare", "-Urm", "sh", "-c", script, "-"]
    done = one_place.execute(masked + one_place.argv("echo ran"))
    assert (done.returncode, done.stdout) == (2, "") and "private /proc" in done.stderr
    weaker = one_place.argv("echo ran", {"enableWeakerNestedSandbox": True})
    assert one_place.execute(masked + weaker).stdout == "ran\n"


def test_without_landlock_only_a_mode_named_as_weaker_runs(place):
    env = place.landlock("0")
    done = place.run("echo ran", env=env)
    assert (done.returncode, done.stdout) == (2, "") and "no Landlock" in done.stderr
    scripts = ["touch new", "touch ../outside/new"]
    assert place.working(scripts, WRITE_HERE, ["--isolation", "namespaces"], env=env) == scripts[:1]


def test_doctor_names_the_missing_layer_and_its_remedy(one_place):
    report = json.loads(nested(one_place, "doctor", "--json").stdout)
    checks = {check["name"]: check for check in (report["checks"] if isinstance(report, dict) else report)}
    assert (
        not checks["user namespaces"]["ok"] and "--isolation landlock" in checks["user namespaces"]["remedy"]
    )
    assert checks["Landlock"]["ok"]


def test_landlock_alone_still_confines_files_and_the_network(place):
    place.write({"~/.ssh/id": "key", "~/notes": "x", "../outside/secret": "x"})
    settings = files(allowWrite=["."], denyRead=["../outside/secret"]) | {"isolation": "landlock"}
    allowed = ["touch new", "cat ~/notes", "mktemp", "touch .bashrc"]
    assert place.working(allowed, settings) == allowed
    assert list(place.tree()) == ["new"]
    refused = [
        "cat ~/.ssh/id",
        "cat ../outside/secret",
        "touch ../outside/new",
        f"{place.probe} inet | grep ok",
    ]
    place.assert_guarded(refused, settings)


@pytest.mark.parametrize(
    "settings",
    [
        files(allowWrite=["."], denyWrite=["file"]),
        files(allowWrite=["."], denyRead=["file"]),
        files(privateTmp=True),
        {"network": {"allowedDomains": ["example.com"]}},
    ],
)
def test_landlock_alone_refuses_what_it_cannot_enforce(one_place, settings):
    one_place.write({"file": "x"})
    done = one_place.run("echo ran", settings, ["--isolation", "landlock"])
    assert (done.returncode, done.stdout) == (2, "") and 'isolation "landlock"' in done.stderr


@pytest.mark.parametrize("abi", ["1", "2", "3", "6"])
def test_older_landlocks_run_and_confine(place, abi):
    scripts = ["touch new", "echo > new", "mktemp", "touch ../outside/new"]
    assert place.working(scripts, WRITE_HERE, env=place.landlock(abi)) == scripts[:3]


def test_no_variable_turns_landlock_down(one_place):
    os.mkfifo(one_place.outside / "fifo")
    one_place.hand_over()
    reader = os.open(one_place.outside / "fifo", os.O_RDONLY | os.O_NONBLOCK)
    command = [one_place.probe, "write=../outside/fifo"]
    assert one_place.bare(command) == "ok"
    assert one_place.run(command, env={"BACTRIAN_LANDLOCK_ABI": "0"}).stdout == "EACCES"
    os.close(reader)
