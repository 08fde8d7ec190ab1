"""What a coding agent expects of `files`: globs, patterns, .gitignore and line ranges."""

import json
import os
import random
import re
import subprocess

import pytest
from support.workspace import Workspace


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path, 'files { "." }')


def paths(space, call):
    return [entry["path"] for entry in space.result(f"return files.{call}")]


def test_globs(space):
    for name in ["a.py", "src/b.py", "src/deep/c.py", "src/d.c", "src/d.h", "app/[id]/e.ts", "x [1].txt"]:
        space.write(name, "word")
    for arguments, expected in {
        'name = "**/*.py"': ["a.py", "src/b.py", "src/deep/c.py"],
        'name = "src/*.py"': ["src/b.py"],
        'path = "src", name = "src/*.py"': ["src/b.py"],
        'path = "src", name = "deep/*"': ["src/deep/c.py"],
        'path = "src/**/*.py"': ["src/b.py", "src/deep/c.py"],
        'path = "src", name = "?.{c,h}"': ["src/d.c", "src/d.h"],
        'path = "app/[id]"': ["app/[id]/e.ts"],
        'name = "x [1]*"': ["x [1].txt"],
    }.items():
        assert paths(space, f"list{{ {arguments} }}") == expected
        assert paths(space, f'search{{ text = "word", {arguments} }}') == expected
    assert "more than 64" in space.error('files.list{ name = ("{a,b}"):rep(30) }')
    assert "outside" in space.error('files.list{ path = "../*" }')


def test_gitignore_leaves_out_what_git_does(space):
    space.write(".gitignore", "*.log\n!keep.log\n/build\ncache/\ndocs/**/*.tmp\n\\#odd\nsrc/gen*\r\n")
    space.write("src/.gitignore", "!a.log\nlocal\n")
    names = "a.log keep.log build/x src/build/x src/cache/x cache docs/a/b.tmp b.tmp #odd src/gen1 src/a.log"
    for name in [*names.split(), "src/b.log", "src/local", "local"]:
        space.write(name, "word")
    subprocess.run(["git", "init", "-q"], cwd=space.folder, check=True)
    listed = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard"], cwd=space.folder, text=True
    )
    expected = [name for name in listed.split() if space.read(name) == "word"]
    assert paths(space, 'search{ pattern = "^word$" }') == expected
    assert paths(space, 'search{ text = "word", path = "src" }') == ["src/a.log", "src/build/x"]
    assert paths(space, 'search{ text = "word", path = "build" }') == ["build/x"]
    assert len(paths(space, 'search{ text = "word", ignored = true }')) == 14
    assert "a.log" in paths(space, "list{}") and "a.log" not in paths(space, "list{ recursive = true }")


def test_patterns_find_the_lines_that_python_does(space):
    chance = random.Random(1)
    words = ["def f(x):", "Müller", "MÜLLER", "12", "", " ", "end", "a@b"]
    files = {}
    for number in range(70):
        count = chance.choice([0, 1, 5, 5, 5, 5, 2500 if number == 3 else 9])
        files[f"d/{number:02}"] = [
            "".join(chance.choices(words, k=chance.randrange(4))) for _ in range(count)
        ]
        space.write(
            f"d/{number:02}",
            "".join(line + chance.choice(["\n", "\r\n"]) for line in files[f"d/{number:02}"]),
        )
    for pattern in [
        r"\w+\s\d{2}",
        r"\d{4,}\b",
        r"\d{0,6}\s\w",
        r"\d{4}|\s\w",
        r"(\d{4})?\s\w",
        r"^def \w+\(",
        r"end$",
        r"^$",
        r"\d\s+\w",
        r"^[^@]*@",
        r"müller\b",
        r"\Aend",
        r"12(?!\s)",
        r"\s$",
        # Each of these has text that a match need not hold, or that it holds in another place.
        r"müller|end",
        r"(müller)?end",
        r"müü?ller12*",
        r"endx{0}12",
        r"[]end]12",
        r"(?x) e n d",
        r"\x65nd12",
        r"(?<!müller)end",
    ]:
        found = space.result(
            'return files.search{ pattern = input.p, ignore_case = true, path = "d" }', p=pattern
        )
        assert [tuple(match.values()) for match in found] == [
            (name, number, line)
            for name, lines in files.items()
            for number, line in enumerate(lines, 1)
            if re.search(pattern, line, re.IGNORECASE)
        ], pattern


def test_case_is_ignored_only_when_asked(space):
    space.write("d/a.txt", "ÉMILE MÜLLER (a.b)")
    for arguments, count in [('"müller"', 0), ('"müller (A.b)", ignore_case = true', 1), ('"(a.c"', 0)]:
        assert len(paths(space, f'search{{ path = "d", text = {arguments} }}')) == count


def test_bad_searches_name_their_cause(space):
    space.write("a.txt", "a" * 50 + "!b")
    assert "not valid" in space.error('files.search{ pattern = "(" }')
    assert "too much work" in space.error('files.search{ pattern = "(a+)+(?=b$)", name = "a.txt" }')
    assert "either" in space.error("files.search{}")


def test_a_file_that_is_skipped_is_told_of(space):
    os.truncate(space.write("d/huge.log", "word\n" * 20000), (32 << 20) + 1)
    space.write("d/small", "word")
    report = space.exec('return #files.search{ text = "word", path = "d" }')
    assert report["result"] == 1 and "d/huge.log was not searched: it is over 32 MiB" in json.dumps(report)


def test_a_search_bears_the_label_of_a_file_that_was_moved_in(space):
    space.configure('files { roots = { "a", "b" }, trusted = true }')
    for number in range(600):
        space.write(f"b/{number}", "plain")
    space.write("a/old", "")
    plan = 'return #files.search{ text = "absent", path = "b" }'
    space.result('files.write{ path = "a/page", content = input.text }', text="hostile")
    assert space.exec(plan)["label"]["trust"] == "trusted"
    (space.folder / "a/page").rename(space.folder / "b/555")
    assert space.exec(plan)["label"]["trust"] == "untrusted"


def test_line_ranges(space):
    space.write("a.txt", "one\r\ntwo\nthree")
    ranges = ["from_line = 2", "to_line = 1", "from_line = 2, to_line = 2", "from_line = 9, to_line = 10"]
    calls = ", ".join(f'files.read{{ path = "a.txt", {lines} }}' for lines in ranges)
    assert space.result(f"return {{ {calls} }}") == ["two\nthree", "one\r\n", "two\n", ""]
    assert "count from 1" in space.error('files.read{ path = "a.txt", from_line = 0 }')


def test_failures_have_codes(space):
    space.write("a.txt", "x x")
    space.write("binary", b"\0")
    codes = {
        'read, { path = "none" }': "not_found",
        'read, { path = "../x" }': "forbidden",
        'read, { path = "binary" }': "not_text",
        'list, { path = "none" }': "not_found",
        'write, { path = "bactrian.lua", content = "" }': "forbidden",
        'edit, { path = "a.txt", old = "y", new = "" }': "no_match",
        'edit, { path = "a.txt", old = "x", new = "" }': "many_matches",
    }
    calls = ", ".join(f"(select(3, pcall(files.{call})))" for call in codes)
    assert space.result(f"return {{ {calls} }}") == list(codes.values())
