"""What running on every kind of isolation needs. scripts/setup.d/isolation.sh installs it."""

import os
import subprocess

from support import BACTRIAN, CACHE, ROOT

KINDS = ["native", "container", "gvisor", "microvm", "wasm"]
PATH = f"{os.environ['PATH']}:{CACHE}/wasmer/bin"


def build_probes(folder):
    """Gives the path of tests/isolation/probe.c's program for each kind."""
    source = ROOT / "tests/isolation/probe.c"
    subprocess.run(["cc", "-O1", source, "-o", folder / "probe"], check=True)
    wasi = ["clang", "--target=wasm32-wasi", "--sysroot=/usr", "-O1"]
    subprocess.run([*wasi, source, "-o", folder / "probe.wasm"], check=True)
    return {kind: folder / ("probe.wasm" if kind == "wasm" else "probe") for kind in KINDS}


def build_image(folder):
    command = [BACTRIAN, "image", "--kernel", CACHE / "guest-kernel.deb", folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder


def isolation(kind, image, **keys):
    return {"kind": kind, **({"image": str(image)} if kind == "microvm" else {}), **keys}
