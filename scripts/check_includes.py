"""Checks that each folder includes only what the table in docs/architecture.md lets it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
USES = {
    "base": [],
    "taint": ["base"],
    "interpreter": ["taint"],
    "policy": ["taint"],
    "sandbox": ["base"],
    "model": ["base"],
    "planner": ["model"],
    "quarantine": ["model", "sandbox"],
    "tools": ["sandbox", "taint"],
    "runtime": ["interpreter", "policy", "planner", "quarantine", "tools", "include"],
    "include": [],
    "server": ["base", "include"],
    "cli": ["base", "include"],
}
# The layers inside interpreter/. Its own top level, which every layer may use, is "".
LAYERS = {
    "": [],
    "syntax": [""],
    "pattern": [""],
    "core": ["syntax", "pattern"],
    "library": ["core"],
    "compile": ["core"],
    "machine": ["compile", "library"],
    "check": ["library"],
}
# Further headers, by folder or file. None of the front ends' gives access to a value or a label.
EXCEPTIONS = {
    "interpreter/check/preview.c": re.compile(r"policy/verdict\.h"),  # it asks the gate's own decision
    "cli": re.compile(r"runtime/(frontend|actions)\.h|sandbox/(sandbox|tree)\.h|server/(server|mcp/\w+)\.h"),
    "server": re.compile(r"runtime/(frontend|actions)\.h"),
}


def reachable(folder: str, uses: dict[str, list[str]]) -> set[str]:
    return {folder}.union(*(reachable(used, uses) for used in uses[folder]))


def layer_of(path: Path) -> str:
    return path.parts[1] if len(path.parts) > 2 else ""


def breaks_layers(path: Path, header: Path) -> bool:
    if path.parts[0] != "interpreter" or header.parts[0] != "interpreter":
        return False
    return layer_of(header) not in reachable(layer_of(path), LAYERS)


def faults_in(path: Path, text: str) -> list[str]:
    folder, faults = path.parts[0], []
    for header in re.findall(r'^\s*#\s*include "(.*)"', text, re.M):
        owner = (
            "include" if (ROOT / "include" / header).exists() and ".." not in header else header.split("/")[0]
        )
        excepted = any(
            key in (folder, str(path)) and pattern.fullmatch(header) for key, pattern in EXCEPTIONS.items()
        )
        allowed = owner in reachable(folder, USES) or excepted
        if ".." in header or not allowed or breaks_layers(path, Path(header)):
            faults.append(f"{path} may not include {header}")
    return faults


if __name__ == "__main__":
    sources = [path for folder in USES for path in sorted((ROOT / folder).rglob("*.[ch]"))]
    found = [fault for path in sources for fault in faults_in(path.relative_to(ROOT), path.read_text())]
    sys.exit("\n".join(found) or None)
