"""A team's ordinary work on the approval page: races, long queues, failures and lost replies."""

import re
import time

import pytest
from support.desk import MAILS, STAFF, decide, enter_token, open_run, option, photograph, sign_in, to_list
from support.models import ScriptedModels
from support.server import ASKS_ONCE, ASKS_TWICE, CLIENT, OFFICE, Server, eventually

pytestmark = pytest.mark.heavy

TOOLS = """
tool "wire" { params = { sum = "number" }, effect = "irreversible",
              command = { "sh", "-c", "until [ -e go ]; do sleep 0.05; done; echo the bank is closed >&2; exit 1" } }
tool "book" { returns = "integer", effect = "write", sandbox = { limits = { seconds = 0.2 } }, command = { "sleep", "60" } }
tool "burn" { effect = "irreversible", run = function() end }
"""
DECISIONS = "**/v1/approvals/*/*"


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, OFFICE + STAFF + TOOLS) as running:
        yield running


def test_the_second_of_two_people_is_told_who_decided_first(server, new_page, expect):
    report = server.run(MAILS, inputs={"to": "x@evil.example", "body": "A long mail.\n" * 200})
    ann, bob, held = new_page(), new_page(), []
    sign_in(ann, server, report)
    sign_in(bob, server, report, "bob")
    bob.route(DECISIONS, lambda route: held.append(route))
    decide(bob, "Refuse")
    decide(ann, "Accept")
    expect(ann.locator("#notice")).to_contain_text("ended as done")
    bob.wait_for_timeout(1)
    held[0].continue_()
    expect(bob.locator("#notice")).to_contain_text("Your refusal did not count. Approved by ann")
    expect(bob.locator(".past")).to_contain_text("Approved by ann")
    assert bob.evaluate("scrollY") > 1000
    expect(bob.locator(".notice")).to_be_in_viewport(ratio=0.99)
    expect(option(bob, "Refuse")).to_have_count(0)
    photograph(bob, "too-late", whole=False)


def test_a_rejected_run_is_in_a_history_that_can_be_searched(server, page, expect):
    other = server.run("burn{}", user="mia")
    server.decide(other, token="bob")
    report = server.run(ASKS_ONCE, user="noah")
    sign_in(page, server, report)
    decide(page, "Refuse")
    expect(page.locator("#notice")).to_contain_text("ended as denied")
    page.reload()
    to_list(page)
    page.get_by_role("button", name="History").click()
    expect(page.locator("#queue-title")).to_have_text("History (2)")
    for words, found in (("bob", "mia"), ("burn", "mia"), ("NOA", "decided by ann")):
        page.get_by_label("Search").fill(words)
        expect(page.locator("#queue li")).to_have_text([re.compile(found)])
    open_run(page, report)
    page.get_by_text("Calls that ran unasked").click()
    expect(page.locator(".past .badge")).to_have_text(["Refused", "Succeeded"])
    expect(page.locator(".past").first).to_contain_text(
        re.compile("send.*x@evil.example.*hello.*Refused by ann on")
    )
    shown = page.locator(".decided time").evaluate("time => Date.parse(time.dateTime)")
    assert shown == server.report(report)["calls"][1]["decision"]["time"]
    photograph(page, "history")


@pytest.mark.parametrize("plan", ["wire{ sum = 5 }", "pcall(wire, { sum = 5 })"], ids=["ends", "caught"])
def test_a_failure_is_shown_after_the_person_has_moved_on(server, page, expect, plan):
    last, second, failing = server.run(ASKS_ONCE), server.run(ASKS_ONCE), server.run(plan)
    sign_in(page, server, failing)
    decide(page, "Accept")
    expect(page.locator("#run")).to_contain_text(second["run"])
    decide(page, "Accept")
    expect(page.locator("#run")).to_contain_text(last["run"])
    page.reload()
    (server.folder / "go").touch()
    failure = page.locator(".notice.problem")
    expect(failure).to_contain_text(re.compile("wire failed: .*the bank is closed"))
    expect(failure).to_be_in_viewport()
    failure.get_by_role("link").click()
    expect(page.locator(".past .badge")).to_have_text("Failed")
    expect(page.locator(".past")).to_contain_text("the bank is closed")
    page.get_by_role("button", name="Dismiss").first.click()
    to_list(page)
    page.get_by_role("button", name="History").click()
    expect(page.locator("#queue li").first).to_contain_text("a call failed")


def test_a_long_queue_is_counted_searched_and_worked_through_in_order(server, page, expect):
    runs = [server.run("burn{}" if n % 2 else ASKS_ONCE, user=f"user{n % 3}") for n in range(300)]
    sign_in(page, server)
    expect(page.locator("#queue-title")).to_have_text("Waiting (300)")
    open_run(page, runs[250])  # the last that is listed
    decide(page, "Accept")
    expect(page.locator("#run")).to_contain_text(runs[249]["run"])

    to_list(page)
    page.get_by_label("Search").fill("user2 burn")
    expect(page.locator("#queue-title")).to_have_text("Waiting: 50 found")
    theirs = runs[5::6][::-1]
    open_run(page, theirs[3])
    newest = server.run("burn{}", user="user2")
    for following in theirs[4:7]:
        page.keyboard.press("a")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#run")).to_contain_text(following["run"])
    assert [server.settled(run)["status"] for run in theirs[2:7]] == ["waiting", *["done"] * 3, "waiting"]
    assert server.report(newest)["status"] == "waiting"


def test_runs_that_wait_for_chat_clients_hide_no_approvals(tmp_path, page, expect):
    config = OFFICE + STAFF + 'tool "look" { effect = "read" }'
    look = {
        "type": "function",
        "function": {"name": "look", "parameters": {"type": "object", "properties": {}}},
    }
    with (
        ScriptedModels(["return look{}"] * 50) as models,
        Server(tmp_path, config + models.config()) as server,
    ):
        for _ in range(290):
            server.run(ASKS_ONCE)
        for n in range(50):
            server.post(
                "/v1/chat/completions",
                {"model": "any", "messages": [{"role": "user", "content": f"Look {n}"}], "tools": [look]},
            )
        assert all(run["pending"] for run in server.get("/v1/runs?status=waiting").json["runs"])
        sign_in(page, server)
        expect(page.locator("#queue-title")).to_have_text("Waiting (290)")
        to_list(page)
        page.get_by_role("button", name="Show older").click()
        expect(page.locator("#queue li")).to_have_count(100)


def test_the_entry_of_the_open_run_shows_what_it_asks_next(server, page, expect):
    report = server.run(f"{ASKS_ONCE.removeprefix('return ')} inbox{{}} burn{{}}")
    sign_in(page, server, report)
    server.decide(report, token="bob")
    expect(page.locator("#standing")).to_contain_text("waiting for another decision")
    expect(page.locator(".call")).to_have_count(0)
    open_run(page, report)
    expect(page.locator(".call h3")).to_have_text("burn")


def test_an_approval_that_expires_while_open_can_be_refused_or_asked_again(tmp_path, page, expect):
    with Server(tmp_path, OFFICE + STAFF + "approvals { expires = 3 }") as server:
        sign_in(page, server)
        renewed, refused = server.run(ASKS_ONCE), server.run(ASKS_ONCE)
        open_run(page, refused)
        eventually(lambda: time.time() * 1000 > refused["expires"])
        decide(page, "Refuse")
        expect(page.locator("#notice")).to_contain_text("Your refusal is recorded. It ended as denied")
        assert server.report(refused)["calls"][1]["decision"]["person"] == "ann"
        expect(page.locator("#run")).to_contain_text(renewed["run"])
        page.get_by_role("button", name="Expired: ask again").click()
        expect(page.locator("#notice")).to_contain_text("nothing was decided")
        assert server.report(renewed)["approval"] not in (None, renewed["approval"])


def test_a_request_that_hangs_holds_up_no_other_run(server, page, expect):
    other, report, held = server.run(ASKS_ONCE), server.run(ASKS_ONCE), []
    sign_in(page, server, report)
    page.route(DECISIONS, lambda route: held.append(route), times=1)
    decide(page, "Accept")
    expect(page.locator("#send")).to_have_text("Sending…")
    expect(page.locator("#notice")).to_contain_text("Sending…")
    open_run(page, other)
    decide(page, "Refuse")
    expect(page.locator("#notice")).to_contain_text("ended as denied")
    notice = page.locator(f'.notice[data-run="{report["run"]}"]')
    expect(notice).to_contain_text("not recorded so far")
    open_run(page, report)
    server.decide(report, token="ann")  # it arrives after all
    expect(page.locator(".past", has_text="Approved by ann")).to_be_visible()
    expect(notice).to_contain_text("Your approval is recorded. It ended as done")


def test_a_lost_reply_is_no_lost_decision(server, page, expect):
    report = server.run(ASKS_ONCE)
    sign_in(page, server, report)
    page.route(DECISIONS, lambda route: (route.fetch(), route.abort()))
    decide(page, "Accept")
    expect(page.locator("#notice")).to_contain_text("Your approval is recorded. It ended as done")
    assert server.report(report)["result"] == "sent to x@evil.example"


def test_a_token_that_cannot_decide_is_turned_away_at_once(server, page, expect):
    report = server.run(ASKS_ONCE)
    sign_in(page, server, report)
    decide(page, "Refuse")
    expect(page.locator("#notice")).to_contain_text("ended as denied")
    page.locator("#sign-out").click()
    for token, told in (
        (CLIENT, "cannot decide"),
        ("wröng", "not accepted"),
        ("sandbox-secret", "cannot decide"),
        ("wrong", "not accepted"),
    ):
        enter_token(page, token)
        expect(page.get_by_role("alert")).to_contain_text(told)
        expect(page.locator("#desk")).to_be_hidden()
    enter_token(page, "bob")
    expect(page.locator("#person")).to_have_text("bob")
    expect(page.locator("#notice")).to_be_empty()


def test_a_call_in_doubt_stands_out_with_its_start_and_key(server, page, expect):
    report = server.run("return book{} + 1")
    started = server.get(f"/v1/runs/{report['run']}/timeline").json["calls"][0]["time"]
    key = re.search(r'"key":"([\w-]+)"', server.get(f"/v1/runs/{report['run']}/events").text)[1]
    sign_in(page, server)
    expect(page.locator("#queue .badge")).to_have_text("in doubt")
    open_run(page, report)
    expect(page.locator(".doubt")).to_be_in_viewport()
    expect(page.locator(".doubt code")).to_have_text(key)
    assert page.locator(".doubt time").evaluate("time => Date.parse(time.dateTime)") == started
    photograph(page, "doubt")
    decide(page, "It was done")
    expect(page.locator("#notice")).to_contain_text("Not sent")
    page.get_by_label("what it gave").fill("41")
    page.locator("#send").click()
    expect(page.locator(".past .badge")).to_have_text("Taken as done")
    assert server.settled(report)["result"] == 42


@pytest.mark.parametrize("ending", ["refused", "cancelled"])
def test_a_doubt_that_nobody_settled_stays_in_the_record(server, page, expect, ending):
    report = server.run("book{}")
    if ending == "refused":
        server.decide(report, "reject")
    else:
        server.post(f"/v1/runs/{report['run']}/cancel", {})
    sign_in(page, server, report)
    expect(page.locator(".past .badge")).to_contain_text("In doubt")


def test_an_approved_call_that_times_out_is_told_though_the_plan_catches_it(server, page, expect):
    sign_in(page, server, server.run("burn{} pcall(book, {})"))
    decide(page, "Accept")
    expect(page.locator("#notice")).to_contain_text("A call is in doubt. It ended as done")


def test_choices_outlast_a_reload(server, page, expect):
    report = server.run(ASKS_TWICE)
    sign_in(page, server, report)
    option(page, "Accept").first.check()
    page.get_by_text("Correct an argument").first.click()
    page.get_by_role("textbox", name="body").fill("hi")
    page.get_by_label("Reason").fill("spam")
    page.reload()
    expect(option(page, "Accept").first).to_be_checked()
    expect(page.locator("#send")).to_have_text("1 left to decide")
    option(page, "Refuse").last.check()
    page.locator("#send").click()
    expect(page.locator("#notice")).to_contain_text("ended as done")
    first, second = server.report(report)["calls"][1:]
    assert (first["args"]["body"], second["ran"], second["decision"]["reason"]) == ("hi", False, "spam")
