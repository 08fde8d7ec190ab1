"""A Python tool's `concurrent`, `errors`, `once` and `idempotent`, and its calls in doubt."""

import asyncio
import threading

import bactrian
import pytest

EACH = "return call_each(look, { { n = 1 }, { n = 2 }, { n = 3 } })"
RETRIES = "for _ = 1, 3 do local ok, n = pcall(pay, { order = 'a' }) if ok then return n end end"


@pytest.fixture(params=["blocking", "async"])
def run(request):
    def execute(tool, plan):
        with bactrian.Agent([tool]) as agent:
            return agent.exec(plan) if request.param == "blocking" else asyncio.run(agent.exec_async(plan))

    return execute


def test_coroutines_read_side_by_side(run):
    everyone = threading.Barrier(3, timeout=30)

    @bactrian.tool(effect="read")
    async def look(n: int) -> int:
        await asyncio.to_thread(everyone.wait)
        return n

    assert run(look, EACH).result == [1, 2, 3]


def test_a_plain_function_does_if_it_says_so(run):
    everyone = threading.Barrier(3, timeout=30)

    @bactrian.tool(effect="read", concurrent=True)
    def look(n: int) -> int:
        everyone.wait()
        return n

    assert run(look, EACH).result == [1, 2, 3]


def test_otherwise_it_keeps_to_one_thread(run):
    @bactrian.tool(effect="read")
    def look(n: int) -> str:
        return str(threading.get_ident())

    assert len(set(run(look, EACH).result)) == 1


def test_a_coroutine_can_decline(run):
    order = []

    @bactrian.tool(effect="read", concurrent=False)
    async def look(n: int) -> None:
        order.append(n)
        await asyncio.sleep(0.02)
        order.append(n)

    assert run(look, EACH).status == "done" and order == [1, 1, 2, 2, 3, 3]


def paying(*failures, **keys):
    """A tool that raises each of these in turn, and the keys that it was called with."""
    tries = []

    @bactrian.tool(effect="write", **keys)
    def pay(order: str, context: bactrian.CallContext) -> int:
        tries.append(context.key)
        if len(tries) <= len(failures):
            raise failures[len(tries) - 1]
        return len(tries)

    return pay, tries


def caused_by(cause):
    error = RuntimeError("the client gave up")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    "failure",
    [TimeoutError(), ConnectionResetError(), bactrian.InDoubt("who knows"), caused_by(TimeoutError())],
)
def test_a_call_in_doubt_asks_and_takes_a_persons_result(failure):
    pay, tries = paying(failure)
    with bactrian.Agent([pay]) as agent:
        report = agent.exec(RETRIES)
        assert (report.status, report.calls[-1]["in_doubt"]) == ("waiting", True)
        assert agent.decide(report.approval, True, done=True, result=41).result == 41
    assert len(tries) == 1


def test_an_ordinary_failure_may_be_tried_again(run):
    assert run(paying(ValueError())[0], RETRIES).result == 2


def test_an_idempotent_tool_is_called_again_with_its_key(run):
    pay, tries = paying(TimeoutError(), idempotent=True)
    assert run(pay, "return pay{ order = 'a' }").result == 2 and tries[0] == tries[1]


@pytest.mark.parametrize(("raised", "given"), [("busy", "busy"), ("unlisted", None)])
def test_pcall_gives_a_listed_code(run, raised, given):
    pay, _ = paying(bactrian.ToolError(raised, "not now"), errors=["busy"])
    assert run(pay, "local _, _, code = pcall(pay, { order = 'a' }) return code").result == given


def test_a_key_is_spent_once_by_runs_that_race():
    pay, tries = paying(once=lambda args: args["order"])

    async def race(agent):
        return await asyncio.gather(*(agent.exec_async("pay{ order = 'a' }") for _ in range(8)))

    with bactrian.Agent([pay]) as agent:
        assert sorted(report.status for report in asyncio.run(race(agent))) == ["denied"] * 7 + ["done"]
        assert agent.exec("return pay{ order = 'b' }").result == len(tries) == 2


@pytest.mark.parametrize("is_async", [False, True])
def test_each_report_in_a_row_of_approvals_lists_every_call(is_async):
    @bactrian.tool(effect="irreversible")
    def step(n: int) -> int:
        return n + 1

    shown = []

    def approve(approval):
        shown.append((list(approval.report.calls), agent.show(approval.report.run).calls, approval.indexes))
        return True if len(shown) < 5 else None

    plan = "local n = 0 for _ = 1, 5 do n = step{ n = n } end return n"
    with bactrian.Agent([step], approver=approve) as agent:
        report = asyncio.run(agent.exec_async(plan)) if is_async else agent.exec(plan)
        assert [indexes for *_, indexes in shown] == [[0], [1], [2], [3], [4]]
        assert all(given == stored for given, stored, _ in shown)
        assert agent.decide(report.approval, True).calls[:4] == report.calls[:4]
