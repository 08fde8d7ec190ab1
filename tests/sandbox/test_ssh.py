"""Git over SSH, with the real client and agent, against a server on loopback."""

import asyncio
import contextlib
import shutil
import subprocess
import threading

import pytest
from support.confined import WRITE_HERE

pytestmark = pytest.mark.heavy


@contextlib.contextmanager
def git_host(repository, public_key):
    """Gives the port of a server that offers the one repository, and its line for known_hosts."""
    asyncssh = pytest.importorskip("asyncssh")
    host_key, loop = asyncssh.generate_private_key("ssh-ed25519"), asyncio.new_event_loop()

    async def copy(source, target):
        while data := await source.read(65536):
            target.write(data)

    async def serve(session):
        argv = ["git", "-c", "safe.directory=*", "upload-pack", repository]
        git = await asyncio.create_subprocess_exec(*argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        inward = asyncio.create_task(copy(session.stdin, git.stdin))
        await copy(git.stdout, session.stdout)
        inward.cancel()
        session.exit(await git.wait())

    async def listen():
        keys = {"server_host_keys": [host_key], "authorized_client_keys": str(public_key)}
        return await asyncssh.listen("127.0.0.1", 0, process_factory=serve, encoding=None, **keys)

    server = loop.run_until_complete(listen())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield server.get_port(), f"[localhost]:{server.get_port()} {host_key.export_public_key().decode()}"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()


def test_a_clone_goes_through_the_proxy_and_keeps_its_protected_files(one_place):
    if not shutil.which("ssh-agent"):
        pytest.skip("OpenSSH's client is not installed")
    place, agent = one_place, one_place.root / "agent"
    place.bare("git init -q . && echo one > AGENTS.md && git add -A && git commit -qm one", cwd=place.outside)
    place.bare("mkdir ~/.ssh && ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key")
    place.env["SSH_AUTH_SOCK"] = str(agent)
    holder = subprocess.Popen(["ssh-agent", "-D", "-a", agent], **place.options(stdout=subprocess.PIPE))
    with holder, git_host(place.outside, place.home / ".ssh/key.pub") as (port, known_host):
        try:
            holder.stdout.readline()
            place.bare("ssh-add -q ~/.ssh/key")
            place.write({"~/.ssh/known_hosts": known_host})

            def clone(host):
                network = {"allowedDomains": [host], "allowAllUnixSockets": True}
                settings = WRITE_HERE | {"network": network, "env": ["SSH_AUTH_SOCK"]}
                return place.run(f"git clone -q ssh://git@localhost:{port}/x .", settings)

            refused, done = clone("example.com"), clone(f"localhost:{port}")
        finally:
            holder.kill()
    assert refused.returncode != 0 and "network.allowedDomains" in refused.stderr
    assert (done.returncode, done.stderr) == (0, "")
    assert place.bare("cat AGENTS.md; git status --short") == "one\n"
