"""Runs the examples of the pages that have no test beside their own part, and checks every page's links.

A lua block that opens with `-- NAME.lua` is saved under that name. In a console block each `$` line is run, and the
lines under it must be among what it prints, in order, with `...` standing for anything. A python block is run.
"""

import os
import re
import subprocess
import sys

import pytest
from support import BUILD, ROOT

PAGES = ["guide", "configuration", "rules", "policies", "lint", "approvals", "command-line", "python"]
ALL_PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/README.md")]


def run_console(block, folder):
    for command, wanted in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M):
        env = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
        done = subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert wanted or done.returncode == 0, done.stdout
        printed = iter(done.stdout.splitlines())
        for line in wanted.splitlines():
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert any(re.fullmatch(pattern, each) for each in printed), f"{line!r} is not in:\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples(page, tmp_path):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / f"docs/{page}.md").read_text(), re.S | re.M)
    assert blocks
    for language, block in blocks:
        if language == "lua":
            (tmp_path / re.match(r"-- (\w+\.lua)\n", block)[1]).write_text(block)
        elif language == "python":
            subprocess.run(
                [sys.executable, "-c", block],
                env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
                check=True,
            )
        else:
            assert language == "console"
            run_console(block, tmp_path)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", prose):
        assert anchor in anchors_in(page.parent / target if target else page), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []
