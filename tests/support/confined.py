"""A folder and a user with which to try `bactrian sandbox`."""

import ctypes
import json
import os
import subprocess
from pathlib import Path

NOBODY = 65534
WRITE_HERE = {"filesystem": {"allowWrite": ["."]}}


class Place:
    """`work` is the current folder; `home` and `outside` lie beside it. All belong to the user."""

    def __init__(self, root: Path, programs: Path, user: int):
        self.root, self.user = root, user
        self.seconds = 60  # for one command
        self.bactrian, self.probe = programs / "bactrian", programs / "sandbox_probe"
        self.work, self.home, self.outside = (root / name for name in ("work", "home", "outside"))
        for folder in (self.work, self.home, self.outside):
            folder.mkdir()
        self.env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(self.home), "LANG": "C"}
        self.write(
            {"~/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"}
        )

    def write(self, files):
        """Makes each file, relative to `work`. Text that starts with "-> " makes a link."""
        for name, text in files.items():
            path = self.home / name[2:] if name.startswith("~/") else self.work / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text.startswith("-> "):
                path.symlink_to(text[3:])
            else:
                path.write_text(text)
        self.hand_over()

    def hand_over(self):
        if self.user != os.geteuid():
            for path in (self.root, *self.root.rglob("*")):
                os.lchown(path, self.user, self.user)

    def options(self, **more):
        other = (
            {"user": self.user, "group": self.user, "extra_groups": []} if self.user != os.geteuid() else {}
        )
        env = self.env | more.pop("env", {})
        return {"cwd": self.work, "env": env, "encoding": "utf-8", "errors": "replace", **other, **more}

    def execute(self, argv, **more):
        if "input" not in more:
            more.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run(argv, capture_output=True, timeout=self.seconds, **self.options(**more))

    def argv(self, command, settings=None, flags=()):
        """`command` is a list, or a script for the shell."""
        if settings is not None:
            (self.root / "settings.json").write_text(json.dumps(settings))
            flags = ["--settings", self.root / "settings.json", *flags]
        return [self.bactrian, "sandbox", *flags, "--", *as_list(command)]

    def run(self, command, settings=None, flags=(), **more):
        return self.execute(self.argv(command, settings, flags), **more)

    def bare(self, command, **more):
        """Runs it unconfined, and expects it to work."""
        done = self.execute(as_list(command), **more)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, command, settings=None, flags=(), **more):
        """Starts a command that prints a line when it is ready, and waits for that."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(self.argv(command, settings, flags), **self.options(**pipes, **more))
        assert process.stdout.readline(), process.stderr.read()
        return process

    def working(self, scripts, settings=None, flags=(), **more):
        """Those of the scripts that succeed, run in order in one sandbox."""
        return self._working(scripts, lambda script: self.run(script, settings, flags, **more))

    def working_bare(self, scripts):
        return self._working(scripts, lambda script: self.execute(as_list(script)))

    @staticmethod
    def _working(scripts, run):
        lines = [
            f"if ({script}) >/dev/null 2>&1; then echo {number}; fi" for number, script in enumerate(scripts)
        ]
        done = run("\n".join(lines))
        assert done.returncode == 0, done.stderr
        return [scripts[int(number)] for number in done.stdout.split()]

    def assert_guarded(self, scripts, settings=None, flags=(), **more):
        """Each script fails in the sandbox, and then works outside it."""
        assert self.working(scripts, settings, flags, **more) == []
        assert self.working_bare(scripts) == scripts

    def landlock(self, version):
        """The variables under which bactrian finds that version of Landlock; "" for this kernel's own."""
        if not version:
            return {}
        preload = str(self.bactrian.with_name("older_kernel.so"))
        return {"LD_PRELOAD": preload, "OLDER_LANDLOCK": version, "ASAN_OPTIONS": "verify_asan_link_order=0"}

    @staticmethod
    def tells_sockets_apart():
        """Whether this kernel's Landlock is version 9 or later."""
        return ctypes.CDLL(None).syscall(444, None, 0, 1) >= 9

    def tree(self, folder=None):
        """Everything beneath the folder, with its mode and content."""
        folder = folder or self.work
        return {str(path.relative_to(folder)): describe(path) for path in folder.rglob("*")}


def describe(path):
    if path.is_symlink():
        return os.readlink(path)
    return path.stat().st_mode, path.read_bytes() if path.is_file() else None


def as_list(command):
    return ["sh", "-c", command] if isinstance(command, str) else command


def files(**rules):
    return {"filesystem": rules}
