"""An OAuth authorisation server, and an MCP server that wants its tokens, in one loopback site."""

import base64
import hashlib
import json
import secrets
import subprocess
import urllib.request
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.mcp_http import JSON


class Issuer:
    """Whoever is `person` signs in. A refresh token is good for one use. `remote` sees `request.person`."""

    def __init__(self, remote):
        self.remote, self.person, self.lifetime = remote, "emma", 3600
        self.codes, self.access, self.refresh, self.grants, self.issued = {}, {}, {}, [], []
        self.metadata, self.resource = {}, {}

    def __call__(self, request):
        base, url = request.server.url, urlsplit(request.path)
        form = dict(parse_qsl(url.query or request.body.decode()))
        match url.path:
            case "/mcp":
                return self.guard(request)
            case "/.well-known/oauth-protected-resource/mcp":
                answer = {"resource": f"{base}/mcp", "authorization_servers": [base]} | self.resource
            case "/.well-known/oauth-authorization-server":
                names = ("authorization", "token", "registration", "revocation")
                answer = (
                    {"issuer": base}
                    | {f"{name}_endpoint": f"{base}/{name}" for name in names}
                    | self.metadata
                )
            case "/registration":
                answer = {"client_id": "client"}
            case "/authorization":
                self.codes[code := secrets.token_hex()] = (self.person, form["code_challenge"])
                query = urlencode({"code": code, "state": form["state"]})
                return request.reply(302, b"", {"Location": f"{form['redirect_uri']}?{query}"})
            case "/token":
                answer = self.grant(form)
            case "/revocation":
                answer = {"person": self.refresh.pop(form["token"])}
            case _:
                return request.reply(404)
        return request.reply(400 if "error" in answer else 200, json.dumps(answer).encode(), JSON)

    def guard(self, request):
        request.person = self.access.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        return (
            self.remote(request)
            if request.person
            else request.reply(401, b"", {"WWW-Authenticate": "Bearer"})
        )

    def grant(self, form):
        self.grants.append(form["grant_type"])
        if form["grant_type"] == "refresh_token":
            person = self.refresh.pop(form["refresh_token"], None)
        else:
            person, challenge = self.codes.pop(form["code"], (None, None))
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            person = person if proof.decode().rstrip("=") == challenge else None
        if not person:
            return {"error": "invalid_grant"}
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.access[access] = self.refresh[refresh] = person
        self.issued += [access, refresh]
        return {"access_token": access, "refresh_token": refresh, "expires_in": self.lifetime}


def sign_in(words, visit=lambda url, _: urllib.request.urlopen(url).close()):
    """Runs `bactrian login`, with `visit(url, its input)` as the person. Gives the exit code and the errors."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, **pipes) as login:
        errors = ""
        for line in login.stderr:
            errors += line
            if line.startswith("  http"):
                visit(line.strip(), login.stdin)
        return login.wait(), errors
