"""Builds the C library with make, and puts it inside the Python package."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        command = [
            "make",
            "-s",
            f"-j{os.cpu_count() or 1}",
            "SANITIZE=",
            "BUILD=build",
            "build/libbactrian.so",
        ]
        if subprocess.run(command, cwd=ROOT, check=False).returncode:
            raise SystemExit("The C library did not build. `scripts/setup build` installs what it needs.")
        shutil.copy(ROOT / "build/libbactrian.so", Path(self.build_lib) / "bactrian")


class WheelForAnyPython(bdist_wheel):
    """The library is loaded through ctypes, so the wheel depends on the platform alone."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r'#define BT_VERSION "(.*)"', (ROOT / "base/version.h").read_text())[0],
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": WheelForAnyPython},
    distclass=BinaryDistribution,
    options={"build": {"build_base": "build/python"}},
)
