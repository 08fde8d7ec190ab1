"""What the proxy does with the requests that it reads: credentials, methods and paths."""

import base64
import json
import re
import sys

import pytest
from support import ROOT

REAL = "real-0123456789/abcdef+"


@pytest.fixture
def settings(secure_site, site, certificate):
    return {
        "network": {
            "allowedDomains": ["api.localhost", "other.localhost", secure_site.address, site.address],
            "tlsTerminate": {"extraCaCertPaths": [certificate]},
        },
        "credentials": {"envVars": [{"name": "TOKEN", "mode": "mask", "injectHosts": ["api.localhost"]}]},
    }


@pytest.fixture
def curl(confined, settings, secure_site):
    def run(options, path="/", host="api.localhost"):
        return confined(settings, f'curl -sS {options} "https://{host}:{secure_site.port}{path}"', TOKEN=REAL)

    return run


def test_the_command_gets_a_new_stand_in_each_run(confined, settings):
    first, second = (confined(settings, "echo $TOKEN", TOKEN=REAL).stdout for _ in range(2))
    assert first.startswith("stand-in-") and second.startswith("stand-in-") and first != second
    everything = confined(settings, "env; cat -v /proc/*/environ /dev/bactrian/*", TOKEN=REAL).stdout
    assert "stand-in-" in everything and REAL not in everything and "PRIVATE KEY" not in everything


@pytest.mark.parametrize(
    ("options", "header", "value"),
    [
        ('-H "Authorization: Bearer $TOKEN"', "Authorization", f"Bearer {REAL}"),
        ('--proxy $FTP_PROXY -H "X-Api-Key: $TOKEN"', "X-Api-Key", REAL),
        ("-u emma:$TOKEN", "Authorization", "Basic " + base64.b64encode(f"emma:{REAL}".encode()).decode()),
        ("-u $TOKEN:", "Authorization", "Basic " + base64.b64encode(f"{REAL}:".encode()).decode()),
        ("-b id=$TOKEN", "Cookie", f"id={REAL}"),
    ],
)
def test_the_host_gets_the_real_one_and_cannot_echo_it(curl, secure_site, options, header, value):
    echoed = json.loads(curl(options, "/echo").stdout)
    assert secure_site.requests[0]["headers"][header] == value
    assert echoed["headers"][header] != value and REAL not in str(echoed)


def test_a_good_guess_that_is_echoed_looks_like_a_bad_one(curl):
    good, bad = (curl(f"--raw -d {'.' * 40}{guess}", "/repeat").stdout for guess in (REAL[:4], "zzzz"))
    assert good.replace(REAL[:4], "zzzz") == bad and "zzzz" in bad


def test_a_query_parameter_is_swapped(curl, secure_site):
    assert "real-" not in curl("", "/echo?pageToken=7&api_key=$TOKEN&b=1").stdout
    assert secure_site.requests[0]["path"] == "/echo?pageToken=7&api_key=real-0123456789%2Fabcdef%2B&b=1"


def test_nothing_is_swapped_where_the_host_might_publish_it(curl, secure_site):
    assert curl("-A $TOKEN -d $TOKEN", "/$TOKEN?title=$TOKEN").stdout == "hello\n"
    assert str(secure_site.requests).count("stand-in-") == 4


def test_another_host_gets_only_the_stand_in(curl, secure_site):
    curl('-H "Authorization: Bearer $TOKEN" -H "Host: api.localhost"', host="other.localhost")
    assert secure_site.requests[0]["headers"]["Authorization"].startswith("Bearer stand-in-")


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ('-H "Authorization: Bearer mine"', "/"),
        ('-H "Authorization: Bearer mine $TOKEN"', "/"),
        ('-H "Authorization: Bearer $TOKEN" -H "x-api-key: mine"', "/"),
        ("-u $TOKEN:mine", "/"),
        ("-b 'session=mine'", "/"),
        ("", "/?access%5Ftoken=mine"),
    ],
)
def test_any_other_credential_is_refused(curl, secure_site, options, path):
    assert "a credential other than the stand-in" in curl(options, path).stderr
    assert secure_site.requests == []
    assert curl(options, path, host="other.localhost").stdout == "hello\n"


def test_an_earlier_runs_stand_in_is_refused(confined, settings, curl):
    old = confined(settings, "printf %s $TOKEN", TOKEN=REAL).stdout
    assert "a credential other than" in curl(f'-H "Authorization: Bearer {old}"').stdout


def test_the_hosts_cookies_stay_outside(curl):
    assert "Set-Cookie" not in curl("-I").stdout
    assert "Set-Cookie" in curl("-I", host="other.localhost").stdout


def test_a_host_with_a_false_certificate_gets_nothing(curl, settings, secure_site):
    del settings["network"]["tlsTerminate"]
    assert "certificate" in curl('-H "Authorization: Bearer $TOKEN"').stderr
    assert secure_site.requests == []


@pytest.mark.parametrize("way", ["", "--proxytunnel"])
def test_plain_http_needs_to_be_asked_for(confined, settings, site, way):
    command = f'curl -sS {way} -H "Authorization: token $TOKEN" http://api.localhost:{site.port}/'
    assert "allowPlaintextInject" in confined(settings, command, TOKEN=REAL).stdout
    settings["credentials"]["allowPlaintextInject"] = True
    confined(settings, command, TOKEN=REAL)
    assert [request["headers"]["Authorization"] for request in site.requests] == [f"token {REAL}"]


def test_python_and_node_trust_the_proxy(confined, settings, secure_site):
    url = f"https://api.localhost:{secure_site.port}/"
    python = f"""
import os, ssl, urllib.request as web
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT
web.urlopen(web.Request("{url}", headers={{"X-Token": os.environ["TOKEN"]}}), context=strict).read()"""
    node = f'fetch("{url}", {{headers: {{"X-Token": process.env.TOKEN}}}}).then((r) => r.text())'
    assert confined(settings, [sys.executable, "-c", python], TOKEN=REAL).stderr == ""
    assert confined(settings, ["node", "-e", node], TOKEN=REAL).stderr == ""
    assert [request["headers"]["X-Token"] for request in secure_site.requests] == [REAL, REAL]


def test_part_of_a_file_is_masked(confined, settings, secure_site, tmp_path):
    (tmp_path / "hosts.yml").write_text(f"user: emma\r\ntoken: {REAL}\r\n# was {REAL}\r\n")
    entry = {
        "path": "hosts.yml",
        "mode": "mask",
        "extract": r"token: (\S+)",
        "injectHosts": ["api.localhost"],
    }
    settings["credentials"] = {"files": [entry]}
    url = f"https://api.localhost:{secure_site.port}/"
    done = confined(settings, f'cat hosts.yml; curl -sS -H "$(grep ^token hosts.yml | tr -d "\\r")" {url}')
    assert re.fullmatch(r"user: emma\ntoken: (stand-in-\w+)\n# was \1\nhello\n", done.stdout)
    assert secure_site.requests[0]["headers"]["token"] == REAL

    entry["extract"] = "password: (.*)"
    done = confined(settings, "cat hosts.yml")
    assert done.stdout == "" and "found nothing to mask" in done.stderr


def test_the_host_must_be_named_when_several_are_allowed(confined, settings):
    del settings["credentials"]["envVars"][0]["injectHosts"]
    done = confined(settings, "true", TOKEN=REAL)
    assert done.returncode == 2 and "injectHosts" in done.stderr


@pytest.mark.parametrize(
    ("options", "path", "passes"),
    [
        ("", "/v1/items/7?a=b", True),
        ("-d x", "/v1/search", True),
        ("-X DELETE", "/v1/items/7", False),
        ("-d x", "/v1/items/7", False),
        ("", "/admin?/v1/", False),
        ("--path-as-is", "/v1/../admin", False),
        ("--path-as-is", "/v1/%2e%2E%2fadmin", False),
        ("--path-as-is", "/v1/%252e%252e;/admin", False),
        ("-H 'X-HTTP-Method-Override: DELETE'", "/v1/items/7", False),
        ("-d x", "/v1/search?_method=DELETE", False),
    ],
)
def test_methods_and_paths(curl, settings, secure_site, options, path, passes):
    del settings["credentials"]
    settings["network"]["allowedRequests"] = [
        {"host": "api.localhost", "methods": ["GET"], "paths": ["/v1/*"]},
        {"host": "api.localhost", "methods": ["POST"], "paths": ["/v1/search"]},
    ]
    assert ("network.allowedRequests" not in curl(options, path).stderr) == passes
    assert len(secure_site.requests) == passes
    assert curl(options, path, host="other.localhost").stdout == "hello\n"


def test_limits_hold_on_a_local_port_too(confined, site):
    rule = {"host": site.address, "methods": ["GET"]}
    settings = {"network": {"allowedDomains": [site.address], "allowedRequests": [rule]}}
    confined(settings, f"for m in GET PUT; do curl -s --noproxy '*' -X $m http://{site.address}/; done")
    assert [request["method"] for request in site.requests] == ["GET"]


def test_the_settings_in_the_manual_are_taken(confined):
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs/network.md").read_text(), re.S)
    assert examples
    for example in examples:
        done = confined(json.loads(example), "echo $GITHUB_TOKEN", GITHUB_TOKEN=REAL)
        assert (done.returncode, done.stderr) == (0, "") and REAL not in done.stdout
