"""Builds the C library and the command with make, and puts them inside the Python package.

`make wheel` has built them already, with their libraries, and names that folder in BACTRIAN_WHEEL_BUILD.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
PRODUCTS = ["libbactrian.so", "bactrian"]
WHEEL_BUILD = os.environ.get("BACTRIAN_WHEEL_BUILD")


def build_from_source() -> Path:
    if not shutil.which("make"):
        raise SystemExit(
            "Building Bactrian from source needs make and a C compiler. Its wheel needs neither."
        )
    command = ["make", "-s", f"-j{os.cpu_count() or 1}", "SANITIZE=", "CARRY=", "BUILD=build"]
    if subprocess.run(command + [f"build/{name}" for name in PRODUCTS], cwd=ROOT, check=False).returncode:
        raise SystemExit(
            "Bactrian did not build from source, for the reason above. Its wheel needs no build."
        )
    return ROOT / "build"


class BuildWithProducts(build_py):
    def run(self) -> None:
        package = Path(self.build_lib) / "bactrian"
        shutil.rmtree(package, ignore_errors=True)  # what an earlier build of the other kind left
        super().run()
        package.mkdir(parents=True, exist_ok=True)
        build = Path(WHEEL_BUILD) if WHEEL_BUILD else build_from_source()
        for name in PRODUCTS:
            shutil.copy(build / name, package)
        if WHEEL_BUILD:
            shutil.copytree(build / "libraries", package / "libraries")


class WheelForAnyPython(bdist_wheel):
    """The library is loaded through ctypes, so the wheel depends on the platform alone."""

    def get_tag(self) -> tuple[str, str, str]:
        if WHEEL_BUILD:
            return "py3", "none", Path(WHEEL_BUILD, "platform-tag").read_text().strip()
        return "py3", "none", super().get_tag()[2]


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r'#define BT_VERSION "(.*)"', (ROOT / "base/version.h").read_text())[0],
    cmdclass={"build_py": BuildWithProducts, "bdist_wheel": WheelForAnyPython},
    distclass=BinaryDistribution,
    options={"build": {"build_base": "build/python"}},
)
