"""`bactrian login`, and the tokens that it keeps."""

import http.client
import os
import stat
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from support.issuer import Issuer, sign_in
from support.loopback import serving
from support.mcp_http import Remote, definition, text
from support.workspace import Workspace


def call(name, arguments, request):
    return text(request.person if name == "who" else request.headers["Authorization"])


@pytest.fixture
def issuer():
    return Issuer(Remote([definition("who"), definition("headers")], call))


@pytest.fixture
def space(tmp_path, issuer, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    with serving(issuer) as site:
        yield Workspace(
            tmp_path,
            f"""user "emma"
            mcp "s" {{ url = "{site.url}/mcp", tools = {{ who = {{ effect = "read" }}, headers = {{ effect = "read" }} }} }}
            tool "cat" {{ effect = "read", params = {{ path = "string" }}, returns = "string",
                          command = function(args) return {{ "cat", args.path }} end }}""",
        )


@pytest.fixture
def signed_in(space):
    assert sign_in(space.words("login", "s"))[0] == 0
    space.trust()
    return space


def logins():
    return list(Path(os.environ["XDG_STATE_HOME"]).glob("bactrian/logins/*.json"))


def test_a_server_that_wants_a_login_says_how(space):
    done = space.run("trust")
    assert done.returncode == 1 and "bactrian login s" in done.stderr


def test_each_user_has_their_own_token(signed_in, issuer):
    assert "bactrian login s --user noah" in signed_in.exec("s.who{}", "--user", "noah")["error"]["message"]
    issuer.person = "noah"
    assert sign_in(signed_in.words("login", "s", "--user", "noah"))[0] == 0
    assert signed_in.result("return s.who{}", "--user", "noah") == "noah"
    assert signed_in.result("return s.who{}") == "emma"


def test_no_plan_tool_or_journal_sees_a_token(signed_in, issuer):
    (login,) = logins()
    assert issuer.issued[0] in login.read_text() and stat.S_IMODE(login.stat().st_mode) == 0o600
    assert signed_in.result("return s.headers{}") == "Bearer [token]"
    assert signed_in.result('return cat{ path = "bactrian.lua" }')
    assert "cat" in signed_in.error(f'return cat{{ path = "{login}" }}')
    kept = b"".join(path.read_bytes() for path in signed_in.state.rglob("*") if path.is_file())
    assert kept and not any(token.encode() in kept for token in issuer.issued)


def test_a_refused_token_is_refreshed_once_however_many_notice(signed_in, issuer):
    issuer.access.clear()
    signed_in.write("who.lua", "return s.who{}")
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda _: signed_in.report("exec", "who.lua"), range(4)))
    assert [report["result"] for report in reports] == ["emma"] * 4
    assert issuer.grants == ["authorization_code", "refresh_token"] and len(issuer.remote.calls) == 4


def test_a_token_is_refreshed_before_it_expires(space, issuer):
    issuer.lifetime = 0.1
    sign_in(space.words("login", "s"))
    issuer.lifetime = 3600
    time.sleep(0.1)
    space.trust()
    assert issuer.grants == ["authorization_code", "refresh_token"]


def test_a_revoked_login_says_so(signed_in, issuer):
    issuer.access.clear()
    issuer.refresh.clear()
    assert "revoked: run `bactrian login s" in signed_in.error("s.who{}")


def test_logging_out_revokes_and_forgets(signed_in, issuer):
    assert signed_in.report("logout", "s") == {"known": True, "revoked": True}
    assert not issuer.refresh and not logins() and "bactrian login" in signed_in.error("s.who{}")


def paste(change):
    def visit(url, typed):
        parts = urlsplit(url)
        connection = http.client.HTTPConnection(parts.netloc)
        connection.request("GET", f"{parts.path}?{parts.query}")
        print(change(connection.getresponse().headers["Location"]), file=typed, flush=True)
        connection.close()

    return visit


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda url: url, None),
        (lambda url: url + "0", "not the answer"),
        (lambda url: url + "&iss=https%3A%2F%2Fother.example", "does not come from"),
        (lambda url: url + "&error=access_denied", "access_denied"),
    ],
)
def test_a_pasted_address(space, change, cause):
    code, errors = sign_in(space.words("login", "s"), paste(change))
    assert (code == 0 and logins()) if cause is None else (code != 0 and cause in errors and not logins())


def test_a_stray_request_does_not_end_the_login(space):
    def visit(url, _):
        with pytest.raises(urllib.error.HTTPError, match="400"):
            urllib.request.urlopen(dict(parse_qsl(urlsplit(url).query))["redirect_uri"] + "?code=x&state=y")
        urllib.request.urlopen(url).close()

    assert sign_in(space.words("login", "s"), visit)[0] == 0


@pytest.mark.parametrize(
    ("part", "claim", "cause"),
    [
        ("resource", {"resource": "https://bank.example/mcp"}, "not its own address"),
        ("metadata", {"issuer": "https://bank.example"}, "claims to be"),
        ("metadata", {"token_endpoint": "http://bank.example/token"}, "needs https"),
        ("metadata", {"code_challenge_methods_supported": ["plain"]}, "PKCE"),
    ],
)
def test_unsafe_metadata_is_refused_before_anyone_signs_in(space, issuer, part, claim, cause):
    setattr(issuer, part, claim)
    code, errors = sign_in(space.words("login", "s"), lambda _, typed: print("none", file=typed, flush=True))
    assert code != 0 and cause in errors and "open this address" not in errors


def test_only_a_remote_server_without_a_credential_takes_a_login(tmp_path):
    space = Workspace(
        tmp_path,
        'mcp "near" { command = { "true" } } mcp "keyed" { url = "http://127.0.0.1:1", headers = { authorization = "k" } }',
    )
    for name, cause in [("near", "no `url`"), ("keyed", "would not be used"), ("other", "has no mcp")]:
        done = space.run("login", name)
        assert done.returncode == 2 and cause in done.stderr
