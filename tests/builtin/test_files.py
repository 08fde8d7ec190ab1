"""The `files` tools."""

import os

import pytest
from support.workspace import Workspace

OPEN = 'files { roots = { "docs" }, trusted = true, readers = "public", audience = "user" }'


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path, 'files { "docs" }')
    space.write("docs/a.txt", "one\ntwo\none more")
    space.write("docs/sub/é b.md", b"\xef\xbb\xbfone\r\ntwo\r\n")
    space.write("outside.txt", "OUTSIDE")
    return space


def label_of(space, plan):
    report = space.exec(plan)
    assert report["status"] == "done", report
    return report["label"]["trust"], report["label"]["readers"] == "public"


def test_reading(space):
    space.write("docs/image.bin", b"one\0")
    space.write("docs/.git/one", "one")
    text, listed, deep, found = space.result("""return {
      files.read{ path = "./docs//sub/../sub/é b.md" }, files.list{ path = "docs/sub" },
      files.list{ recursive = true, name = "*.md" }, files.search{ text = "one" } }""")
    assert text == "one\r\ntwo\r\n"
    assert listed == deep == [{"path": "docs/sub/é b.md", "type": "file", "size": 13}]
    assert [tuple(match.values()) for match in found] == [
        ("docs/a.txt", 1, "one"),
        ("docs/a.txt", 3, "one more"),
        ("docs/sub/é b.md", 1, "one"),
    ]


def test_writing(space):
    (space.folder / "docs/a.txt").chmod(0o750)
    assert (
        space.result(
            """
      files.write{ path = "docs/new/deep/c.txt", content = input.text }
      files.edit{ path = "docs/sub/é b.md", old = "one\\ntwo", new = "1\\n2" }
      return files.edit{ path = "docs/a.txt", old = "one", new = "1", all = true }""",
            text="hi",
        )
        == 2
    )
    assert space.read("docs/new/deep/c.txt") == "hi"
    assert space.read("docs/sub/é b.md") == "\ufeff1\r\n2\r\n"
    assert space.read("docs/a.txt") == "1\ntwo\n1 more"
    assert (space.folder / "docs/a.txt").stat().st_mode & 0o777 == 0o750


def failures(space, calls):
    plan = "return {" + ", ".join(f"{{ pcall(files.{call}) }}" for call in calls) + "}"
    outcomes = space.result(plan)
    assert not any(outcome[0] for outcome in outcomes), outcomes
    return [outcome[1] for outcome in outcomes]


def test_errors_name_their_cause(space):
    os.mkfifo(space.folder / "docs/pipe")
    space.write("docs/image.bin", b"\0")
    os.truncate(space.write("docs/huge", ""), (32 << 20) + 1)
    cases = {
        'read, { path = "docs/none" }': "No such file",
        'read, { path = "docs" }': "is a folder",
        'read, { path = "docs/pipe" }': "not an ordinary file",
        'read, { path = "docs/image.bin" }': "not text",
        'read, { path = "docs/huge" }': "over 32 MiB",
        'read, { path = "docs/a.txt\\0.md" }': "zero byte",
        'write, { path = "docs/sub", content = "" }': "not an ordinary file",
        'edit, { path = "docs/a.txt", old = "one", new = "" }': "2 times",
        'edit, { path = "docs/a.txt", old = "three", new = "" }': "not in the file",
    }
    for cause, message in zip(cases.values(), failures(space, cases), strict=True):
        assert cause in message
    assert not list(space.folder.glob("docs/.bactrian*"))


def test_no_link_escapes(space):
    docs = space.folder / "docs"
    (docs / "relative").symlink_to("../outside.txt")
    (docs / "absolute").symlink_to(space.folder / "outside.txt")
    (docs / "up").symlink_to("..")
    paths = ["outside.txt", "docs/../outside.txt", "docs/relative", "docs/absolute", "docs/up/outside.txt"]
    assert all(space.read(path) == "OUTSIDE" for path in paths)
    paths += ["docs/up/new.txt", "docs/none/../../outside.txt", "docs2/x"]
    failures(space, [f'{tool}, {{ path = "{path}" }}' for path in paths for tool in ("read", "list")])
    failures(space, [f'write, {{ path = "{path}", content = "x" }}' for path in paths])
    assert space.result('return #files.search{ text = "OUTSIDE" }') == 0

    os.link(space.folder / "outside.txt", docs / "hard")
    space.result('files.write{ path = "docs/hard", content = "x" }')
    assert space.read("outside.txt") == "OUTSIDE" and not (space.folder / "new.txt").exists()


def test_protected_files_stay_so_under_any_name(space, monkeypatch):
    space.configure('files { ".." }')
    monkeypatch.setenv("HOME", str(space.folder))
    space.write(".ssh/id_ed25519", "KEY")
    (space.folder / "alias").symlink_to("bactrian.lua")
    (space.folder / "keys").symlink_to(".ssh")
    protected = ["bactrian.lua", "alias", "bactrian.lock", "docs/x/.git/hooks/pre-commit", "docs/.bashrc"]
    for message in failures(space, [f'write, {{ path = "{path}", content = "" }}' for path in protected]):
        assert "protected" in message
    for message in failures(space, ['read, { path = "keys/id_ed25519" }', 'list, { path = "../state" }']):
        assert "hidden" in message
    assert space.result('return #files.search{ text = "KEY", name = "id_*" }') == 0


def test_an_untrusted_path_asks_only_for_writing(space):
    assert space.result("return files.read{ path = input.path }", path="docs/a.txt").startswith("one")
    assert space.exec('files.write{ path = input.path, content = "" }', path="docs/b")["status"] == "waiting"
    assert not (space.folder / "docs/b").exists()


def test_files_are_untrusted_and_private_unless_configured(space):
    assert label_of(space, 'return files.read{ path = "docs/a.txt" }') == ("untrusted", False)
    space.configure(OPEN)
    assert label_of(space, 'return files.read{ path = "docs/a.txt" }') == ("trusted", True)


def test_private_data_asks_before_it_goes_where_others_read(space):
    space.configure('files { roots = { "docs" }, readers = "public" }')
    space.result('files.write{ path = "docs/b", content = "hello" }')
    assert space.exec('files.write{ path = "docs/b", content = input.x }', x="secret")["status"] == "waiting"


def test_a_label_follows_the_file(space):
    space.configure(OPEN)
    docs = space.folder / "docs"
    space.result('files.write{ path = "docs/mail", content = input.text }', "--user", "ann", text="hostile")
    (docs / "link").symlink_to("mail")
    os.link(docs / "mail", docs / "hard")
    assert label_of(space, 'return files.read{ path = "docs/link" }') == ("untrusted", False)
    (docs / "mail").rename(docs / "sub/moved")
    space.write("docs/mail", "as an editor saves it")
    space.result('files.edit{ path = "docs/hard", old = "h", new = "H" }')
    for call in (
        'read{ path = "docs/hard" }',
        'read{ path = "docs/sub/moved" }',
        'read{ path = "docs/mail" }',
        'search{ path = "docs/sub", text = "hostile" }',
    ):
        assert label_of(space, f"return files.{call}") == ("untrusted", False), call
    assert label_of(space, 'return files.read{ path = "docs/a.txt" }') == ("trusted", True)


def test_configuration(space):
    space.configure("files { read_only = true }")
    assert space.exec('files.write{ path = "a", content = "" }')["error"]["kind"] == "check"
    for config, cause in [('\nfiles { "nowhere" }', "nowhere"), ("\nfiles { root = {} }", "roots")]:
        space.configure(config)
        error = space.exec("return 1")["error"]
        assert (error["kind"], error["line"]) == ("config", 2) and cause in error["message"]


def test_roots_of_different_trust(space):
    space.write("notes/mine.txt", "mine")
    space.configure('files "docs" files { name = "notes", roots = { "notes" }, trusted = true }')
    assert label_of(space, 'return notes.read{ path = "notes/mine.txt" }') == ("trusted", False)
    assert label_of(space, 'return files.read{ path = "docs/a.txt" }') == ("untrusted", False)
    assert "outside" in space.error('notes.read{ path = "docs/a.txt" }')
