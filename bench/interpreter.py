"""The interpreter beside lua5.4: time and peak memory on each workload, start-up, and many senders' mail."""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support import BACTRIAN

PR_SET_CHILD_SUBREAPER = 36
CONFIG = """
limits { steps = 1e12, memory = 2e9 }
tool "seed" { description = "An untrusted, private number", returns = "integer", effect = "read",
  run = function() return 7 end }
tool "inbox" {
  description = "Mail, each from another sender", params = { count = "integer" }, effect = "read",
  returns = { { id = "integer", from = "string", subject = "string" } }, trusted = { "id" },
  readers = function(mail) return { mail.from } end,
  run = function(args)
    local mails = {}
    for i = 1, args.count do
      mails[i] = { id = i, from = "sender" .. i .. "@example.com", subject = i % 10 == 0 and "Bill" or "Hello" }
    end
    return mails
  end,
}
"""
FILTER = """
local bills = {}
for _, mail in ipairs(inbox{ count = %d }) do
  if mail.subject:find("Bill") then bills[#bills + 1] = mail end
end
print(#bills)
"""


@dataclass(order=True)
class Cost:
    seconds: float
    megabytes: float
    output: bytes


def measure(command: list[str]) -> Cost:
    """A child's peak memory starts at its parent's, so setsid starts the command, and this process adopts it."""
    done = subprocess.run(["setsid", "--fork", *command], capture_output=True, check=True)
    _, status, usage = os.wait4(-1, 0)
    if status:
        sys.exit(f"{command[0]} failed: {done.stderr.decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, done.stdout)


def ours(folder: Path, plan: Path) -> list[str]:
    return [
        str(BACTRIAN),
        "exec",
        str(plan),
        "--config",
        f"{folder}/bactrian.lua",
        "--state",
        f"{folder}/state",
    ]


def compare(folder: Path, plan: Path, rounds: int) -> tuple[float, float]:
    lua = ["lua5.4", "-e", "function seed() return 7 end", str(plan)]
    pairs = [(measure(ours(folder, plan)), measure(lua)) for _ in range(rounds)]
    our, their = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    if our.output != their.output:
        sys.exit(f"{plan.name} printed {our.output!r}, where Lua prints {their.output!r}")
    time, memory = our.seconds / their.seconds, our.megabytes / their.megabytes
    print(
        f"| {plan.stem} | {our.seconds * 1000:.1f} | {their.seconds * 1000:.1f} | {time:.2f} "
        f"| {our.megabytes:.1f} | {their.megabytes:.1f} | {memory:.2f} |"
    )
    return time, memory


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    plans = [Path(name) for name in sys.argv[1:]] or sorted(Path(__file__).parent.glob("workloads/*.lua"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "bactrian.lua").write_text(CONFIG)
        print(
            "| Workload | CPU ms | Lua's | Ratio | Peak MB | Lua's | Ratio |\n|---|---|---|---|---|---|---|"
        )
        times, memories = zip(*(compare(folder, plan, 3) for plan in plans), strict=True)
        means = statistics.geometric_mean(times), statistics.geometric_mean(memories)
        print("| geometric mean | | | {:.2f} | | | {:.2f} |".format(*means))
        plan = folder / "empty.lua"
        plan.write_text("")
        compare(folder, plan, 30)
        print("\n| Mails | CPU ms | Peak MB |\n|---|---|---|")
        for count in (10_000, 100_000):
            plan.write_text(FILTER % count)
            cost = min(measure(ours(folder, plan)) for _ in range(3))
            if int(cost.output) != count // 10:
                sys.exit(f"the filter kept {cost.output!r} of {count} mails")
            print(f"| {count:,} | {cost.seconds * 1000:.0f} | {cost.megabytes:.1f} |")


if __name__ == "__main__":
    main()
