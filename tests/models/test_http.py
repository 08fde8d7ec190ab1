"""The HTTP client, against servers on loopback."""

import json
import socket
import subprocess
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from tests.support import BUILD
from tests.support.certificates import self_signed
from tests.support.model_driver import Driver
from tests.support.models import READER, Http, ScriptedModels

BODY = json.dumps({"model": READER})


def serving(*replies):
    return ScriptedModels(answers=replies)


def test_headers_and_body_go_both_ways_on_one_connection(driver):
    with serving(Http(418, "tea", {"X-Kind": "green ", "x-kind": "black"})) as server:
        for _ in range(2):
            reply = driver.value("http", url=server.url, body=BODY, headers={"X-Cup": "large", "X-Empty": ""})
    first, second = server.reader_requests
    assert (reply["code"], reply["body"], reply["headers"]["x-kind"]) == (418, "tea", "green, black")
    assert (first.headers["x-cup"], first.headers["x-empty"]) == ("large", "")
    assert first.port == second.port


@pytest.mark.parametrize(
    "order",
    [
        {"headers": {"X-A": "secret\r\nX-B: 1"}},
        {"headers": {"X-A": "secret\n"}},
        {"headers": {"X-A": "secret\0"}},
        {"headers": {"X-A: secret\r\nX-B": "1"}},
        {"method": "GET / HTTP/1.1\r\nX-B: secret"},
    ],
)
def test_text_cannot_add_a_header(driver, order):
    with serving(Http(200)) as server:
        assert "secret" not in driver.error("http", "tool", url=server.url, body=BODY, **order)
    assert not server.reader_requests


def test_only_http_is_spoken(driver, tmp_path):
    (tmp_path / "file").write_text("text")
    assert "http://" in driver.error("http", "tool", url=(tmp_path / "file").as_uri())


def test_loopback_never_goes_through_a_proxy():
    with serving(Http(200, "direct")) as server, serving(Http(200, "proxied")) as proxy:
        address = proxy.url.removesuffix("/v1")
        with Driver(http_proxy=address, ALL_PROXY=address, no_proxy="", NO_PROXY="") as driver:
            for host in ("127.0.0.1", "localhost", "127.1"):
                url = server.url.replace("127.0.0.1", host)
                assert driver.value("http", url=url, body=BODY)["body"] == "direct"


def secure_url(server, tls):
    server.get_request = lambda: (tls.wrap_socket(server.socket.accept()[0], server_side=True), ("", 0))
    return server.url.replace("http:", "https:")


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_a_certificate_must_be_trusted_and_name_the_host(driver, tmp_path, variable):
    certificate, tls = self_signed(tmp_path, "IP:127.0.0.1")
    with serving(Http(200, "private")) as server, Driver(**{variable: str(certificate)}) as trusting:
        url = secure_url(server, tls)
        assert trusting.value("http", url=url, body=BODY)["body"] == "private"
        assert "certificate" in driver.error("http", "tool", url=url, body=BODY)
        assert "SSL" in trusting.error("http", "tool", url=url.replace("127.0.0.1", "localhost"), body=BODY)


def test_an_authority_appended_to_the_systems_bundle_is_trusted(tmp_path):
    """The longer bundle is mounted over the system's, in a namespace of the test's own."""
    certificate, tls = self_signed(tmp_path, "IP:127.0.0.1")
    system = subprocess.run(
        ["curl-config", "--ca"], check=True, capture_output=True, text=True
    ).stdout.strip()
    (tmp_path / "bundle").write_bytes(Path(system).read_bytes() + certificate.read_bytes())
    script = 'mount --bind "$1" "$2" && exec env -i "$3"'
    command = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        script,
        "sh",
        tmp_path / "bundle",
        system,
        BUILD / "tests/model-driver",
    ]
    with serving(Http(200, "private")) as server:
        order = json.dumps({"do": "http", "url": secure_url(server, tls), "body": BODY})
        done = subprocess.run(command, input=order + "\n", check=True, capture_output=True, text=True)
    assert json.loads(done.stdout)["value"]["body"] == "private"


def test_a_body_is_capped(driver):
    with serving(Http(200, "x" * 1000)) as server:
        assert len(driver.value("http", url=server.url, body=BODY, max_body=1000)["body"]) == 1000
        assert "larger than 999" in driver.error("http", "tool", url=server.url, body=BODY, max_body=999)


def test_a_stream_can_be_left_before_its_end(driver):
    with serving(Http(200, "start", {"Content-Length": 1000})) as server:
        assert driver.value("http", url=server.url, body=BODY, stop=True)["body"] == "start"
        driver.error("http", "limit", url=server.url, body=BODY, deadline_ms=100)


def test_a_refused_address_is_not_dialled_even_with_a_connection_open(driver):
    with serving(Http(200)) as server:
        driver.value("http", url=server.url, body=BODY)
        assert "refused an address" in driver.error("http", "tool", url=server.url, body=BODY, refuse=True)
    assert len(server.reader_requests) == 1


def test_a_deadline_ends_a_silent_request(driver):
    release = threading.Event()
    with ScriptedModels(answers=lambda _: release.wait()) as server:
        driver.error("http", "limit", url=server.url, body=BODY, deadline_ms=50)
        release.set()


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({}, -1),
        ({"Retry-After": "2"}, 2000),
        ({"Retry-After": "1.25"}, 1250),
        ({"Retry-After": "2", "retry-after-ms": "30.5"}, 30),
        ({"Retry-After": "soon"}, -1),
        ({"Retry-After": "9" * 30}, 86_400_000),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
    ],
)
def test_the_wait_that_a_server_asks_for(driver, headers, wait):
    with serving(Http(429, "", headers)) as server:
        assert driver.value("http", url=server.url, body=BODY)["retry_after"] == wait


def test_a_wait_given_as_a_date(driver):
    with serving(Http(429, "", {"Retry-After": formatdate(time.time() + 600, usegmt=True)})) as server:
        assert 500_000 < driver.value("http", url=server.url, body=BODY)["retry_after"] <= 600_000


@pytest.mark.parametrize(("repeatable", "arrivals"), [(False, 1), (True, 2)])
def test_a_request_is_resent_on_a_dead_connection_only_if_repeatable(driver, repeatable, arrivals):
    with serving(Http(200), Http(0), Http(200)) as server:
        driver.value("http", url=server.url, body=BODY)
        outcome = driver.send("http", url=server.url, body=BODY, repeatable=repeatable)
    assert len(server.reader_requests) == 1 + arrivals
    assert "value" in outcome if repeatable else outcome["error"]["message"].startswith("sent: ")


def test_a_failure_says_whether_the_request_may_have_arrived(driver):
    with serving(Http(0)) as server:
        assert driver.error("http", "tool", url=server.url, body=BODY).startswith("sent: ")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert driver.error("http", "tool", url=url, body=BODY).startswith("unsent: ")


def test_a_request_can_be_withheld_at_the_last_moment(driver):
    with serving(Http(200)) as server:
        for _ in ("on a new connection", "on one that is open"):
            message = driver.error("http", "conflict", url=server.url, body=BODY, withhold=True)
            assert message == "unsent: withheld"
            driver.value("http", url=server.url, body=BODY)
    assert len(server.reader_requests) == 2


def as_remote(server):
    """An address that reaches the server, but is not spelt as loopback."""
    return server.url.replace("127.0.0.1", "0.0.0.0")


def test_a_proxy_is_given_its_password_and_the_host_is_still_vetted(driver):
    with serving(Http(200, "direct")) as server, serving(Http(200, "proxied")) as proxy:
        order = {"url": as_remote(server), "body": BODY}
        order["proxy"] = f"http://ann:secret@127.0.0.1:{proxy.server_port}"
        assert driver.value("http", **order)["body"] == "proxied"
        assert "refused an address" in driver.error("http", "tool", refuse=True, **order)
        order["proxy"] = "http://ann:secret@[bad"
        assert "secret" not in driver.error("http", "tool", **order)
    (request,) = proxy.reader_requests
    assert request.headers["proxy-authorization"] == "Basic YW5uOnNlY3JldA=="


@pytest.mark.parametrize(
    ("exempt", "route"),
    [
        ("", "proxied"),
        ("example.com, 10.0.0.0/8", "proxied"),
        ("a.test, 0.0.0.0/8", "direct"),
        ("*", "direct"),
    ],
)
def test_the_environment_names_a_proxy_and_its_exceptions(exempt, route):
    with serving(Http(200, "direct")) as server, serving(Http(200, "proxied")) as proxy:
        with Driver(http_proxy=proxy.url.removesuffix("/v1"), no_proxy=exempt, NO_PROXY="") as driver:
            assert driver.value("http", url=as_remote(server), body=BODY)["body"] == route
            assert driver.value("http", url=as_remote(server), body=BODY, proxy="")["body"] == "direct"
