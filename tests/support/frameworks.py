"""Runs the real frameworks and Claude Code, which `scripts/setup frameworks` installs, cut off from the world.

    with ScriptedModels(...) as models, Server(...) as server:
        done = run(python(script), tmp_path, reach=[server.url], environment={"OPENAI_BASE_URL": ...})

A client gets a throwaway home, an empty environment and a network namespace of its own. All that is there
is loopback, on which the ports of `reach` lead to the test's own servers.
"""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support import BACTRIAN, CACHE

FOLDER = CACHE / "frameworks"
NODE = CACHE / "mcp/node/bin/node"


def installed(path):
    if not path.exists():
        pytest.skip("run scripts/setup frameworks")
    return path


def python(script, *arguments):
    """The words that run a script which imports the Python frameworks."""
    return [installed(FOLDER / "venv/bin/python"), script, *arguments]


def node(script, folder, *arguments):
    """The same for an ES module. It is copied to `folder`, since it finds packages only beside itself."""
    packages = Path(folder) / "node_modules"
    if not packages.exists():
        packages.symlink_to(installed(FOLDER / "node_modules"))
    return [NODE, shutil.copy(script, folder), *arguments]


def claude(*arguments):
    return [installed(FOLDER / "node_modules/.bin/claude"), *arguments]


def home(folder):
    """The home of the clients that run in `folder`."""
    (Path(folder) / "home").mkdir(exist_ok=True)
    return Path(folder) / "home"


def copy_stream(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def relay(inside, port):
    with inside, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as outside:
        for end in (inside, outside):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = threading.Thread(target=copy_stream, args=(outside, inside), daemon=True)
        back.start()
        copy_stream(inside, outside)
        back.join()


def accept_all(listener):
    with listener, contextlib.suppress(OSError):
        port = listener.getsockname()[1]
        while True:
            threading.Thread(target=relay, args=(listener.accept()[0], port), daemon=True).start()


@contextlib.contextmanager
def started(words, folder, reach=(), environment=None, cwd=None):
    """Gives the process, with text pipes, for a test that talks to it. `reach` lists URLs on 127.0.0.1."""
    assert all(urlsplit(url).hostname == "127.0.0.1" for url in reach)
    ports = sorted({str(urlsplit(url).port) for url in reach})
    path = f"{BACTRIAN.parent}:{NODE.parent}:/usr/bin:/bin"
    ours, theirs = socket.socketpair()
    unshare = [shutil.which("unshare"), "--net", *(["--map-root-user"] if os.geteuid() else [])]
    enter = [sys.executable, "-I", Path(__file__).with_name("namespace.py"), theirs.fileno(), ",".join(ports)]
    with theirs:
        process = subprocess.Popen(
            [str(word) for word in (*unshare, *enter, *words)],
            env={"HOME": str(home(folder)), "PATH": path} | (environment or {}),
            cwd=cwd or folder,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
    with ours, process:
        ready, descriptors, *_ = socket.recv_fds(ours, 1, len(ports) + 1)
        assert ready, f"no network namespace could be made: {process.stderr.read()}"
        listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors]
        for listener in listeners:
            threading.Thread(target=accept_all, args=[listener], daemon=True).start()
        try:
            yield process
        finally:
            process.kill()
            for listener in listeners:
                listener.shutdown(socket.SHUT_RDWR)


def run(words, folder, reach=(), environment=None, cwd=None, stdin="", check=True):
    """Runs a client to its end, and gives a CompletedProcess."""
    with started(words, folder, reach, environment, cwd) as process:
        output, errors = process.communicate(stdin, timeout=240)
    assert not check or process.returncode == 0, f"{output}\n{errors}"
    return subprocess.CompletedProcess(words, process.returncode, output, errors)
