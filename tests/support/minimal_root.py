"""A root file system with Python, the libraries that it and pydantic link, and nothing else: not even a shell."""

import _ctypes
import binascii
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pydantic_core._pydantic_core

PYTHON = Path(sys.executable).resolve()


def linked_by(*files):
    listed = subprocess.run(["ldd", *files], capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"(/\S+) \(0x", listed))


class MinimalRoot:
    """`folder` is the only writable place, and has the same path inside."""

    def __init__(self, folder):
        self.folder = folder
        modules = [
            getattr(module, "__file__", PYTHON)
            for module in (_ctypes, binascii, pydantic_core._pydantic_core)
        ]
        libraries = linked_by(PYTHON, *modules)
        glibc = next(Path(path).parent for path in libraries if path.endswith("/libc.so.6"))
        rest_of_glibc = [glibc / name for name in ("libm.so.6", "libresolv.so.2")]
        self.files = [PYTHON, sysconfig.get_path("stdlib"), *libraries, *rest_of_glibc]
        self.environment = {"HOME": str(folder / "home"), "PATH": str(folder / "venv/bin")}

    def command(self, *words, cwd):
        shown = [word for path in self.files for word in ("--ro-bind", path, path)]
        conversions = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "gconv")
        variables = [word for pair in self.environment.items() for word in ("--setenv", *pair)]
        return [
            *("bwrap", "--die-with-parent", "--clearenv", *variables, "--dev", "/dev", "--tmpfs", "/tmp"),
            *("--bind", "/proc", "/proc", *shown, "--ro-bind", conversions, conversions),
            *("--bind", self.folder, self.folder, "--chdir", cwd, *words),
        ]

    def run(self, *words, cwd, stdin=""):
        return subprocess.run(self.command(*words, cwd=cwd), input=stdin, capture_output=True, text=True)

    def output(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
