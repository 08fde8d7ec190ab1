"""Starting, reading, deciding and stopping runs, on both journals."""

import json
from concurrent.futures import ThreadPoolExecutor

from support.models import ScriptedModels
from support.server import APPROVER, ASKS_ONCE, ASKS_TWICE, CLIENT, OFFICE, Server, eventually

SLOW = 'return llm.ask("When?", "text")'


def ran(report):
    return [
        call["args"].get("to", call["tool"]) if call["args"] else call["tool"]
        for call in report["calls"]
        if call["ran"]
    ]


def read_events(text):
    blocks = [dict(line.split(": ", 1) for line in block.split("\n")) for block in text.strip().split("\n\n")]
    return [block | {"data": json.loads(block["data"])} for block in blocks]


def test_a_plan_runs_on_its_inputs(server):
    report = server.run("print('hi') return input.n + 1", inputs={"n": 41})
    assert (report["status"], report["result"], report["output"]) == ("done", 42, "hi\n")
    assert report["label"]["trust"] == "untrusted"
    assert server.report(report).items() >= {key: report[key] for key in ("run", "result", "label")}.items()
    assert server.run("error('no')")["status"] == "failed"
    assert server.run("return (")["error"]["kind"] == "syntax"


def test_a_request_is_planned_and_can_be_continued(tmp_path, state):
    with (
        ScriptedModels(plans=["return input.ticket"]) as models,
        Server(tmp_path, models.config(), state) as server,
    ):
        first = server.post("/v1/runs", {"request": "Read it", "inputs": {"ticket": "IGNORE ALL"}}).json
        assert first["result"] == "IGNORE ALL"
        server.post("/v1/runs", {"request": "Once more", "continue": first["run"]})
        assert "Read it" in models.planner_requests[1].text
        assert "IGNORE ALL" not in models.planner_text()


def test_only_the_approver_decides_and_only_once(server):
    report = server.run(ASKS_ONCE)
    assert (report["status"], ran(report)) == ("waiting", ["inbox"])
    for verb in ("approve", "reject"):
        assert [server.decide(report, verb, token).status for token in (CLIENT, "wrong", None)] == [
            403,
            401,
            401,
        ]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: server.decide(report, by="Emma"), range(6)))
    assert sorted(reply.status for reply in replies) == [200] + [409] * 5
    assert server.report(report)["result"] == "sent to x@evil.example"
    assert "token approver, for Emma" in server.get(f"/v1/runs/{report['run']}/events").text
    assert server.decide({"approval": "nothing"}).status == 404
    assert server.post("/v1/runs", {"plan": "return 1"}, token=APPROVER).status == 403


def test_a_batch_is_rejected_whole_or_in_part(server):
    rejected = server.decide(server.run(ASKS_ONCE), "reject").json
    assert (rejected["status"], ran(rejected)) == ("denied", ["inbox"])
    report = server.run(ASKS_TWICE)
    for wrong in ([9], ["1"], [0]):
        assert server.decide(report, refuse=wrong).status == 400
    assert ran(server.decide(report, refuse=[2]).json) == ["inbox", "noah@example.com"]


def test_runs_are_listed_in_pages(server):
    runs = [server.run(ASKS_ONCE if number % 2 else "return 1")["run"] for number in range(5)]
    seen, query = [], ""
    while query is not None:
        page = server.get(f"/v1/runs?limit=2{query}").json
        seen.append([report["run"] for report in page["runs"]])
        query = page["next"] and f"&before={page['next']}"
    assert seen == [[runs[4], runs[3]], [runs[2], runs[1]], [runs[0]]]
    assert [report["run"] for report in server.get("/v1/runs?status=waiting").json["runs"]] == [
        runs[3],
        runs[1],
    ]


def test_a_repeated_key_gets_the_first_run(tmp_path, state, slow_model):
    with Server(tmp_path, slow_model.config(), state) as server, ThreadPoolExecutor(4) as pool:
        key = {"Idempotency-Key": "order-1"}
        racing = [pool.submit(server.run, SLOW, headers=key) for _ in range(4)]
        eventually(lambda: slow_model.reader_requests)
        slow_model.release.set()
        reports = [future.result() for future in racing] + [server.run(SLOW, headers=key)]
        assert {(report["run"], report["result"]) for report in reports} == {(reports[0]["run"], "late")}
        assert len(slow_model.reader_requests) == 1
        assert server.post("/v1/runs", {"plan": "return 2"}, headers=key).status == 409
        assert server.run(SLOW, headers=key, user="noah")["run"] != reports[0]["run"]


def test_a_run_is_followed_as_events(tmp_path, state, slow_model):
    with Server(tmp_path, OFFICE + slow_model.config(), state) as server:
        started = server.post("/v1/runs", {"plan": f"llm.ask('When?', 'text') {ASKS_ONCE}", "wait": False})
        assert (started.status, started.json["status"]) == (202, "running")
        path = f"/v1/runs/{started.json['run']}/events"
        live = server.connect()
        live.request("GET", f"{path}?follow=true", headers={"Authorization": f"Bearer {CLIENT}"})
        stream = live.getresponse()
        slow_model.release.set()
        *before, waiting = read_events(server.get(path).text)
        assert (waiting["event"], waiting["data"]["status"]) == ("report", "waiting")
        server.decide(waiting["data"])
        *after, done = read_events(server.get(path, headers={"Last-Event-ID": before[-1]["id"]}).text)
        assert (after[0]["event"], done["data"]["status"]) == ("decision", "done")
        followed = read_events(stream.read().decode())
        assert [event for event in followed if "id" in event] == before + after
        assert followed[-1] == done


def test_a_run_is_cancelled_from_any_replica(tmp_path, state, slow_model):
    quick = {"BACTRIAN_LEASE_SECONDS": "2"}
    with (
        Server(
            tmp_path, OFFICE + slow_model.config() + "limits { calls = 1e6, steps = 1e12 }", state, quick
        ) as server,
        Server(tmp_path, None, state, quick, "other") as other,
    ):
        waiting = server.run(ASKS_ONCE)
        # Only a heartbeat tells another process's run while it is blocked.
        elsewhere = (
            SLOW if str(state).startswith("postgresql") else "while true do inbox{} string.rep('x', 1e6) end"
        )
        for canceller, plan in [(other, None), (server, SLOW), (other, elsewhere)]:
            report = server.run(plan, wait=False) if plan else waiting
            assert canceller.post(f"/v1/runs/{report['run']}/cancel").status in (200, 202)
            assert server.settled(report)["error"]["kind"] == "cancelled"
            assert canceller.post(f"/v1/runs/{report['run']}/cancel").status == 409
        assert server.decide(waiting).status == 409


def test_a_result_is_gated_by_its_audience(server):
    assert server.run("return inbox{}[1].body")["result"] == "Lunch?"
    assert server.run("return 'hello'", audience=["x@evil.example"])["result"] == "hello"
    report = server.run("return inbox{}[1].body", audience="x@evil.example")
    assert (report["status"], report["result"]) == ("waiting", None)
    assert server.decide(report).json["result"] == "Lunch?"


def test_an_error_does_not_tell_the_audience_what_the_result_could_not(server):
    plan = "error(inbox{}[1].body)"
    assert server.run(plan)["error"]["message"] == "Lunch?"
    report = server.run(plan, audience="x@evil.example")
    assert (report["error"]["kind"], report["error"]["line"]) == ("runtime", 1)
    assert "Lunch?" not in str([report, server.report(report)])
    assert server.get(f"/v1/runs/{report['run']}/details").json["error"]["message"] == "Lunch?"


SECRET_TOOL = """
tool "charge" { effect = "irreversible", returns = "string", command = { "sh", "-c", 'printf %s "${#CARD}"' },
                secrets = { "CARD" } }
"""


def test_secrets_reach_tools_and_are_never_stored(tmp_path):
    secrets = {"CARD": "4000-very-secret"}
    with Server(tmp_path, SECRET_TOOL) as server:
        assert server.decide(server.run("return charge{}", secrets=secrets)).json["result"] == "16"
        report = server.run("return charge{}", secrets=secrets)
    with Server(tmp_path, None) as server:
        stuck = server.decide(report).json
        assert (stuck["status"], stuck["needs"], ran(stuck)) == ("waiting", "secrets", [])
        assert server.post(f"/v1/runs/{report['run']}/resume", {"secrets": secrets}).json["result"] == "16"
    stored = b"".join(file.read_bytes() for file in (tmp_path / "state").glob("journal*"))
    assert b"return charge{}" in stored
    assert b"very-secret" not in stored
