"""The client that the conformance suite's authorisation scenarios run: conformance_login.py BACTRIAN URL"""

import json
import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.issuer import sign_in

bactrian, url = sys.argv[1:]
scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))


def table(keys):
    fields = (
        f"{name} = {table(value) if isinstance(value, dict) else json.dumps(value)}"
        for name, value in keys.items()
        if value
    )
    return "{ " + ", ".join(fields) + " }"


oauth = {
    "client_id": context.get("client_id"),
    "client_secret": context.get("client_secret"),
    "private_key": context.get("private_key_pem"),
    "client_metadata_url": "https://conformance-test.local/client-metadata.json",
    "grant": "client-credentials" in scenario and "client_credentials",
    "identity": "idp_id_token" in context
    and {name: context[f"idp_{name}"] for name in ("token_endpoint", "client_id", "id_token")},
}
Path("bactrian.lua").write_text(f'mcp "s" {table({"url": url, "oauth": oauth})} allow {{ tool = "*" }}')
Path("plan.lua").write_text("return s.test_tool{}")


def attempt(*words):
    """Does as a person would: signs in when told to, up to twice."""
    for logins_left in (2, 1, 0):
        done = subprocess.run(
            [bactrian, *words, "--config", "bactrian.lua"], input="", capture_output=True, text=True
        )
        if done.returncode == 0:
            return
        if "bactrian login" not in done.stderr or not logins_left:
            sys.exit(done.stderr)
        code, errors = sign_in([bactrian, "login", "s", "--config", "bactrian.lua"])
        if code != 0:
            sys.exit(errors)


attempt("trust")
attempt("exec", "plan.lua")
