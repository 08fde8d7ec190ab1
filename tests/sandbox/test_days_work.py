"""A day's work in a project of each toolchain leaves the same tree in the sandbox as outside."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import projects
from support.confined import WRITE_HERE
from support.loopback import serving

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(900)]

TOOLS = {"npm": "npm", "go": "go", "pip": "python3", "uv": "uv", "cargo": "cargo", "maven": "mvn"}
ORIGIN = """git init -q . && git add -A && git commit -qm one && git checkout -qb next
echo two > AGENTS.md && git commit -qam two && git checkout -q main && git update-server-info"""
DATES = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2024-01-01T00:00:00Z")


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def folder_of(tool, programs):
    """One in which an ordinary user can run the tool, wherever it was installed."""
    found = shutil.which(tool, path=f"/usr/bin:{os.environ['PATH']}:{Path(sys.executable).parent}")
    if not found:
        pytest.skip(f"{tool} is not installed")
    if tool == "cargo":
        root = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
        if not root.startswith("/usr") and not (programs / "rust").exists():
            for part in ("bin", "lib"):
                shutil.copytree(Path(root, part), programs / "rust" / part, copy_function=link_or_copy)
        return Path(root, "bin") if root.startswith("/usr") else programs / "rust/bin"
    if tool == "uv":
        shutil.copy(found, programs)
        return programs
    return Path(found).parent


def in_sandbox(place, steps, address):
    for step in steps:
        done = place.run(step, WRITE_HERE | {"network": {"allowedDomains": [address]}, "env": list(DATES)})
        assert done.returncode == 0 and "bactrian:" not in done.stderr, step + done.stdout + done.stderr


def in_shell_tool(place, steps, address):
    """Only the first two steps are given the network, so each of those is approved."""
    config = place.root / "bactrian.lua"
    passed = ", ".join(map(json.dumps, DATES))
    config.write_text(f'shell {{ folder = "work", sandbox = {{ env = {{ {passed} }} }} }}')
    grants = [f', network = {{ "{address}" }}'] * 2 + [""] * (len(steps) - 2)
    calls = [f"shell{{ command = [[{step} ]]{grant} }}" for step, grant in zip(steps, grants, strict=True)]
    flags = ["--config", config, "--json"]
    done = place.execute([place.bactrian, "exec", "-", *flags], input=f"return {{ {', '.join(calls)} }}")
    while (report := json.loads(done.stdout))["status"] == "waiting":
        done = place.execute([place.bactrian, "approve", report["approval"], *flags])
    assert report["status"] == "done", report
    for result in report["result"]:
        assert result["code"] == 0 and "bactrian:" not in result["stderr"], result


def outcome(place):
    """Build products hold times and the cache's path, so only their names count."""
    names = "find . -path ./.git -prune -o -path './target/debug/*' -prune -o -printf '%p %y %m\\n' | sort"
    return place.bare(f"{names}; git status --short; git log --format='%H %D'; cat .git/config").splitlines()


@pytest.mark.parametrize("toolchain", TOOLS)
def test_it_leaves_the_same_tree(one_place, programs, toolchain):
    place = one_place
    place.seconds = 240
    place.env["PATH"] = f"{folder_of(TOOLS[toolchain], programs)}:{place.env['PATH']}"

    def answer(request):
        on_disk = place.outside if request.path.startswith("/.git/") else projects.MAVEN_REPOSITORY
        path = on_disk / request.path[1:].partition("?")[0]
        body = path.read_bytes() if path.is_file() else project.registry.get(request.path)
        request.reply(404 if body is None else 200, body or b"", {"Content-Type": "text/html"})

    with serving(answer) as registry:
        project = getattr(projects, toolchain)(registry.url)
        own = {
            "AGENTS.md": "one\n",
            ".vscode/settings.json": "{}",
            ".gitignore": "node_modules\nout\ntarget\n",
        }
        place.write(
            {f"../outside/{name}": text for name, text in (project.files | own).items()} | project.home
        )
        place.env |= project.env | DATES
        place.bare(ORIGIN, cwd=place.outside)
        steps = [
            f"git clone -q {registry.url}/.git .",
            project.install,
            project.test,
            "git checkout -qb topic origin/main && echo x > notes && git add -A && git commit -qm notes",
            "git rebase -q origin/next",
            project.test,
            "echo y >> notes && git commit -qam more",
        ]
        outcomes = []
        for way in (in_sandbox, in_shell_tool):
            way(place, steps, registry.url.removeprefix("http://"))
            outcomes.append(outcome(place))
            place.bare("find . -mindepth 1 -delete")
        assert not any((place.home / name).exists() for name in (".cache", ".npm", "go", ".m2/repository"))
        place.bare(" && ".join(steps))
        assert outcomes == [outcome(place)] * 2


def test_headless_chromium(one_place):
    folder_of("chromium", None)
    one_place.write({"page.html": "<script>document.write('a' + 'b')</script>"})
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking"
    script = f"chromium {flags} --dump-dom {(one_place.work / 'page.html').as_uri()}"
    done = one_place.run(script, WRITE_HERE)
    assert "ab</body>" in done.stdout, done.stderr
    one_place.write({"bactrian.lua": "shell {}"})
    plan = f"print(shell{{ command = [[{script}]] }}.stdout)"
    done = one_place.execute([one_place.bactrian, "exec", "-", "--config", "bactrian.lua"], input=plan)
    assert "ab</body>" in done.stdout, done.stderr
