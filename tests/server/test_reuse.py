"""A process keeps a run's stack for the next run, whose collector must find nothing of the first on it."""

NAMES = ", ".join(f"v{number}" for number in range(100))
FILLS = f"local {NAMES} = " + ", ".join(["{ {} }"] * 100) + " return #v99"
# Its collections come before it has written to most of its registers.
COLLECTS = f"local t for i = 1, 50000 do t = {{ i }} end local {NAMES} = 1 return t[1]"


def test_a_run_finds_nothing_on_the_stack_of_the_one_before(server):
    for _ in range(5):
        assert server.run(FILLS)["result"] == 1
        assert server.run(COLLECTS)["result"] == 50000
