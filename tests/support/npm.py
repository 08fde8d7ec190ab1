"""The official MCP packages, which `scripts/setup mcp` installs."""

import os
import subprocess

import pytest

from support import CACHE

FOLDER = CACHE / "mcp"
NODE = FOLDER / "node/bin/node"


def program(name):
    """The words that start one of the packages' programs."""
    if not (FOLDER / "node_modules/.bin" / name).exists():
        pytest.skip("run scripts/setup mcp")
    return [str(NODE), str((FOLDER / "node_modules/.bin" / name).resolve())]


def script(path, *arguments):
    """The words that run a script of ours which requires the packages. Give them to run()."""
    program("conformance")
    return [str(NODE), str(path), *map(str, arguments)]


def run(words, **options):
    environment = os.environ | {"NODE_PATH": str(FOLDER / "node_modules")}
    return subprocess.run(words, env=environment, capture_output=True, text=True, timeout=120, **options)
