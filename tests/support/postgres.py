"""A scratch PostgreSQL server, on a Unix socket in a folder of its own."""

import contextlib
import glob
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path


def find_programs():
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    assert found, "PostgreSQL's server is not installed: run scripts/setup server"
    return os.path.dirname(found)


def signal_each(processes, number):
    for process in processes:
        with contextlib.suppress(ProcessLookupError):  # it has ended since it was listed
            os.kill(process, number)


class Postgres:
    def __init__(self, syncs=False):
        """Only a benchmark needs `syncs`. No test stops the machine, and a server that syncs does so for every file of
        every database after each crash, which can take minutes on a busy disk."""
        self.syncs = syncs
        self.programs = find_programs()
        self.folder = tempfile.mkdtemp(prefix="bactrian-pg-")
        self.data = f"{self.folder}/data"
        self.numbers = itertools.count()
        # The server refuses to run as root.
        self.account = "postgres" if os.geteuid() == 0 else None
        if self.account:
            shutil.chown(self.folder, self.account)

    def call(self, program, *arguments):
        command = [f"{self.programs}/{program}", *arguments]
        return subprocess.run(
            command, user=self.account, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def start(self):
        options = f"-k {self.folder} -c listen_addresses= -c fsync={'on' if self.syncs else 'off'}"
        log = Path(self.folder, "log")
        try:
            self.call("pg_ctl", "start", "-D", self.data, "-w", "-t", "180", "-l", log, "-o", options)
        except subprocess.CalledProcessError as error:
            raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()[-3000:]}") from error

    def crash(self):
        """Stops without a checkpoint, so that commits that were not yet written are lost."""
        self.call("pg_ctl", "stop", "-D", self.data, "-w", "-m", "immediate")

    @contextlib.contextmanager
    def frozen(self):
        """Its processes stand still, while the kernel goes on accepting what is sent to them."""
        first = int(Path(self.data, "postmaster.pid").read_text().split()[0])
        os.kill(first, signal.SIGSTOP)
        rest = [int(child) for child in Path(f"/proc/{first}/task/{first}/children").read_text().split()]
        try:
            signal_each(rest, signal.SIGSTOP)
            yield
        finally:
            signal_each([*rest, first], signal.SIGCONT)

    def sql(self, url, statement):
        return self.call("psql", "-XAt", "-c", statement, url).strip()

    def dump(self, url):
        text = self.call("pg_dump", "--no-owner", "--no-privileges", "--inserts", url)
        return "".join(
            line for line in text.splitlines(True) if line.strip() and not line.startswith(("--", "\\"))
        )

    def restore(self, text):
        url, script = self.new_database(), Path(self.folder, "restore.sql")
        script.write_text(text)
        script.chmod(0o644)
        self.call("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", script, url)
        return url

    def url(self, database):
        return f"postgresql://bactrian@/{database}?host={self.folder}"

    def new_database(self):
        name = f"test{next(self.numbers)}"
        self.sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        self.call(
            "initdb", "-D", self.data, "-U", "bactrian", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
        )
        self.start()
        return self

    def __exit__(self, *_):
        try:
            self.crash()
        finally:
            shutil.rmtree(self.folder)
