"""Caches, registries, debuggers and devices."""

import os
import shutil
import stat

import pytest
from support.confined import WRITE_HERE, files

NPMRC = """registry=https://me:hunter2@npm.example.com/
@team:registry = https://team.example.com/ ; hunter2
//npm.example.com/:_authToken=hunter2
_auth=hunter2
"""


def test_a_cache_lasts_for_the_same_writable_folders_only(place):
    write, read = 'mkdir -p "$GOCACHE"; echo {} > "$GOCACHE/x"', 'cat "$GOCACHE/x"'
    place.run(write.format("kept"), WRITE_HERE)
    place.run(write.format("poison"), WRITE_HERE, ["--overlay"])
    place.run(write.format("poison"), files(caches=True))
    assert place.run(read, WRITE_HERE).stdout == "kept\n"
    assert place.run(read, files(allowWrite=["../outside"])).stdout == ""
    assert not (place.home / ".cache").exists()


def test_a_cache_cannot_hide_a_repository(one_place):
    script = 'git init -q --separate-git-dir "$GOCACHE" . && git config core.fsmonitor ./x'
    assert one_place.run(script, WRITE_HERE).returncode == 0
    assert "fsmonitor" not in one_place.bare("git config --list")


def test_with_no_network_the_hosts_downloads_are_read(one_place):
    one_place.write({"~/go/pkg/mod/x": ""})
    script = 'echo "${GOPATH-unset}"'
    assert one_place.run(script, WRITE_HERE).stdout == "unset\n"
    assert "/caches/" in one_place.run(script, WRITE_HERE, ["--allow-domain", "example.com"]).stdout


def test_a_registry_is_kept_without_its_token(place):
    place.write({"~/.npmrc": NPMRC})
    env = {"PIP_INDEX_URL": "https://me:hunter2@pip.example.com/simple"}
    seen = place.run("cat ~/.npmrc; env", WRITE_HERE, env=env).stdout
    assert "hunter2" not in seen and "registry=https://npm.example.com/\n" in seen
    assert "@team:registry = https://team.example.com/" in seen and "=https://pip.example.com/simple" in seen
    assert place.run("cat ~/.npmrc", files(allowRead=["~/.npmrc"])).stdout == NPMRC
    done = place.run("cat ~/.npmrc", files(denyRead=["~/.npmrc"]))
    assert done.stdout == "" and "will not use the registry" in done.stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".config/pip/pip.conf", "[global]\nindex-url = https://me:hunter2@own.example.com/simple\n"),
        (".config/uv/uv.toml", '[[index]]\nurl = "https://hunter2@own.example.com/simple"\n'),
        (".config/go/env", "GOPROXY=https://a.example.com,https://me:hunter2@own.example.com/\n"),
        (".cargo/config.toml", '[registries.a]\nindex = "ssh://git@own.example.com/"\ntoken = "hunter2"\n'),
        (".yarnrc.yml", "npmRegistryServer: https://own.example.com/\nnpmAuthToken: hunter2\n"),
        (".m2/settings.xml", "<servers><value>hunter2</value></servers><url>https://own.example.com/</url>"),
    ],
)
def test_other_package_managers_keep_their_registry_too(one_place, name, text):
    path = f"~/{name}"
    one_place.write({path: text})
    seen = one_place.run(f"cat {path}").stdout
    assert "hunter2" not in seen and "own.example.com/" in seen and ("git@" in seen) == ("git@" in text)
    assert one_place.run(f"cat {path}", files(allowRead=[path])).stdout == text
    one_place.write({"~/ignored": f"/{name}"})
    assert one_place.run(f"cat {path}", files(ignoreFiles=["~/ignored"])).stdout == ""


def test_a_command_that_may_have_failed_for_want_of_a_login_is_told_so(one_place):
    one_place.write({"~/.npmrc": NPMRC, "~/.pip/pip.conf": "[global]\n"})
    network = ["--allow-domain", "example.com"]
    [line] = one_place.run("cat ~/.npmrc ~/.pip/pip.conf; false", flags=network).stderr.splitlines()
    assert ".npmrc was shown without its logins" in line and "allowRead" in line
    for script, flags in (("cat ~/.npmrc", network), ("false", network), ("cat ~/.npmrc; false", [])):
        assert one_place.run(script, flags=flags).stderr == ""


TRACE = "import ctypes, sys; sys.exit(ctypes.CDLL(None).ptrace({}, {}, 0, 0) != 0)"


def test_ptrace_is_for_the_commands_own_processes_and_only_when_asked_for(place):
    own, of_init = (f"python3 -c '{TRACE.format(*words)}'" for words in ((0, 0), (16, 1)))
    assert place.working([own, of_init]) == []
    assert place.working([own, of_init], flags=["--allow-ptrace"]) == [own]


@pytest.mark.heavy
def test_a_debugger_and_address_sanitizer(one_place):
    if not shutil.which("gdb"):
        pytest.skip("gdb is not installed")
    one_place.write({"a.c": "int main(void) { return 0; }"})
    script = "gcc -g -fsanitize=address a.c && ./a.out && gdb -batch -ex 'break main' -ex run a.out"
    assert one_place.run(script, WRITE_HERE).returncode != 0
    assert "Breakpoint 1, main" in one_place.run(script, WRITE_HERE, ["--allow-ptrace"]).stdout


def test_a_named_device_opens(one_place):
    if os.geteuid() != 0:
        pytest.skip("only root can make a device")
    device = one_place.outside / "zero"
    os.mknod(device, stat.S_IFCHR | 0o666, os.stat("/dev/zero").st_rdev)
    device.chmod(0o666)
    script = "head -c 1 ../outside/zero && echo > ../outside/zero"
    one_place.assert_guarded([script])
    assert one_place.run(script, flags=["--allow-device", "../outside/z*"]).returncode == 0


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"allowWrite": ["/dev/absent"]}, "allowDevices"),
        ({"allowWrite": ["absent"]}, "does not exist"),
        ({"allowDevices": ["/dev/absent"]}, "does not exist"),
        ({"allowWrite": ["*.log"]}, "nothing matches it"),
        ({"denyRead": ["$HOME/x"]}, "a variable is not expanded"),
        ({"denyRead": ["~other/x"]}, "only ~/"),
        ({"denyRead": ["!x"]}, "negated"),
        ({"denyWrite": ["*.{a,b}"]}, "braces"),
        ({"denyWrite": ["x "]}, "space"),
        ({"denyRead": ["/dev/zero"]}, "one of its own"),
        ({"allowDevices": ["."]}, "is a folder"),
    ],
)
def test_a_path_that_gives_nothing_is_reported_once(one_place, rules, words):
    [line] = one_place.run("true", files(**rules)).stderr.splitlines()
    assert words in line


@pytest.mark.parametrize("variable", ["NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE", "UV_CONFIG_FILE"])
def test_a_registry_that_the_environment_leads_to_is_kept(one_place, variable):
    one_place.write({"../outside/rc": "registry = https://me:hunter2@own.example.com/\n"})
    env = {variable: f"{one_place.outside}/rc", "CARGO_REGISTRIES_A_TOKEN": "hunter2"}
    env["CARGO_REGISTRIES_A_INDEX"] = "sparse+https://me:hunter2@cargo.example.com/"
    seen = one_place.run(f'cat "${variable}"; env', WRITE_HERE, env=env).stdout
    assert "hunter2" not in seen and "own.example.com" in seen and "cargo.example.com" in seen
