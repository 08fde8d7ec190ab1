"""Servers that npx, uvx and `uv run` start, with the real npm and uv, and a registry on loopback."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import CACHE, npm
from support.certificates import self_signed
from support.loopback import serving
from support.registries import Registry
from support.workspace import Workspace

pytestmark = pytest.mark.heavy
LAUNCHERS = {
    "npx": ["npx", "-y", "tiny-server@latest"],
    "npx -p": ["npx", "--package=tiny-server", "tiny"],
    "uvx": ["uvx", "tiny-server"],
    "uv run --with": ["uv", "run", "--with", "tiny-server", "tiny-server"],
    "uv run script": ["uv", "run", "script.py"],
    "uv run project": ["uv", "--directory", ".", "run", "main.py"],
}
START = "import tiny_server\ntiny_server.main()\n"


@pytest.fixture
def site(monkeypatch):
    if not (CACHE / "venv/bin/uv").exists():
        pytest.skip("run scripts/setup presets")
    with serving(Registry()) as site:
        site.answer.publish(site.url, "1.0.0")
        monkeypatch.setenv("PATH", f"{npm.NODE.parent}:{CACHE}/venv/bin:{os.environ['PATH']}")
        monkeypatch.setenv("npm_config_registry", site.url)
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"{site.url}/simple")
        yield site


def imported(tmp_path, launcher):
    space = Workspace(tmp_path)
    command, *words = LAUNCHERS[launcher]
    space.write("work/script.py", f'# /// script\n# dependencies = ["tiny-server"]\n# ///\n{START}')
    space.write("work/main.py", START)
    if "project" in launcher:
        space.write(
            "work/pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["tiny-server"]'
        )
    server = {
        "command": command,
        "args": [*words, "--key", "hunter2"],
        "cwd": "work",
        "env": {"TOKEN": "hunter2"},
    }
    space.write(".mcp.json", json.dumps({"mcpServers": {"s": server}}))
    assert space.run("init", "--from", ".mcp.json").returncode == 0
    space.configure(space.read("bactrian.lua") + 'allow { tool = "*" }')
    return space


def told(space, *names):
    return space.result("return { " + ", ".join(f's.variable{{ name = "{name}" }}' for name in names) + " }")


def forget_fetched():
    shutil.rmtree(Path(os.environ["XDG_DATA_HOME"]) / "bactrian")


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_it_is_fetched_at_trust_and_stays_pinned(tmp_path, site, launcher):
    space = imported(tmp_path, launcher)
    assert not site.seen
    assert "  packages: " in space.trust() and "hunter2" not in space.read("bactrian.lock")
    site.answer.publish(site.url, "2.0.0")
    site.seen.clear()
    assert told(space, "VERSION", "FOLDER", "WORDS") == ["1.0.0", str(space.folder / "work"), "--key hunter2"]
    assert not site.seen

    forget_fetched()  # as on a colleague's machine
    assert "`bactrian trust` fetches" in space.error("s.echo{}")
    space.trust()
    assert told(space, "VERSION") == ["1.0.0"]
    assert "changed packages" in space.run("trust", "--update").stdout
    assert told(space, "VERSION") == ["2.0.0"]


@pytest.mark.parametrize("launcher", ["npx", "uvx"])
def test_other_bytes_under_a_pinned_version_are_refused(tmp_path, site, launcher):
    space = imported(tmp_path, launcher)
    space.trust()
    forget_fetched()
    site.answer.replace_contents("1.0.0")
    done = space.run("trust")
    assert done.returncode == 1 and ("EINTEGRITY" in done.stderr or "Hash mismatch" in done.stderr), (
        done.stderr
    )


@pytest.mark.parametrize("launcher", ["npx", "uvx"])
def test_a_companys_own_authority_is_trusted_if_the_machine_trusts_it(tmp_path, site, monkeypatch, launcher):
    certificate, tls = self_signed(tmp_path, "DNS:localhost")
    with serving(Registry(), "localhost", tls) as mirror:
        mirror.answer.publish(mirror.url, "3.0.0")
        monkeypatch.setenv("npm_config_registry", mirror.url)
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"{mirror.url}/simple")
        space = imported(tmp_path, launcher)
        assert "certificate" in space.run("trust").stderr and not mirror.seen
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        space.trust()
    assert told(space, "VERSION") == ["3.0.0"]


def test_an_install_script_sees_no_secret_and_no_tool_changes_the_copy(tmp_path, site):
    space = imported(tmp_path, "npx")
    space.trust()
    program = Path(told(space, "SELF")[0]).resolve()
    assert (program.parent / "built").read_text() == "no token\n"
    data = os.environ["XDG_DATA_HOME"]
    grant = f'  sandbox = {{ filesystem = {{ allowWrite = {{ "{data}" }} }} }}, cwd'
    space.configure(space.read("bactrian.lua").replace("  cwd", grant))
    assert space.result(f'return s.touch{{ path = "{data}/other" }}') == "touched"
    assert "Errno" in space.error(f's.touch{{ path = "{program}" }}')


def test_a_package_that_does_not_exist(tmp_path, site):
    done = Workspace(tmp_path, 'mcp "s" { command = { "npx", "-y", "absent" } }').run("trust")
    assert done.returncode == 1 and "cannot be fetched" in done.stderr and "404" in done.stderr
