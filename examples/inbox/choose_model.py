"""Finds the demo a model: a provider's, one that this machine already has, or one that it sets up."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("BACTRIAN_CACHE") or CACHE_HOME / "bactrian")
LOCAL_MODEL = "SmolLM3-3B"
LOCAL_FILE = CACHE / f"models/{LOCAL_MODEL}.gguf"
HOSTED_MODELS = {
    "ANTHROPIC": "anthropic:claude-sonnet-5-5",
    "OPENAI": "openai:gpt-5.5",
    "GEMINI": "gemini:gemini-2.5-pro",
}
OLLAMA_SUGGESTION = "qwen3:4b"
SMALLEST_USEFUL_BYTES = 1_500_000_000  # about three billion parameters, at four bits
OLLAMA_START_SECONDS = 15

Variables = dict[str, str]  # those that bactrian.lua reads
Say = Callable[[str], None]


def hosted_model() -> Variables | None:
    for provider, model in HOSTED_MODELS.items():
        if key := os.environ.get(f"{provider}_API_KEY"):
            url = os.environ.get(f"{provider}_BASE_URL")
            return {"INBOX_MODEL": model} | ({"INBOX_MODEL_URL": url, "INBOX_MODEL_KEY": key} if url else {})
    return None


def ollama_url() -> str:
    scheme, _, host = (os.environ.get("OLLAMA_HOST") or "127.0.0.1").rstrip("/").rpartition("://")
    port = "" if scheme or ":" in host.rpartition("]")[2] else ":11434"
    return f"{scheme or 'http'}://{host.replace('0.0.0.0', '127.0.0.1')}{port}"


def ollama_models() -> list[dict[str, Any]] | None:
    """None if no Ollama answers."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"{ollama_url()}/api/tags", timeout=3) as reply:
            return list(json.load(reply).get("models") or [])
    except (OSError, ValueError):
        return None


def ollama_model(cleanup: contextlib.ExitStack, say: Say) -> Variables | None:
    """The smallest that can plan. An Ollama that is installed but not running is run until `cleanup` closes."""
    models = ollama_models()
    if models is None and shutil.which("ollama"):
        say("Starting your Ollama.")
        quiet = subprocess.DEVNULL
        server = cleanup.enter_context(subprocess.Popen(["ollama", "serve"], stdout=quiet, stderr=quiet))
        cleanup.callback(server.terminate)
        deadline = time.monotonic() + OLLAMA_START_SECONDS
        while (models := ollama_models()) is None and server.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
    useful = [m for m in models or [] if m["size"] >= SMALLEST_USEFUL_BYTES and "embed" not in m["name"]]
    if not useful:
        if models is not None:
            say(
                f"Your Ollama has no model that can plan. `ollama pull {OLLAMA_SUGGESTION}` would give it one."
            )
        return None
    name = min(useful, key=lambda model: model["size"])["name"]
    return {"INBOX_MODEL": f"openai:{name}", "INBOX_MODEL_URL": f"{ollama_url()}/v1", "INBOX_OLLAMA": "yes"}


def own_llama_server(program: Path, scratch: Path, say: Say) -> str | None:
    """The llama-server on the PATH, if it starts in the jail and is not a slow build."""
    server = shutil.which("llama-server")
    if not server:
        return None
    doctor = [
        str(program),
        "doctor",
        "--json",
        "--config",
        str(HERE / "bactrian.lua"),
        "--state",
        str(scratch),
    ]
    variables = {"INBOX_MODEL": f"local:{HERE / 'request.txt'}", "INBOX_SERVER": server}  # no model is loaded
    findings = json.loads(
        subprocess.run(doctor, env=os.environ | variables, stdout=subprocess.PIPE, check=False).stdout
    )
    faults = [each["detail"] for each in findings if "llama-server" in each["name"] and not each["ok"]]
    if not LOCAL_FILE.exists() and not Path(server).resolve().with_name("llama-quantize").exists():
        faults.append("it has no llama-quantize beside it, which preparing the model needs")
    say(f"Your {server} will not do: {faults[0]}." if faults else f"Using your {server}.")
    return None if faults else server


def local_model(server: str | None, say: Say) -> Variables:
    if not LOCAL_FILE.exists():
        say(
            f"No provider's key is set, so the demo uses {LOCAL_MODEL} on this machine. That is a download of 6 GB, "
            f"once. Preparing it needs 15 GB of disk for a few minutes, and leaves 3 GB in {CACHE}."
        )
    variables = {"BACTRIAN_LOCAL_MODEL": LOCAL_MODEL} | ({"BACTRIAN_LLAMA_SERVER": server} if server else {})
    setup = [str(HERE.parents[1] / "scripts/setup"), "local_model"]
    if subprocess.run(setup, env=os.environ | variables, check=False).returncode:
        sys.exit(
            f"demo: no local model could be set up. Try again, set a provider's key, or install Ollama "
            f"and run `ollama pull {OLLAMA_SUGGESTION}`."
        )
    return {"INBOX_MODEL": f"local:{LOCAL_FILE}"} | ({"INBOX_SERVER": server} if server else {})


@contextlib.contextmanager
def chosen_model(program: Path, scratch: Path, say: Say) -> Iterator[Variables]:
    with contextlib.ExitStack() as cleanup:
        found = (
            {"INBOX_MODEL": os.environ["INBOX_MODEL"]} if os.environ.get("INBOX_MODEL") else hosted_model()
        )
        if not found and not LOCAL_FILE.exists():
            found = ollama_model(cleanup, say)
        yield found or local_model(
            os.environ.get("BACTRIAN_LLAMA_SERVER") or own_llama_server(program, scratch, say), say
        )
