"""Gives a build its own copies of the shared libraries that it uses. base/carried.h finds them at run time.

carry.py adopt FOLDER FILE    copies what FILE links or opens into FOLDER, and makes FILE ask for the copies
carry.py finish FOLDER        adds the copies' licences, and prints the manylinux tag that the build can have
"""

import fcntl
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

PREFIX = "bactrian-"  # BT_CARRIED_PREFIX
OPENED_SECTION = ".bactrian.opens"  # where BT_DYNLIB lists the libraries that are opened on first use
# These belong with the system's loader. auditwheel leaves more to the system, such as GLib and zlib, which a
# minimal image lacks; nor does it see the libraries that are opened later, or the programs that we embed.
GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util|anl)\.so\.\d+")
# Parts of these packages are linked into the embedded programs.
LINKED_STATICALLY = ["libc6", "libgumbo-dev"]


def output_of(*words: str | Path) -> str:
    done = subprocess.run(
        words, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}, check=False
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words))} failed: {done.stderr.strip()}")
    return done.stdout


def locate(name: str) -> Path:
    preferred = Path(os.environ.get("CARRY_FROM", ""), name)
    for path in (preferred, Path(output_of("cc", f"-print-file-name={name}").strip())):
        if path.is_absolute() and path.exists():
            return path.resolve()
    sys.exit(f"cannot carry {name}: it is not installed")


def opened_later(file: Path) -> list[str]:
    return re.findall(r"\]\s+(lib\S+)", output_of("readelf", f"--string-dump={OPENED_SECTION}", file))


def point_at_copies(folder: Path, file: Path) -> None:
    renamings: list[str] = []
    for name in output_of("patchelf", "--print-needed", file).split():
        if not GLIBC.fullmatch(name):
            copy_library(folder, name)
            renamings += ["--replace-needed", name, PREFIX + name]
    if renamings:
        output_of("patchelf", *renamings, file)


def copy_library(folder: Path, name: str) -> None:
    copy = folder / (PREFIX + name)
    if copy.exists():
        return
    partial = folder / f"partial-{name}"
    shutil.copyfile(locate(name), partial)
    point_at_copies(folder, partial)
    output_of("patchelf", "--set-soname", copy.name, partial)
    output_of("patchelf", "--set-rpath", "$ORIGIN", partial)
    partial.rename(copy)


def adopt(folder: Path, file: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # make links several programs at once
        point_at_copies(folder, file)
        for name in opened_later(file):
            copy_library(folder, name)


def add_licences(folder: Path) -> None:
    """Debian's copyright files, the licences that they refer to, and the packages' versions."""
    names = [copy.name.removeprefix(PREFIX) for copy in folder.glob(PREFIX + "*")]
    owners = output_of("dpkg-query", "--search", *(f"*/{locate(name).name}" for name in names))
    packages = {line.split(":")[0] for line in owners.splitlines()} | set(LINKED_STATICALLY)
    licences = folder / "licences"
    shutil.copytree("/usr/share/common-licenses", licences / "common", dirs_exist_ok=True)
    for package in packages:
        shutil.copyfile(f"/usr/share/doc/{package}/copyright", licences / f"{package}.txt")
    line = "${Package} ${Version}, built from the source package ${source:Package} ${source:Version}\n"
    (licences / "VERSIONS.txt").write_text(output_of("dpkg-query", "--show", "--showformat", line, *packages))


def manylinux_tag(build: Path) -> str:
    """By the newest version of glibc that any dynamically linked file asks for."""
    files = [*build.glob("bactrian*"), build / "libbactrian.so", *build.glob("parsers/*")]
    needs = output_of("readelf", "--version-info", *files, *build.glob(f"libraries/{PREFIX}*"))
    newest = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs))
    if "GLIBC_ABI_DT_RELR" in needs:
        newest = max(newest, 36)
    return f"manylinux_2_{newest}_{platform.machine()}"


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["adopt", libraries, linked]:
            adopt(Path(libraries), Path(linked))
        case ["finish", libraries]:
            add_licences(Path(libraries))
            print(manylinux_tag(Path(libraries).parent))
        case _:
            sys.exit(__doc__)
