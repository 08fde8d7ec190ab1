"""Looks at processes, any of which may end while it is looked at."""

import contextlib
import os
from pathlib import Path


def parents():
    """Each process's parent. `Path.glob` would not do: it can raise if a process ends as it goes."""
    found = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            found[int(name)] = int(Path(f"/proc/{name}/stat").read_bytes().rsplit(b")", 1)[1].split()[1])
    return found


def children(process):
    return {child for child, parent in parents().items() if parent == process}


def descendants(process):
    """Process ids, each parent before its children."""
    everyone, found = parents(), [process]
    for parent in found:
        found.extend(child for child, its_parent in everyone.items() if its_parent == parent)
    return found[1:]


def command_line(process):
    """Its words, or one empty word if it has ended."""
    try:
        return Path(f"/proc/{process}/cmdline").read_bytes().split(b"\0")
    except OSError:
        return [b""]
