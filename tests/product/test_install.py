"""Installed outside the checkout, the command, the libraries and the Python package all work."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT
from support.models import ScriptedModels

pytestmark = pytest.mark.heavy


def output_of(*words, **options):
    done = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    staged = tmp_path_factory.mktemp("staged")
    output_of("make", "-s", "install", f"DESTDIR={staged}", "PREFIX=/opt/bactrian", "SANITIZE=", cwd=ROOT)
    return staged / "opt/bactrian"


def run_the_main_job(command, folder):
    plan = "send{ to = 'bob@example.com', body = llm.ask('Summarise', inbox{}) } return 'sent'"
    with ScriptedModels(plans=[plan], answers=["Lunch"]) as models:
        output_of(command, "init", cwd=folder)
        with (folder / "bactrian.lua").open("a") as config:
            config.write(models.config())
        output_of(command, "trust", cwd=folder)
        assert json.loads(output_of(command, "run", "Tell Bob.", "--json", cwd=folder))["result"] == "sent"


def test_the_installed_command_runs_the_main_job(prefix, tmp_path):
    run_the_main_job(prefix / "bin/bactrian", tmp_path)
    assert "@" not in (prefix / "share/man/man1/bactrian.1").read_text().splitlines()[0]


@pytest.mark.parametrize("static", [False, True])
def test_the_c_example_builds_against_the_installation(prefix, tmp_path, static):
    env = os.environ | {
        "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
    }
    flags = output_of(
        "pkg-config",
        f"--define-variable=prefix={prefix}",
        f"--define-variable=libdir={prefix}/lib",
        "--cflags",
        "--libs",
        *["--static"] * static,
        "bactrian",
        "jansson",
        env=env,
    ).split()
    flags = ["-l:libbactrian.a" if static and flag == "-lbactrian" else flag for flag in flags]
    output_of(
        "cc",
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Werror",
        ROOT / "examples/embedding/host.c",
        *flags,
        "-o",
        tmp_path / "host",
    )
    assert ("libbactrian.so.0" in output_of("readelf", "-d", tmp_path / "host")) != static
    assert (
        output_of(tmp_path / "host", tmp_path / "state", env=env)
        == "waiting: account came from ticket\ndenied: 0 refunds were made\n"
    )


def test_the_archive_has_only_the_public_symbols(prefix):
    def symbols(*words):
        return set(output_of("nm", "--defined-only", "--format=just-symbols", *words).split())

    assert symbols("-g", prefix / "lib/libbactrian.a") == symbols("-D", prefix / "lib/libbactrian.so")


def test_completion_offers_commands_and_flags(prefix):
    def offered(*words):
        script = (
            f'source "$0"; COMP_WORDS=("$@"); COMP_CWORD={len(words)}; _bactrian; echo "${{COMPREPLY[*]}}"'
        )
        return output_of(
            "bash",
            "-c",
            script,
            prefix / "share/bash-completion/completions/bactrian",
            prefix / "bin/bactrian",
            *words,
        ).split()

    assert offered("ap") == ["approve"] and offered("exec", "--in") == ["--input", "--instructions"]


ASKS = """
import bactrian, sys
with bactrian.Agent(config_text=sys.argv[1]) as agent:
    assert agent.exec("return llm.ask('?', 'x')").result == "read"
print(bactrian.__file__)
"""


def a_reader_is_jailed():
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if (
                "bactrian-reader" in os.readlink(status.with_name("exe"))
                and "Seccomp:\t2" in status.read_text()
            ):
                return True
    return False


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["clone", "wheel", "git"])
def test_pip_installs_the_package_and_the_command(tmp_path, monkeypatch, source):
    pip, target = [sys.executable, "-m", "pip", "--quiet"], str(ROOT)
    shutil.rmtree(ROOT / "build/python", ignore_errors=True)
    if source == "wheel":
        output_of(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (target,) = tmp_path.glob("bactrian-*-py3-none-linux_*.whl")
    # That one builds from nothing, so it skips the optimiser.
    target, env = (
        (f"git+{ROOT.as_uri()}", os.environ | {"CFLAGS": "-O0 -w"}) if source == "git" else (target, None)
    )
    output_of(*pip, "install", "--no-deps", "--target", tmp_path / "site", target, env=env)
    with ScriptedModels(answers=lambda _: "read" if a_reader_is_jailed() else "not jailed") as models:
        used = output_of(
            sys.executable,
            "-c",
            ASKS,
            models.config(),
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        )
    assert used.startswith(str(tmp_path / "site"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    run_the_main_job(tmp_path / "site/bin/bactrian", tmp_path)
