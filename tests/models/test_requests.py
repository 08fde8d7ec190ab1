"""What is sent to each provider, and how a request adapts to a server that will not take it."""

import json
import re
import threading

import pytest

from tests.support.model_driver import Driver
from tests.support.models import PLANNER, READER, Http, ScriptedModels, Text, openai_reply

KEY = "sk-test-0123456789abcdef"
FORMATS = ["anthropic", "openai", "openai-responses", "gemini"]
IMAGE = {"media_type": "image/png", "base64": "aW1hZ2U="}
SCAN = {"media_type": "application/pdf", "base64": "c2Nhbg=="}


def opened(driver, script, provider="openai", name=READER, **settings):
    models = ScriptedModels(script, script)
    driver.value("open", model=models.settings(name, provider) | settings)
    return models


def rejection(message, status=400, **fields):
    return Http(status, {"error": {"message": message, **fields}})


@pytest.mark.parametrize("provider", FORMATS)
def test_each_format_plans_and_reads_without_its_thoughts(driver, provider):
    usage = {"input": 10, "output": 5, "cached": 4, "requests": 1}
    with opened(driver, [Text("")], provider, PLANNER) as models:
        models.plans, models.answers = [Text("No."), "return 1"], ["noon"]
        assert driver.value("plan", request="Count") == "return 1\n"
        driver.value("open", model=models.settings(READER, provider))
        assert driver.send("ask", data="At noon.") == {"value": "noon", "usage": usage}
    roles = [turn["role"] for turn in models.planner_requests[1].turns if turn["role"] != "system"]
    assert roles == ["user", "model" if provider == "gemini" else "assistant", "user"]
    assert "Hmm" not in models.planner_text()


def test_a_responses_request(driver):
    with opened(driver, ["a"], "openai-responses", key=KEY, max_tokens=99) as models:
        driver.value("ask")
    [request] = models.reader_requests
    assert (request.path, request.headers["authorization"]) == ("/v1/responses", f"Bearer {KEY}")
    assert set(request.body) == {"model", "input", "store", "text", "max_output_tokens"}
    assert request.body["store"] is False
    assert set(request.body["text"]["format"]) == {"type", "name", "strict", "schema"}


def test_a_gemini_request(driver):
    extra = {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}
    with opened(driver, ["a"], "gemini", key=KEY, max_tokens=99, extra=extra) as models:
        driver.value("ask")
    [request] = models.reader_requests
    assert (request.path, request.headers["x-goog-api-key"]) == (f"/v1/models/{READER}:generateContent", KEY)
    assert set(request.body) == {"systemInstruction", "contents", "generationConfig"}
    config = {"maxOutputTokens", "responseMimeType", "responseJsonSchema", "thinkingConfig"}
    assert set(request.body["generationConfig"]) == config


@pytest.mark.parametrize("ending", ["/models/claude:rawPredict", "/model/claude/invoke"])
def test_anthropic_on_a_cloud_that_names_the_model_in_the_url(driver, ending):
    with ScriptedModels(answers=["a"]) as models:
        driver.value("open", model={"model": "anthropic:claude", "url": models.url + ending, "key": KEY})
        assert driver.value("ask") == "a"
    [request] = models.reader_requests
    assert (request.path, request.headers["authorization"]) == ("/v1" + ending, f"Bearer {KEY}")
    assert set(request.body) == {"anthropic_version", "max_tokens", "system", "messages", "output_config"}
    assert "anthropic-version" not in request.headers


@pytest.mark.parametrize(
    ("model", "host", "key", "header", "limit"),
    [
        ("openai:m", "api.openai.com", None, "authorization", "max_completion_tokens"),
        ("openai:m", "eu.api.openai.com", None, "authorization", "max_completion_tokens"),
        ("openai:m", "ours.openai.azure.com", KEY, "api-key", "max_completion_tokens"),
        ("openai:m", "ours.openai.azure.com", "eyJ" + KEY, "authorization", "max_completion_tokens"),
        ("anthropic:m", "ours.services.ai.azure.com", KEY, "x-api-key", "max_tokens"),
        ("anthropic:m", "bedrock-mantle.us-east-1.api.aws", KEY, "authorization", "max_tokens"),
        ("openai:m", "api.openai.com.example", None, None, "max_tokens"),
        ("openai:m", "notapi.openai.com", None, None, "max_tokens"),
    ],
)
def test_what_each_host_is_known_to_want(tmp_path, model, host, key, header, limit):
    """The server on loopback is the proxy, and answers for the host itself."""
    with ScriptedModels(answers=["a"]) as models:
        certificate = models.tunnel_as(host, tmp_path)
        settings = {"model": model, "url": f"https://{host}/v1", "key": key, "max_tokens": 9}
        with Driver(SSL_CERT_FILE=str(certificate), OPENAI_API_KEY=KEY) as driver:
            driver.value("open", model=settings | {"proxy": models.url.removesuffix("/v1")})
            driver.value("ask")
    [request] = models.reader_requests
    assert [name for name, value in request.headers.items() if KEY in value] == ([header] if header else [])
    assert [name for name in request.body if name.startswith("max_")] == [limit]


def test_headers_and_extra_fields_are_added_and_secrets_struck_out(driver):
    headers = {"anthropic-workspace-id": "wrkspc_0123456789", "Anthropic-Version": "2023-06-01"}
    headers["Authorization"] = f"Bearer {KEY}\n"
    extra = {"output_config": {"effort": "low"}, "service_tier": "auto"}
    with opened(driver, [f"{KEY} wrkspc_0123456789"], "anthropic", headers=headers, extra=extra) as models:
        assert driver.value("ask") == "*" * len(KEY) + " wrkspc_0123456789"
    [request] = models.reader_requests
    assert all(request.headers[name.lower()] == value.strip() for name, value in headers.items())
    assert (set(request.body["output_config"]), request.body["service_tier"]) == (
        {"format", "effort"},
        "auto",
    )


def test_the_other_name_for_the_token_limit_is_learnt(driver):
    def wants_new_name(request):
        words = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        return rejection(words) if "max_tokens" in request.body else request.body["max_completion_tokens"]

    with opened(driver, wants_new_name, max_tokens=9, retries=0) as models:
        assert [driver.value("ask", type="integer") for _ in range(2)] == [9, 9]
    assert len(models.reader_requests) == 3


def constraint_of(request):
    return request.body.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    "refusal",
    [
        rejection("This response_format type is unavailable now"),
        rejection("This model does not support response format `json_schema`."),
        rejection("Not supported", param="response_format"),
        rejection("Provider returned error", metadata={"raw": "json_schema is not supported"}),
        Http(
            422, "Failed to deserialize the JSON body: response_format.type `json_schema` is unavailable now"
        ),
        Http(
            422, {"detail": [{"loc": ["body", "response_format", "type"], "msg": "Input should be 'text'"}]}
        ),
        Http(422, {"message": {"detail": [{"loc": ["body", "response_format"], "msg": "Not permitted"}]}}),
    ],
)
@pytest.mark.parametrize("takes", ["json_object", None])
def test_a_server_without_schemas_is_asked_more_loosely_from_then_on(driver, refusal, takes):
    with opened(
        driver, lambda request: 5 if constraint_of(request) == takes else refusal, retries=0
    ) as models:
        assert driver.value("ask", type="integer") == 5
        assert "not of the type" in driver.error("ask", type="boolean")
    tried = ["json_schema", "json_object", None][: 2 if takes else 3]
    assert [constraint_of(request) for request in models.reader_requests] == [*tried, takes]


@pytest.mark.parametrize("provider", FORMATS)
def test_one_rejected_schema_loosens_only_its_own_question(driver, provider):
    with opened(driver, [rejection("Invalid schema for response_format 'reply'"), "a"], provider) as models:
        assert [driver.value("ask") for _ in range(2)] == ["a", "a"]
    constrained = ['"additionalProperties": false' in json.dumps(r.body) for r in models.reader_requests]
    assert constrained == [True, False, True]


def test_a_looser_manner_that_did_not_help_is_forgotten(driver):
    with opened(driver, [rejection("No response_format here")] * 3 + ["a"]) as models:
        assert "No response_format here" in driver.error("ask")
        driver.value("ask")
    assert constraint_of(models.reader_requests[3]) == "json_schema"


@pytest.mark.parametrize(
    "wanted", [{"$oneof": ['5" nail', "b"]}, {"$oneof": ["a\nb"]}, {'the "x"': "string"}]
)
def test_text_that_strict_mode_rejects_is_not_sent_as_strict(driver, wanted):
    with opened(driver, [None]) as models:
        driver.error("ask", "unknown", type=wanted)
    assert models.reader_requests[0].body["response_format"]["json_schema"]["strict"] is False


def with_context(size, kept):
    """A server that keeps only so many tokens of a prompt that is over its context."""

    def answer(request):
        tokens = len(re.findall(r"\w{1,4}|[^\w\s]", request.text))
        reply = openai_reply(Text('```lua\nreturn 1\n```\n{"answer": "read"}'))
        return Http(200, reply | {"usage": {"prompt_tokens": kept if tokens > size else tokens}})

    return answer


@pytest.mark.parametrize("role", ["plan", "ask"])
@pytest.mark.parametrize(
    ("size", "kept", "words"),
    [(8192, 4098, 4000), (8192, 8192, 2800), (7000, 3502, 9000), (10000, 10000, 3400), (6144, 6144, 2100)],
)
def test_a_prompt_that_the_server_cut_is_an_error(driver, role, size, kept, words):
    with opened(driver, with_context(size, kept)):
        short, long = "confidential " * 500, "confidential " * words
        driver.value(role, data=short, request=short)
        assert f"read only {kept} tokens" in driver.error(role, data=long, request=long)


def test_a_whole_prompt_that_happens_to_be_the_size_of_a_context_is_accepted(driver):
    with opened(driver, with_context(100_000, 0)) as models:
        overhead = driver.send("ask", data="a")["usage"]["input"] - 1
        assert driver.value("ask", data="a " * (2048 - overhead)) == "read"
    assert len(models.reader_requests) == 3


@pytest.mark.parametrize(
    ("provider", "image", "scan"),
    [
        (
            "anthropic",
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aW1hZ2U="}},
            {
                "type": "document",
                "source": {"type": "base64", "media_type": "application/pdf", "data": "c2Nhbg=="},
            },
        ),
        (
            "openai",
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,aW1hZ2U="}},
            {
                "type": "file",
                "file": {"filename": "attachment.pdf", "file_data": "data:application/pdf;base64,c2Nhbg=="},
            },
        ),
        (
            "openai-responses",
            {"type": "input_image", "detail": "auto", "image_url": "data:image/png;base64,aW1hZ2U="},
            {
                "type": "input_file",
                "filename": "attachment.pdf",
                "file_data": "data:application/pdf;base64,c2Nhbg==",
            },
        ),
        (
            "gemini",
            {"inlineData": {"mimeType": "image/png", "data": "aW1hZ2U="}},
            {"inlineData": {"mimeType": "application/pdf", "data": "c2Nhbg=="}},
        ),
    ],
)
def test_media_at_any_depth_is_shown_in_the_providers_form(driver, provider, image, scan):
    with opened(driver, ["a", 1], provider) as models:
        driver.value("ask", data={"photo": IMAGE, "files": ["note", SCAN]})
        driver.value("pick", data=SCAN, options=[IMAGE, "none"])
    asked, picked = models.reader_requests
    for request in (asked, picked):
        parts = request.turns[-1].get("content") or request.turns[-1]["parts"]
        assert [part for part in parts if "text" not in part] == [image, scan]
        assert IMAGE["base64"] not in request.text
    assert '{"photo":"[attachment 1]","files":["note","[attachment 2]"]}' in asked.text
    assert '1. "[attachment 1]"' in picked.text


def test_media_that_cannot_be_shown_is_refused(driver):
    with opened(driver, ["a"]) as models:
        assert "not image/tiff" in driver.error("ask", data=IMAGE | {"media_type": "image/tiff"})
        assert "at most 100" in driver.error("ask", data=[IMAGE] * 101)
    assert not models.reader_requests
    driver.value("open", model="local:none.gguf")
    assert "takes only text" in driver.error("ask", data=IMAGE)


def test_the_highest_concurrency_is_reached(driver):
    together = threading.Barrier(64, timeout=60)
    with opened(driver, lambda _: together.wait() >= 0, concurrency=64):
        assert driver.value("each", data=list(range(64)), type="boolean") == [{"value": True}] * 64


def test_total_concurrency_bounds_all_questions_together(driver):
    together, at_most = threading.Barrier(3, timeout=60), threading.Semaphore(3)

    def within_limit(_):
        admitted = at_most.acquire(blocking=False)
        together.wait()
        at_most.release()
        return admitted

    with opened(driver, within_limit, total_concurrency=3):
        assert driver.value("crowd", count=12, type="boolean") == [{"value": True}] * 12


def test_a_batch_that_meets_a_rate_limit_keeps_the_answers_that_were_paid_for(driver):
    together = threading.Barrier(3, timeout=60)

    def limit_the_first(request):
        together.wait()
        return Http(429, "", {"Retry-After": "5"}) if "first" in request.text else "paid"

    with opened(driver, limit_the_first, retries=0):
        failed, *kept = driver.value("each", data=["first", "second", "third"])
    assert (failed["error"]["retry_ms"], kept) == (5000, [{"value": "paid"}] * 2)
