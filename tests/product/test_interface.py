"""What was released stays: interface.txt lists it."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

from support import BACTRIAN, BUILD, ROOT


def output_of(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def commands():
    return re.findall(r"^  ([a-z]+) ", output_of(BACTRIAN, "--help"), re.M)


def interface():
    symbols = output_of(
        "nm", "-D", "--defined-only", "--format=just-symbols", BUILD / "libbactrian.so"
    ).split()
    found = {f"symbol {name}" for name in symbols}
    for command in commands():
        flags = re.findall(r"(?<![\w-])--[a-z][a-z-]*", output_of(BACTRIAN, command, "--help"))
        found |= {f"command {command}", *(f"flag {command} {flag}" for flag in flags)}
    for path, methods in json.loads((ROOT / "server/openapi.json").read_text())["paths"].items():
        found |= {
            f"route {method.upper()} {path}"
            for method in methods
            if method != "parameters" and not path.startswith("/page/")
        }
    return found


def test_nothing_public_has_gone_and_nothing_is_public_by_accident():
    released, found = set(Path(__file__).with_name("interface.txt").read_text().splitlines()), interface()
    assert released - found == set(), "these were released, and must keep working"
    assert found - released == set(), "add these to interface.txt, or hide them"


def test_the_man_page_has_every_command():
    page = (ROOT / "packaging/bactrian.1.in").read_text()
    assert [command for command in commands() if not re.search(rf"^\.BI? {command}\b", page, re.M)] == []


def test_the_command_is_hardened():
    headers = output_of(
        "readelf", "--wide", "--file-header", "--program-headers", "--dynamic", "--dyn-syms", BACTRIAN
    )
    assert all(mark in headers for mark in ("DYN (", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail"))
    assert re.search(r"GNU_STACK .* RW ", headers)


def test_the_include_check_finds_a_wrong_direction():
    from scripts.check_includes import faults_in

    assert faults_in(Path("planner/x.c"), '#include "taint/label.h"\n#include "model/model.h"') == [
        "planner/x.c may not include taint/label.h"
    ]
    for layer, allowed, refused in [
        ("compile", "core/bytecode.h", "machine/vm.h"),
        ("core", "rules.h", "compile/compile.h"),
        ("library", "core/value.h", "machine/flow.h"),
    ]:
        source = Path("interpreter", layer, "x.c")
        text = f'#include "interpreter/{allowed}"\n#include "interpreter/{refused}"'
        assert faults_in(source, text) == [f"{source} may not include interpreter/{refused}"]


def test_no_two_types_have_one_name():
    from scripts.check_includes import USES

    definition = re.compile(r"^(?:\} |typedef (?:struct|enum) \{.*\} |struct (?=\w+ \{))(bt_\w+)", re.M)
    headers = [header for folder in USES for header in (ROOT / folder).rglob("*.h")]
    counts = Counter(name for header in headers for name in set(definition.findall(header.read_text())))
    assert counts["bt_call"] == 1
    assert [name for name, count in counts.items() if count > 1] == []
