"""Who decides, as the server knows them; how they hear of a run, and find it."""

import json

from support.loopback import serving
from support.server import APPROVER, ASKS_ONCE, CLIENT, OFFICE, Server, eventually

PEOPLE = """
ask { tool = "send", approvers = 2 }
serve { tokens = {
  { name = "ann", token = "ann", scopes = { "approvals" } },
  { name = "anns-phone", token = "phone", person = "ann", scopes = { "approvals" } },
  { name = "emma", token = "emma", user = "emma@example.com", scopes = { "approvals" } },
  { name = "proxy", token = "proxy", person_header = "X-Person", scopes = { "approvals" } },
} }
"""


def test_a_name_comes_from_the_token_or_the_proxy_and_never_from_the_request(tmp_path):
    with Server(tmp_path, OFFICE + PEOPLE) as server:
        report = server.run(ASKS_ONCE, user="emma@example.com")
        path = f"/v1/approvals/{report['approval']}/approve"

        def decide(token, **body):
            return server.post(path, {"by": "bob"} | body, token=token, headers={"X-Person": "cy"})

        assert [decide(token).status for token in (APPROVER, "emma")] == [403, 403]
        assert decide("ann", person="bob").status == 400
        assert decide("ann").json["calls"][1]["accepted_by"] == ["ann"]
        assert decide("phone").status == 409
        assert "X-Person" in server.decide(report, token="proxy").message
        decision = decide("proxy").json["calls"][1]["decision"]
        assert (decision["accepted_by"], decision["by"]) == (["ann", "cy"], "token proxy")
        assert "bob" not in server.get(f"/v1/runs/{report['run']}/timeline").text


def test_a_header_that_the_client_repeats_names_nobody(tmp_path):
    with Server(tmp_path, OFFICE + PEOPLE) as server:
        assert server.get("/v1/caller", token="proxy", headers={"X-Person": "cy"}).json["person"] == "cy"
        assert (
            server.get("/v1/caller", token="proxy", headers={"x-person": "bob", "X-Person": "cy"}).status
            == 403
        )
        assert server.get("/v1/caller", token=CLIENT).json == {
            "token": "client",
            "person": None,
            "user": None,
            "may_decide": False,
        }


def test_runs_are_searched_by_user_tool_and_decider(server):
    runs = {user: server.run(ASKS_ONCE, user=user) for user in ("Noah@example.com", "100%_off", "mia")}
    server.run("inbox{}", user="noah@example.com")
    server.decide(runs["mia"], "reject")

    def found(words):
        page = server.get(f"/v1/runs?count=true&search={words}").json
        assert page["count"] == len(page["runs"])
        return [run["user"] for run in page["runs"]]

    assert found("NOAH") == ["noah@example.com", "Noah@example.com"]
    assert found("noah+sen") == ["Noah@example.com"]
    assert found("%25_") == found("%25") == ["100%_off"]
    assert found("approver") == found(runs["mia"]["run"]) == ["mia"]
    assert found("'--") == [] and "at most 4" in server.get("/v1/runs?search=a+b+c+d+e").message


def test_slack_gets_a_link_and_no_data(tmp_path):
    messages = []

    def take(request):
        messages.append(json.loads(request.body))
        request.reply(200, b"ok")

    with serving(take) as slack:
        hook = f'webhook = {{ url = "{slack.url}", format = "slack" }}'
        with Server(tmp_path, OFFICE + f'serve {{ url = "https://example.com/a&b", {hook} }}') as server:
            report = server.run(ASKS_ONCE, user="<!channel>")
            link = f"https://example.com/a&amp;b/#{report['run']}"
            text = f"A run is waiting for approval: <{link}|open it>"
            assert eventually(lambda: messages) == [{"text": text, "unfurl_links": False}]
