"""What running on every kind of isolation needs. scripts/setup.d/isolation.sh installs it."""

import os
import subprocess
from pathlib import Path

from . import BACTRIAN, CACHE, ROOT

KINDS = ["native", "container", "gvisor", "microvm", "wasm"]
PATH = f"{os.environ['PATH']}:{CACHE}/wasmer/bin"


def build_probes(folder: Path) -> dict[str, Path]:
    """Gives the path of tests/isolation/probe.c's program for each kind."""
    source = ROOT / "tests/isolation/probe.c"
    subprocess.run(["cc", "-O1", source, "-o", folder / "probe"], check=True)
    wasi = ["clang", "--target=wasm32-wasi", "--sysroot=/usr", "-O1"]
    subprocess.run([*wasi, source, "-o", folder / "probe.wasm"], check=True)
    return {kind: folder / ("probe.wasm" if kind == "wasm" else "probe") for kind in KINDS}


def build_image(folder: Path) -> Path:
    command: list[str | Path] = [BACTRIAN, "image", "--kernel", CACHE / "guest-kernel.deb", folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder


def isolation(kind: str, image: Path, **keys: object) -> dict[str, object]:
    return {"kind": kind, **({"image": str(image)} if kind == "microvm" else {}), **keys}
