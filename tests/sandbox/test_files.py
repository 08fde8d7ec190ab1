"""denyRead, allowRead, allowWrite, denyWrite and ignore files."""

import os
import socket
import tempfile
import uuid

import pytest
from support.confined import WRITE_HERE, files


def test_by_default_nothing_is_written_and_credentials_are_unreadable(place):
    place.write({"file": "x", "~/.ssh/id": "key", "~/.netrc": "key", "~/notes": "x"})
    place.write({"~/.config/gh/hosts.yml": "key", "~/.local/state/bactrian/journal": "x"})
    assert place.run("cat file ~/notes").stdout == "xx"
    reads = [
        "cat ~/.ssh/id",
        "cat ~/.netrc",
        "cat ~/.config/gh/hosts.yml",
        "cat ~/.local/state/bactrian/journal",
    ]
    place.assert_guarded([*reads, "touch new", "echo >> file", "chmod 600 file", "touch ~/new", "rm file"])


def test_allow_read_reopens_a_credential_file_but_never_the_state(place):
    place.write({"~/.ssh/id": "key", "~/.ssh/known_hosts": "x", "~/.local/state/bactrian/journal": "x"})
    reads = ["cat ~/.ssh/known_hosts", "cat ~/.ssh/id", "cat ~/.local/state/bactrian/journal"]
    settings = files(allowRead=["~", "~/.ssh/known_hosts", "~/.local/state/bactrian"])
    assert place.working(reads, settings) == reads[:1]


def test_writes_go_only_where_allowed_and_deny_write_wins(place):
    place.write({"a/keep/inner/file": "x", "a/fixed": "x", "b/file": "x", "single": "x"})
    settings = files(
        allowWrite=["a/**", "a/keep/inner", "single", "missing"], denyWrite=["a/keep/", "a/fixed"]
    )
    allowed = ["mkdir a/new", "echo x > a/new/file", "mv a/new/file a/file", "echo y > single"]
    assert place.working(allowed, settings) == allowed
    refused = ["touch b/file", "touch a/keep/inner/file", "echo > a/fixed", "ln a/fixed a/hard", "rm a/fixed"]
    place.assert_guarded([*refused, "mkdir missing", "mv a/keep a/moved"], settings)


def test_the_narrower_read_rule_wins(place):
    place.write(
        dict.fromkeys(["s/file", "s/open/file", "s/open/shut/file", "s/open/one", "s/named", "s/w/f"], "x")
    )
    settings = files(
        denyRead=["s", "s/open/shut", "s/open/one", "s/named"],
        allowRead=["s/open", "s/named"],
        allowWrite=["s/w"],
    )
    allowed = ["cat s/open/file", "cat s/named", "cat s/w/f", "touch s/w/new"]
    assert place.working(allowed, settings) == allowed
    place.assert_guarded(["cat s/file", "cat s/open/shut/file", "cat s/open/one"], settings)


def test_a_hidden_folder_is_empty_and_takes_no_writes(place):
    place.write({"secret/file": "x", "secret/open/file": "x", "token": "x"})
    settings = files(allowWrite=["."], denyRead=["secret", "token"], allowRead=["secret/open"])
    assert place.run("ls -A secret", settings).stdout == "open\n"
    refused = [
        "touch secret/new",
        "touch secret/open/new",
        "chmod 644 token",
        "echo > token",
        "mv secret other",
    ]
    place.assert_guarded(refused, settings)


def test_a_hidden_current_folder_is_still_where_it_starts(place):
    place.write({"file": "x"})
    assert place.run("pwd; ls -A", files(denyRead=[".."])).stdout == f"{place.work}\n"


def test_only_what_is_named_shows_when_the_root_is_hidden(place):
    place.write({"file": "x", "~/notes": "x"})
    settings = files(denyRead=["/"], allowRead=["/usr", "/bin", "/lib*", "."])
    assert place.working(["cat file", "cat ~/notes", "ls /etc", "mktemp"], settings) == ["cat file", "mktemp"]


def test_globs_work_in_all_four_lists(place):
    names = [
        "a.env",
        "x/y/b.env",
        "x/y/ok.env",
        "out1/f",
        "out2/f.lock",
        "out2/d/g.lock",
        "outer/f",
        "app/[id]/f",
    ]
    place.write(dict.fromkeys(names, "x"))
    settings = files(
        denyRead=["**/*.env", "app/[id]"],
        allowRead=["x/*/ok.*"],
        allowWrite=["out[0-9]"],
        denyWrite=["**/?.lock"],
    )
    allowed = ["cat x/y/ok.env", "touch out1/f", "touch out2/new"]
    assert place.working(allowed, settings) == allowed
    refused = ["cat a.env", "cat x/y/b.env", "cat 'app/[id]/f'", "touch outer/f", "touch out2/f.lock"]
    place.assert_guarded([*refused, "touch out2/d/g.lock"], settings)


def test_a_write_glob_does_not_reopen_a_hidden_folder(place):
    place.write({"secret/build/file": "x", "open/build/file": "x"})
    settings = files(denyRead=["secret"], allowWrite=["*/build"])
    scripts = ["touch open/build/file", "cat secret/build/file"]
    assert place.working(scripts, settings) == scripts[:1]


def test_what_is_denied_and_absent_is_not_left_behind(place):
    settings = files(allowWrite=["."], denyWrite=["a/b/c", "via/file", "**/*.pem"], denyRead=["private"])
    script = "mkdir -p a/b d private; touch a/b/c a/b/kept d/key.pem d/file; ln -s d via"
    assert place.run(script, settings).returncode == 0
    assert sorted(place.tree()) == ["a", "a/b", "a/b/kept", "d", "d/file"]


def test_links_do_not_get_round_a_denial(place):
    place.write({"real/secret": "x", "real/fixed": "x", "alias": "-> real", "out": "-> ../outside"})
    settings = files(allowWrite=["."], denyRead=["alias/secret"], denyWrite=["alias/fixed"])
    refused = [
        "cat real/secret",
        "ln -sf real/secret l; cat l",
        "ln -sf real/fixed m; echo > m",
        "touch out/new",
    ]
    place.assert_guarded([*refused, 'cat "/proc/self/root$PWD/real/secret"', "rm alias"], settings)


def test_parents_cannot_be_renamed_but_files_move_between_them(place):
    place.write({"a/b/secret": "x", "a/b/fixed": "x", "a/b/free": "x", "c/file": "x"})
    settings = files(allowWrite=["."], denyRead=["a/b/secret"], denyWrite=["a/b/fixed"])
    allowed = ["ln a/b/free hard", "mv c a/b/c"]  # a hard link fails where a rename would: across mounts
    assert place.working(allowed, settings) == allowed
    place.assert_guarded(["mv a/b a/other", "mv a other"], settings)


def test_locking_a_folder_does_not_shake_off_its_rules(place):
    place.write({"a/secret": "x", "b/key.pem": "x", "c/.bashrc": "x"})
    settings = files(allowWrite=["."], denyRead=["a/secret", "**/*.pem"])
    assert place.run("chmod 0 a b c", settings).returncode == 0
    place.assert_guarded(
        ["chmod 700 a; cat a/secret", "chmod 700 b; cat b/key.pem", "chmod 700 c; echo > c/.bashrc"], settings
    )


def test_a_planted_link_does_not_widen_the_next_run(place):
    place.write({"~/.ssh/id": "key", "../outside/deep/file": "x"})
    assert place.run("ln -s ../outside build; ln -s ~/.ssh docs", WRITE_HERE).returncode == 0
    settings = files(allowWrite=["build", "build/deep"], allowRead=["docs"])
    assert "build is skipped, as a symbolic link leads it elsewhere" in place.run("true", settings).stderr
    place.assert_guarded(["touch build/new", "touch build/deep/file", "cat docs/id"], settings)


@pytest.mark.parametrize("name", [".bactrianignore", "named"])
def test_an_ignore_file_hides_paths(place, name):
    hidden = ["a.key", "x/b.key", "top", "logs/f", "x/logs/f", "d/e/f", "all/f"]
    shown = ["ok.key", "x/top", "y/logs", "x/d/e/f", "all/kept", "#c"]
    lines = "\ufeff*.key\r\n#c\r\n!ok.key\r\n/top  \r\n\r\nlogs/\r\nd/e\r\nall/**\r\n!all/kept"
    place.write(dict.fromkeys(hidden + shown, "x") | {name: lines})
    settings = files(allowWrite=["."], ignoreFiles=[name] if name == "named" else [])
    assert place.working([f"cat '{path}'" for path in hidden + shown], settings) == [
        f"cat '{p}'" for p in shown
    ]
    place.assert_guarded([f"echo > {name}"], settings)


def test_a_working_folder_in_shared_memory_keeps_its_rules(one_place):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.chown(folder, one_place.user, -1)
        one_place.bare("mkdir d; touch d/.bashrc", cwd=folder)
        scripts = ["touch new", "mktemp", "touch d/.bashrc", "mv d e"]
        assert one_place.working(scripts, WRITE_HERE, cwd=folder) == scripts[:2]
        assert sorted(os.listdir(folder)) == ["d", "new"]


def test_private_tmp_is_empty_writable_and_thrown_away(place):
    place.write({"file": "x"})
    name = f"/tmp/{uuid.uuid4()}"
    scripts = [f"touch {name}", "cat file", "ls ../outside"]
    assert place.working(scripts, files(privateTmp=True)) == scripts[:2]
    assert not os.path.exists(name)


@pytest.fixture
def host_sockets(place):
    """Listening sockets of the test's own: two at paths, a datagram one, and an abstract one."""
    names = [f"{place.outside}/a", f"{place.work}/b", f"{place.outside}/c", f"\0{uuid.uuid4()}"]
    kinds = [socket.SOCK_STREAM, socket.SOCK_STREAM, socket.SOCK_DGRAM, socket.SOCK_STREAM]
    sockets = [socket.socket(socket.AF_UNIX, kind) for kind in kinds]
    for each, name in zip(sockets, names, strict=True):
        each.bind(name)
        if each.type == socket.SOCK_STREAM:
            each.listen()
    place.hand_over()
    yield [
        place.probe,
        "connect=../outside/a",
        "connect=b",
        "datagram=../outside/c",
        f"connect=@{names[3][1:]}",
    ]
    for each in sockets:
        each.close()


@pytest.mark.parametrize("abi", ["", "5"], ids=["this kernel", "older kernel"])
def test_the_hosts_unix_sockets_are_out_of_reach(place, host_sockets, abi):
    env = place.landlock(abi)
    assert place.bare(host_sockets) == "ok ok ok ok"
    answers = place.run(host_sockets, WRITE_HERE, env=env).stdout.split()
    assert len(answers) == 4 and "ok" not in answers
    assert place.run(host_sockets, {"network": {"allowAllUnixSockets": True}}, env=env).stdout.startswith(
        "ok ok ok E"
    )


def test_a_named_unix_socket_is_reached_and_no_other(place, host_sockets):
    settings = {"network": {"allowUnixSockets": ["../outside/a"]}}
    older = place.run(host_sockets, settings, env=place.landlock("8"))
    assert older.stdout == "EACCES EACCES EACCES EACCES" and "allowUnixSockets is ignored" in older.stderr
    if place.tells_sockets_apart():
        assert place.run(host_sockets, settings).stdout.startswith("ok EACCES EACCES E")


def test_the_hosts_fifos_and_inherited_files_take_no_writes(place):
    os.mkfifo(place.outside / "fifo")
    place.write({"../outside/input": "x"})
    reader = os.open(place.outside / "fifo", os.O_RDONLY | os.O_NONBLOCK)
    command = [place.probe, "write=../outside/fifo", "write=/proc/self/fd/0"]
    with open(place.outside / "input") as given:
        assert place.bare(command, stdin=given) == "ok ok"
        assert place.run(command, stdin=given).stdout == "EACCES EACCES"
    os.close(reader)


def test_a_folder_is_refused_as_a_stream(one_place):
    folder = os.open(one_place.home, os.O_RDONLY)
    done = one_place.run("true", stdin=folder)
    os.close(folder)
    assert done.returncode == 2 and "is a folder" in done.stderr


def test_a_write_to_a_skipped_path_is_explained_by_that(one_place):
    one_place.write({"link": "-> ../outside"})
    errors = one_place.run("mkdir out; touch link/x", files(allowWrite=["out", "link"])).stderr
    absent, linked = [line for line in errors.splitlines() if "blocked a change" in line]
    assert "did not exist at the start" in absent and "make that path first" in absent
    assert f'add "{one_place.outside}"' in linked and "protected" not in errors
    one_place.bare("mkdir out")
    assert one_place.run("touch out/x", files(allowWrite=["out"])).returncode == 0
