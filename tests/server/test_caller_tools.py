"""Tools that the caller runs, and replies that are streamed."""

import json
import sqlite3
import subprocess

from support import BACTRIAN
from support.server import APPROVER, ASKS_ONCE, CLIENT, OFFICE, Server, eventually

PAY = {
    "name": "pay",
    "effect": "write",
    "audience": ["to"],
    "parameters": {"type": "object", "properties": {"to": {"type": "string"}}},
}
PLAN = 'return pay{ to = "bob@example.com" }'


def events_of(reply):
    blocks = [block.split("\n") for block in reply.text.strip().split("\n\n")]
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in blocks]


def test_a_call_is_claimed_once_and_its_outcome_counts_once(tmp_path):
    with Server(tmp_path) as server:
        report = server.run(PLAN, caller_tools=[PAY])
        path, key = f"/v1/runs/{report['run']}", report["pending"]["key"]
        claims = [(key, 1), (key, 1), (key, 2), ("other", 1), (key, 0)]
        codes = [server.post(f"{path}/claim", {"key": k, "claimant": n}).status for k, n in claims]
        assert codes == [200, 200, 409, 409, 400]
        assert server.post(f"{path}/outcome", {"key": key, "outcome": {}}, token=APPROVER).status == 403
        for value in "[3.10]", "again":
            assert (
                server.post(f"{path}/outcome", {"key": key, "outcome": {"value": value}}).json["result"]
                == "[3.10]"
            )

    def claims_kept():
        with sqlite3.connect(tmp_path / "state/journal.db") as journal:
            return journal.execute("SELECT count(*) FROM bt_spent").fetchone()[0]

    assert claims_kept() == 1
    subprocess.run([BACTRIAN, "prune", "--days", "0", "--state", server.state], check=True)
    assert claims_kept() == 0


def test_the_configuration_outranks_the_caller_who_can_give_no_code(tmp_path):
    with Server(tmp_path, OFFICE + 'tool "pay" { effect = "irreversible" }') as server:
        assert server.run(PLAN, caller_tools=[PAY])["approval"]
        for wrong in {"command": ["id"]}, {"readers": {"$function": 1}}, {"name": "send"}:
            assert server.post("/v1/runs", {"plan": "return 1", "caller_tools": [PAY | wrong]}).status == 400


def test_a_run_and_its_approval_stream_their_events(tmp_path):
    with Server(tmp_path) as server:
        reply = server.post("/v1/runs", {"plan": ASKS_ONCE, "stream": True})
        first = events_of(reply)
        assert [name for name, _ in first] == ["plan", "call", "outcome", "ask", "report"]
        assert reply.headers["Bactrian-Run"] == first[-1][1]["run"]
        second = dict(events_of(server.decide(first[-1][1], stream=True)))
        assert second["text"]["body"]["text"] == second["report"]["result"] == "sent to x@evil.example"


def test_a_run_goes_on_when_its_stream_is_left(tmp_path):
    with Server(tmp_path) as server:
        connection = server.connect()
        body = {"plan": "for _ = 1, 2000000 do end for _ = 1, 50 do inbox{} end return 1", "stream": True}
        connection.request("POST", "/v1/runs", json.dumps(body), {"Authorization": f"Bearer {CLIENT}"})
        report = {"run": connection.getresponse().headers["Bactrian-Run"]}
        connection.close()
        assert eventually(lambda: server.report(report)["result"]) == 1
