"""The providers' wire formats, errors and retries, for the planner and through the reader's jail."""

import threading
import time

import pytest

from tests.support.model_driver import Driver
from tests.support.models import PLANNER, READER, Http, ScriptedModels, Text, anthropic_reply, openai_reply

KEY = "sk-test-0123456789abcdef"
PROVIDERS = ["openai", "anthropic", "gemini"]
REFUSAL = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
NOW = {"retry-after-ms": "1"}
FORMATS = {"anthropic": anthropic_reply, "openai": openai_reply}


def failure(status, headers=NOW, **error):
    return Http(status, {"error": {"message": "their words", **error}}, headers)


def use(driver, models, role, provider="openai", **settings):
    """Opens the model for the role, and gives the order that calls it."""
    name = PLANNER if role == "plan" else READER
    driver.value("open", model=models.settings(name, provider) | settings)
    return {"do": role, "request": "Count my mail", "instruction": "When?", "data": "At noon."}


def test_a_chat_completions_request(driver):
    with ScriptedModels(plans=["return 1"]) as models:
        outcome = driver.send(**use(driver, models, "plan", key=f" {KEY}\r\n"))
    [request] = models.planner_requests
    assert outcome == {"value": "return 1\n", "usage": {"input": 10, "output": 5, "cached": 4, "requests": 1}}
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert set(request.body) == {"model", "messages"}
    assert [message["role"] for message in request.body["messages"]] == ["system", "user"]


def test_a_messages_request_has_a_cacheable_prefix(driver):
    with ScriptedModels(plans=["return 1"]) as models:
        outcome = driver.send(**use(driver, models, "plan", "anthropic", key=KEY))
        driver.value("plan", request="Something else")
    first, second = models.planner_requests
    assert outcome == {"value": "return 1\n", "usage": {"input": 10, "output": 5, "cached": 4, "requests": 1}}
    assert (first.path, first.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert "anthropic-version" in first.headers
    assert set(first.body) == {"model", "max_tokens", "system", "messages"}
    assert first.body["system"] == second.body["system"]
    assert first.body["system"][-1]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(
    ("provider", "tail", "path"),
    [
        ("anthropic", "", "/v1/messages"),
        ("anthropic", "/v1/", "/v1/messages"),
        ("anthropic", "/gateway/v1/messages", "/gateway/v1/messages"),
        ("openai", "/v1beta/openai/", "/v1beta/openai/chat/completions"),
        ("openai", "/v1/responses", "/v1/responses"),
        ("openai-responses", "/openai/v1/", "/openai/v1/responses"),
        ("gemini", "/v1beta", f"/v1beta/models/{PLANNER}:generateContent"),
        (
            "gemini",
            "/v1/publishers/google/models/",
            f"/v1/publishers/google/models/{PLANNER}:generateContent",
        ),
        ("gemini", "/v1/endpoints/7:generateContent", "/v1/endpoints/7:generateContent"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/deployments/x?api-version=1", "/deployments/x/chat/completions?api-version=1"),
    ],
)
def test_a_url_as_people_write_it(driver, provider, tail, path):
    with ScriptedModels() as models:
        driver.value(**use(driver, models, "plan", provider, url=models.url.removesuffix("/v1") + tail))
    assert models.planner_requests[0].path == path


@pytest.mark.parametrize("role", ["plan", "ask"])
@pytest.mark.parametrize(
    ("provider", "reply", "words"),
    [
        ("openai", Text('{"answer": "no"}', "length"), "cut short"),
        ("openai", Text("", "content_filter"), "refused to answer"),
        (
            "openai",
            Http(200, {"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}),
            "refused",
        ),
        ("openai", Text("", "tool_calls"), "did not finish"),
        ("openai", failure(401, code="invalid_api_key"), "key was refused"),
        ("openai", failure(429, type="insufficient_quota"), "quota is spent"),
        ("openai", failure(429, code="project_spend_limit_exceeded"), "quota is spent"),
        ("openai", failure(400, code="context_length_exceeded"), "too long"),
        (
            "openai",
            failure(404),
            "no such model or endpoint; check the model's name and the url (their words)",
        ),
        ("openai", failure(500, {"x-should-retry": "false"}), "provider failed"),
        ("openai", failure(429, {"Retry-After": "3600"}), "come back in 3600 s"),
        ("openai", Http(200, "<html>Sign in</html>"), "not the provider's JSON"),
        ("anthropic", Text('{"answer": "no"}', "max_tokens"), "cut short"),
        ("anthropic", Text("", "model_context_window_exceeded"), "cut short"),
        ("anthropic", Text("", "refusal"), "refused to answer"),
        ("anthropic", Text('{"answer": "no"}', "pause_turn"), "did not finish"),
        ("openai", failure(429, message="Request too large for the tokens per minute"), "too long"),
        ("openai", Http(200, {"error": {"code": 402, "message": "No credit"}}), "quota is spent"),
        ("openai", Http(400, [{"error": {"code": 400, "message": "API key not valid"}}]), "key not valid"),
        (
            "openai",
            Http(
                422, {"detail": [{"loc": ["body", 0, "seed"], "msg": "Not permitted", "input": "a schema"}]}
            ),
            "rejected (body: seed: Not permitted)",
        ),
        ("openai-responses", Text('{"answer": "no"}', "max_output_tokens"), "cut short"),
        ("openai-responses", Text("", "content_filter"), "refused to answer"),
        (
            "openai-responses",
            Http(200, {"status": "completed", "output": [REFUSAL]}),
            "refused to answer (No.)",
        ),
        ("gemini", Text('{"answer": "no"}', "MAX_TOKENS"), "cut short"),
        ("gemini", Text("", "SAFETY"), "refused to answer"),
        ("gemini", Text("", "OTHER"), "did not finish"),
        ("gemini", Http(200, {"promptFeedback": {"blockReason": "BLOCKLIST"}}), "refused to answer"),
        ("anthropic", failure(401, type="authentication_error"), "key was refused"),
        ("anthropic", failure(402, type="billing_error"), "quota is spent"),
        ("anthropic", failure(403), "not permitted"),
        ("anthropic", failure(413), "too long"),
        ("anthropic", failure(429, details={"error_code": "enforced_spend_limit_reached"}), "quota is spent"),
    ],
)
def test_each_lasting_failure_has_its_own_error_and_one_try(driver, role, provider, reply, words):
    with ScriptedModels([reply], [reply]) as models:
        assert words in driver.error(**use(driver, models, role, provider))
    assert len(models.planner_requests + models.reader_requests) == 1


@pytest.mark.parametrize("role", ["plan", "ask"])
def test_passing_failures_are_tried_again(driver, role):
    faults = [failure(status) for status in (408, 409, 429, 500, 529)]
    faults.append(failure(400, NOW | {"x-should-retry": "true"}))
    with ScriptedModels([*faults, "return 1"], [*faults, "noon"]) as models:
        outcome = driver.send(**use(driver, models, role, retries=6))
    assert outcome["value"] in ("return 1\n", "noon")
    assert outcome["usage"]["requests"] == 7


def test_a_dropped_connection_is_tried_again(driver):
    with ScriptedModels([Http(0), "return 1"]) as models:
        assert driver.value(**use(driver, models, "plan")) == "return 1\n"


def test_retries_are_capped(driver):
    with ScriptedModels([failure(529)]) as models:
        assert "after 3 tries: HTTP 529: the provider is overloaded" in driver.error(
            **use(driver, models, "plan")
        )
    assert len(models.planner_requests) == 3


def test_the_servers_wait_is_honoured(driver):
    times = []

    def busy_once(_):
        times.append(time.monotonic())
        return failure(429, {"retry-after-ms": "700"}) if len(times) == 1 else "return 1"

    with ScriptedModels(busy_once) as models:
        driver.value(**use(driver, models, "plan"))
    assert times[1] - times[0] > 0.69  # our own first wait is at most 0.5


def test_the_runs_deadline_cuts_a_wait_short(driver):
    with ScriptedModels([failure(429, {"Retry-After": "50"})]) as models:
        driver.error(kind="limit", deadline_ms=150, **use(driver, models, "plan"))


@pytest.mark.parametrize("role", ["plan", "ask"])
def test_a_silent_model_times_out(driver, role):
    release = threading.Event()
    with ScriptedModels(lambda _: release.wait(), lambda _: release.wait()) as models:
        assert "timeout of 100 ms" in driver.error(**use(driver, models, role, timeout=0.1))
        release.set()


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_key_does_not_follow_a_redirect(driver, provider):
    with (
        ScriptedModels() as elsewhere,
        ScriptedModels([Http(307, "", {"Location": elsewhere.url})]) as models,
    ):
        assert "redirects" in driver.error(**use(driver, models, "plan", provider, key=KEY))
    assert not elsewhere.planner_requests


def test_a_key_that_the_endpoint_echoes_is_struck_out(driver):
    echo = failure(401, message=f"Incorrect key: {KEY}.")
    with ScriptedModels([echo], [f"It is {KEY}."]) as models:
        assert KEY in driver.error(**use(driver, models, "plan", key="another-key-entirely"))
        assert "Incorrect key: ****" in driver.error(**use(driver, models, "plan", key=KEY))
        assert driver.value(**use(driver, models, "ask", key=KEY)) == f"It is {'*' * len(KEY)}."


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_providers_variable_is_only_for_its_own_endpoint(provider):
    with (
        Driver(OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=KEY, GEMINI_API_KEY=KEY) as driver,
        ScriptedModels() as models,
    ):
        driver.value(**use(driver, models, "plan", provider))
        driver.value("open", model=f"{provider}:any")
        findings = driver.value("doctor")  # which asks the model nothing
    assert KEY not in str(models.planner_requests[0].headers) + str(findings)
    assert [finding["ok"] for finding in findings] == [True, True]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_missing_key_is_named(driver, provider):
    driver.value("open", model=f"{provider}:any")
    finding = driver.value("doctor")[0]
    assert not finding["ok"]
    assert f"set {provider.upper()}_API_KEY" in finding["detail"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("gpt", "anthropic:NAME"),
        ("openai:", "anthropic:NAME"),
        ("local:", "local:FILE"),
        (3, "anthropic:NAME"),
        ({"model": "openai:x", "ulr": "x"}, "url"),
        ({"model": "openai:x", "url": "localhost:1"}, "must start with http"),
        ({"model": "openai:x", "key": f"{KEY}\nX-B: 1"}, "line break"),
        ({"model": "openai:x", "headers": {"api-key": f"{KEY}\nX-B: 1"}}, "on one line"),
        ({"model": "openai:x", "headers": {"X-A": 1}}, "must be text"),
        ({"model": "openai:x", "headers": {"X A": "1"}}, "only letters"),
        ({"model": "openai:x", "extra": {"tools": []}}, "no tools"),
        ({"model": "openai:x", "extra": {"plugins": [{"id": "web"}]}}, "no tools"),
        ({"model": "openai:x", "extra": {"messages": []}}, "cannot set messages"),
        ({"model": "openai:x", "extra": {"a": {"$function": 1}}}, "function"),
        ("gemini:a?b", "goes into a URL"),
        ({"model": "openai:x", "retries": 11}, "from 0 to 10"),
        ({"model": "openai:x", "timeout": 0}, "timeout must be"),
        ({"model": "local:x", "context": 1.5}, "whole number"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(driver, settings, words):
    message = driver.error("open", "config", model=settings)
    assert words in message
    assert KEY not in message


@pytest.mark.parametrize("role", ["plan", "ask"])
@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("anthropic", Text('{"answer": "no"}', "schema_enforcement_failed")),
        ("openai", Http(200, {"error": {"code": 502, "message": "Upstream failed"}})),
        ("openai", Http(200, {"choices": [{"finish_reason": "error", "error": {"code": 429}}]})),
        ("openai", Text('{"answer": "no"}', "error")),
        ("openai", failure(400, code="json_validate_failed")),
        ("openai-responses", Http(200, {"status": "failed", "error": {"code": "server_error"}})),
    ],
)
def test_a_failure_that_its_status_hides_is_tried_again(driver, role, provider, reply):
    reply = reply if isinstance(reply, Http) else Http(200, FORMATS[provider](reply))
    reply = Http(reply.status, reply.body, NOW)
    with ScriptedModels([reply, "return 1"], [reply, "noon"]) as models:
        assert driver.value(**use(driver, models, role, provider)) in ("return 1\n", "noon")


@pytest.mark.parametrize("role", ["plan", "ask"])
@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        (failure(429, {"Retry-After": "7"}), range(7000, 7001)),
        (failure(429, {"Retry-After": "3600"}), range(3_600_000, 3_600_001)),
        (failure(429, {}, details=[{"retryDelay": "12s"}]), range(12_000, 12_001)),
        (failure(503, {}), range(375, 501)),
        (Http(0), range(375, 501)),
        (failure(429, type="insufficient_quota"), [None]),
        (failure(401), [None]),
        (failure(400, code="json_validate_failed"), [None]),
    ],
)
def test_only_a_rate_limit_or_an_outage_is_marked_as_passing(driver, role, reply, wait):
    with ScriptedModels([reply], [reply]) as models:
        error = driver.send(**use(driver, models, role, retries=0))["error"]
    assert error["kind"] == "model"
    assert error.get("retry_ms") in wait


def test_a_reply_may_end_with_eos(driver):
    with ScriptedModels(answers=[Text('{"answer": "noon"}', "eos")]) as models:
        assert driver.value(**use(driver, models, "ask")) == "noon"
