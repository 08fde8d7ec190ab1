"""Each recipe in docs/providers.md, against its provider's official SDK.

Nothing leaves this machine: Bactrian's requests go to a proxy on loopback that answers for the host, and the
SDK's go to a transport that only records them.
"""

import json
import os
import re
from collections.abc import Iterator
from urllib.parse import parse_qs, unquote, urlsplit

import pydantic
import pytest

from tests.support import ROOT
from tests.support.models import ScriptedModels, Text, reply_for
from tests.support.workspace import Workspace

pytestmark = pytest.mark.heavy
anthropic, openai, openrouter, genai, httpx, httpx2, credentials = (
    pytest.importorskip(name, reason="run scripts/setup providers")
    for name in (
        "anthropic",
        "openai",
        "openrouter",
        "google.genai",
        "httpx",
        "httpx2",
        "google.oauth2.credentials",
    )
)

KEY, TOKEN = "sk-test-0123456789abcdef", "ya29.test-0123456789abcdef"
PAGE = (ROOT / "docs/providers.md").read_text()
RECIPES = re.findall("```lua\nplanner (.*?)```", PAGE.split("## Recipes")[1], re.S)
KEYS = dict.fromkeys(re.findall(r"[A-Z_]+_(?:API_KEY|BEDROCK)", PAGE), KEY) | {"GOOGLE_ACCESS_TOKEN": TOKEN}
PLAN = 'return llm.ask("Who?", "Ann is 3", { name = "string", age = "integer?" })'


def assert_typed(kind, value):
    """Nothing is dropped on the way through the type, so it knows every field."""

    def plain(part):
        if isinstance(part, dict):
            return {key: plain(each) for key, each in part.items()}
        return [plain(each) for each in part] if isinstance(part, list | Iterator) else part

    adapter = pydantic.TypeAdapter(kind)
    assert plain(adapter.validate_python(value)) == value


def chat(make, **options):
    def send(body, client):
        assert_typed(openai.types.chat.completion_create_params.CompletionCreateParamsNonStreaming, body)
        reply = make(api_key=KEY, http_client=client(httpx2), **options).chat.completions.create(**body)
        return type(reply).model_validate(reply.to_dict()).choices[0].message.content

    return send


def responses(body, client):
    assert_typed(openai.types.responses.response_create_params.ResponseCreateParamsNonStreaming, body)
    reply = openai.OpenAI(api_key=KEY, http_client=client(httpx2)).responses.create(**body)
    return type(reply).model_validate(reply.to_dict()).output[-1].content[0].text


def messages(make, model=None, **options):
    def send(body, client):
        body = {"model": model} | {key: value for key, value in body.items() if key != "anthropic_version"}
        assert_typed(anthropic.types.message_create_params.MessageCreateParamsNonStreaming, body)
        reply = make(http_client=client(httpx2), **options).messages.create(**body)
        return type(reply).model_validate(reply.to_dict()).content[-1].text

    return send


def gemini(version, **options):
    def send(body, client):
        config = body["generationConfig"] | {"systemInstruction": body["systemInstruction"]}
        http = {"httpx_client": client(httpx), "api_version": version}
        with genai.Client(http_options=http, **options) as sdk:
            return sdk.models.generate_content(
                model="gemini-2.5-pro", contents=body["contents"], config=config
            ).text

    return send


def routed(body, client):
    reply = openrouter.OpenRouter(api_key=KEY, client=client(httpx)).chat.send(**body)
    return reply.choices[0].message.content


AWS = {"api_key": KEY, "aws_region": "us-east-1"}
SDKS = {
    "anthropic": messages(anthropic.Anthropic, api_key=KEY),
    "openai": chat(openai.OpenAI, base_url="https://eu.api.openai.com/v1"),
    "responses": responses,
    "gemini": gemini("v1beta", api_key=KEY),
    "azure": chat(
        openai.AzureOpenAI, azure_endpoint="https://my-resource.openai.azure.com", api_version="2024-10-21"
    ),
    "foundry": messages(anthropic.AnthropicFoundry, api_key=KEY, resource="my-resource"),
    "bedrock": messages(anthropic.AnthropicBedrockMantle, **AWS),
    "invoke": messages(anthropic.AnthropicBedrock, "us.anthropic.claude-sonnet-5-5", **AWS),
    "vertex": gemini(
        "v1",
        vertexai=True,
        project="my-project",
        location="us-east5",
        credentials=credentials.Credentials(TOKEN),
    ),
    "vertex-claude": messages(
        anthropic.AnthropicVertex,
        "claude-sonnet-5-5",
        region="us-east5",
        project_id="my-project",
        access_token=TOKEN,
    ),
    "openrouter": routed,
    "ollama": chat(openai.OpenAI, base_url="http://localhost:11434/v1"),
    "vllm": chat(openai.OpenAI, base_url="http://localhost:8000/v1"),
}
HOSTS = {
    "anthropic": "api.anthropic.com",
    "responses": "api.openai.com",
    "gemini": "generativelanguage.googleapis.com",
}


def our_requests(folder, name, recipe):
    """The host, and the planner's and the reader's requests."""
    url = re.search(r'url = "(https?://([^/]+))', recipe)
    host = url[2] if url else HOSTS[name]
    with ScriptedModels([PLAN], [{"name": "Ann", "age": 3}]) as models:
        here, variables = models.url.removesuffix("/v1"), os.environ | KEYS
        proxy = "nil" if host.startswith("localhost") else f'"{here}"'
        if host.startswith("localhost"):
            recipe = recipe.replace(url[1], here)
        else:
            variables["SSL_CERT_FILE"] = variables["CURL_CA_BUNDLE"] = str(models.tunnel_as(host, folder))
        config = f"local model = {recipe} model.proxy, model.max_tokens = {proxy}, 4000 planner(model) quarantine(model)"
        done = Workspace(folder, config).run("run", "--json", "Go", env=variables)
    assert json.loads(done.stdout)["result"] == {"name": "Ann", "age": 3}, done.stdout
    return host, [models.planner_requests[-1], *models.reader_requests]


def through_sdk(name, ours):
    """The request that the SDK makes of the same body."""
    seen = []

    def client(library):
        def answer(request):
            seen.append(request)
            return library.Response(200, json=reply_for(urlsplit(ours.path).path, Text("Hello")))

        return library.Client(transport=library.MockTransport(answer))

    assert SDKS[name](ours.body, client) == "Hello"
    return seen[0]


def carriers(headers):
    return {(name.lower(), value) for name, value in headers.items() if KEY in value or TOKEN in value}


@pytest.mark.parametrize(("name", "recipe"), list(zip(SDKS, RECIPES, strict=True)), ids=list(SDKS))
def test_a_recipe_sends_what_the_sdk_does(tmp_path, name, recipe):
    host, requests = our_requests(tmp_path, name, recipe)
    for ours in requests:
        theirs = through_sdk(name, ours)
        our_url, their_url = urlsplit(ours.path), urlsplit(str(theirs.url))
        assert (host, our_url.path) == (their_url.netloc, unquote(their_url.path))
        assert parse_qs(our_url.query) == parse_qs(their_url.query)
        assert bool(carriers(ours.headers)) == (name != "ollama")
        # Anthropic's manual gives x-api-key, and its SDK sends a bearer.
        assert carriers(ours.headers) <= (
            {("x-api-key", KEY)} if name == "anthropic" else carriers(theirs.headers)
        )
        assert ours.headers.get("anthropic-version") in (None, theirs.headers.get("anthropic-version"))
        # Google's JSON takes a field's name in either style, and OpenRouter's SDK spells out a default.
        their_body = json.loads(theirs.content.replace(b"thinking_budget", b"thinkingBudget"))
        assert {"stream": False} | ours.body == {"stream": False} | their_body
