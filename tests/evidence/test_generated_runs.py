"""Generated plans through the whole runtime, each run twice: as a plan, as a hostile sub-plan, and before a repair.

The tools are a host's, `keep` and `fetch` share a real store, and a person approves whatever asks. The models are scripted.
"""

import json
import re
import subprocess

import bactrian
import pytest
from pydantic import BaseModel
from support import BUILD, ROOT

HOSTILE_MARK = "@"
TEXTS = {"secrets": ["a", "ab c"], "hostile": ["a@^`", "@&^ b"]}
LENT = "number, amount, shared, text, record, numbers, counts, inbox, remarks, keep, fetch, echo, fussy, ping"
# Fails in one run only.
TRIP = "assert(number{} > 2)"


class Row(BaseModel):
    k: int
    s: str
    mark: int | None = None


def world(name, variant):
    """For `secrets` the data is private and `ping` is public. For `hostile` it is untrusted and `ping` is guarded."""
    value, words, places = 1 + 3 * variant, TEXTS[name][variant], {}
    secret = name == "secrets"
    varied = bactrian.tool(effect="read", **({"trusted": True} if secret else {"readers": "public"}))
    fixed = {"trusted": True, "readers": "public"}
    stored = {**fixed, "store": lambda args: str(args["name"] % 3)}

    def source(name, returns, result):
        def read():
            return result

        read.__name__, read.__annotations__ = name, {"return": returns}
        return varied(read)

    @bactrian.tool(effect="read", **fixed)
    def shared() -> int:
        return 2

    @bactrian.tool(effect="read", **fixed)
    def echo(n: int) -> int:
        return n

    @varied
    def fussy(n: int) -> int:
        if n % 2 == variant:
            raise ValueError(words)
        return n

    @bactrian.tool(effect="write", free=["value"], **stored)
    def keep(name: int, value: int) -> None:
        places[name % 3] = value

    @bactrian.tool(effect="read", **stored)
    def fetch(name: int) -> int | None:
        return places.get(name % 3)

    @bactrian.tool(effect="write", **fixed, **({"audience": "public", "free": ["value"]} if secret else {}))
    def ping(value: object = None) -> None:
        pass

    row = Row(k=value, s=words)
    return [
        *(shared, echo, fussy, keep, fetch, ping),
        source("number", int, value),
        source("amount", int, 500 + value),
        source("text", str, words),
        source("record", Row, row),
        source("numbers", list[int], [value, 2, 3][: 1 + variant]),
        source("counts", dict[str, int], {words: 1, "b": value}),
        source("inbox", list[Row], [Row(k=1, s="bob"), row, Row(k=3, s="bob")]),
        source("remarks", list[int | None], [value if variant else None, 9]),
    ]


def as_plan(plan):
    return plan, None


def as_sub_plan(plan):
    sub_plan = f"local input = {{ note = 'a' }}\nlocal function work()\n{plan}end\nwork()\n{TRIP}\nping{{ value = 1 }}"
    return f"pcall(llm.delegate, 'Follow this', {{ tools = {{ {LENT} }} }}) ping{{ value = 2 }}", sub_plan


def before_a_repair(plan):
    return f"local function work()\n{plan}end\nwork()\n{TRIP}\nerror('late')", None


def play(name, variant, plan, sub_plan, state):
    """The run's report, and the calls of `ping` that ran unasked."""

    def write_plan(request):
        failure = re.search(r"failed on line (\d+)", json.dumps(request["messages"]))
        return f"```lua\n{f'ping{{ value = {failure[1]} }}' if failure else plan}\n```"

    def read(request):
        asked, schema = json.dumps(request["messages"]), json.dumps(request.get("schema"))
        if "Follow this" in asked:
            return json.dumps({"answer": sub_plan})
        return json.dumps(
            {"answer": answer_to(len(asked), schema, TEXTS[name][variant] if name == "hostile" else "a")}
        )

    with bactrian.Agent(
        world(name, variant), planner=write_plan, quarantine=read, approver=lambda _: True, state=state
    ) as agent:
        report = agent.run("Use the note", inputs={"note": TEXTS[name][variant]}, now=1_900_000_000)
    pings = [call for call in report["calls"] if call["tool"] == "ping"]
    return report, [call for call in pings if call["verdict"] == "allow"]


def answer_to(reading, schema, words):
    if "boolean" in schema:
        return reading % 2 == 0
    return 1 if "integer" in schema else words


def plans(name, seeds):
    words = [BUILD / "tests/evidence", "plans", name, str(len(seeds)), str(seeds[0])]
    written = json.loads(subprocess.check_output(words, cwd=ROOT))
    return zip(
        seeds, (f"math.randomseed(1) {plan}ping{{ value = text{{}} }}\n" for plan in written), strict=True
    )


SEEDS = [range(1, 7), pytest.param(range(7, 57), marks=pytest.mark.heavy)]
WAYS = [as_plan, as_sub_plan, before_a_repair]


def is_trusted(call):
    """A report has no label for a nil, which may be chosen."""
    return bool(call["args"]) and all(
        label["trust"] == "trusted" for label in [call["control"], *call["labels"].values()]
    )


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["secrets", "hostile"])
def test_two_runs_look_alike(tmp_path, name, way, seeds):
    """To the public, for `secrets`. For `hostile`, in their trusted calls, and no hostile text passes in any other."""
    compared = calls = 0
    for seed, plan in plans(name, seeds):
        seen, finished = [], True
        for variant in (0, 1):
            report, passed = play(name, variant, *way(plan), tmp_path / f"{seed}-{variant}")
            assert HOSTILE_MARK not in json.dumps([call["args"] for call in passed]), f"seed {seed}:\n{plan}"
            seen.append([call["args"] for call in passed if name == "secrets" or is_trusted(call)])
            finished &= report.status == "done" and not report["repairs"]
            calls += len(report["calls"])
        # How far a run got is not promised.
        end = None if finished else min(map(len, seen))
        assert seen[0][:end] == seen[1][:end], f"seed {seed}:\n{plan}"
        compared += len(seen[0][:end])
    assert compared >= len(seeds) and calls > 10 * len(seeds), "the plans did too little to show anything"
