"""Which hosts a command reaches. Every name here leads to a server of the test's own."""

import hashlib
import sys

import pytest
from support.websites import BIG, website

WAYS = {
    "http": "curl -sSf",
    "connect": "curl -sSf --proxytunnel",
    "socks": "curl -sSf --proxy $FTP_PROXY",
}
each_way = pytest.mark.parametrize("curl", WAYS.values(), ids=WAYS)

# Sends standard input to the proxy, and prints the answer.
RAW = """
import socket, sys
proxy = socket.create_connection(("127.0.0.1", 3128))
proxy.sendall(sys.stdin.buffer.read())
proxy.shutdown(socket.SHUT_WR)
print(proxy.makefile(errors="replace").read())
"""


def allowing(*hosts, **network):
    return {"network": {"allowedDomains": hosts, **network}}


def test_there_is_no_network_by_default(confined, site):
    command = f"curl -sSf http://{site.address}/"
    assert confined({}, command).returncode == 7
    assert site.requests == []
    assert confined(allowing(site.address), command).stdout == "hello\n"


@pytest.mark.parametrize("settings", [{}, allowing("api.localhost")])
def test_a_closed_port_of_the_host_names_the_rule(confined, site, settings):
    blocked = confined(settings, f"curl -s http://{site.address}/")
    assert "blocked unless network.allowedDomains names them" in blocked.stderr
    assert confined(settings, "exit 1").stderr == ""


@each_way
def test_an_allowed_host_is_reached_and_another_is_not(confined, site, curl):
    settings = allowing("api.localhost", site.address)
    assert confined(settings, f"{curl} http://api.localhost:{site.port}/").stdout == "hello\n"
    blocked = confined(settings, f"{curl} http://other.localhost:{site.port}/")
    assert blocked.returncode != 0
    assert f"blocked other.localhost:{site.port}: it is not in network.allowedDomains" in blocked.stderr
    assert len(site.requests) == 1


@each_way
def test_an_allowed_name_may_not_lead_to_a_local_address(confined, site, curl):
    blocked = confined(allowing("api.localhost"), f"{curl} --noproxy '' http://api.localhost:{site.port}/")
    assert "a local address" in blocked.stderr
    assert site.requests == []


@each_way
def test_a_denial_wins_and_gives_its_reason(confined, site, curl):
    settings = allowing(
        "*.api.localhost",
        site.address,
        deniedDomains=["bad.api.localhost"],
        deniedDomainReasons={"bad.api.localhost": "ask Emma"},
    )
    assert confined(settings, f"{curl} http://a.b.api.localhost:{site.port}/").stdout == "hello\n"
    blocked = confined(settings, f"{curl} http://BAD.api.localhost.:{site.port}/")
    assert '"bad.api.localhost" in network.deniedDomains: ask Emma' in blocked.stderr
    assert len(site.requests) == 1


@pytest.mark.parametrize("name", ["api.localhost", "notapi.localhost"])
def test_a_wildcard_is_for_subdomains_only(confined, site, name):
    blocked = confined(allowing("*.api.localhost", site.address), f"curl -s http://{name}:{site.port}/")
    assert "is not in network.allowedDomains" in blocked.stdout
    assert site.requests == []


def test_denied_addresses_hold_for_an_allowed_name(confined, site):
    settings = allowing("localhost", deniedResolvedAddresses=["127.0.0.0/8", "::1"])
    assert "deniedResolvedAddresses" in confined(settings, f"curl -s http://localhost:{site.port}/").stderr
    assert site.requests == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("allowed", ["127.0.0.1", "localhost"])
def test_an_allowed_local_port_works_with_or_without_the_proxy(confined, site, host, allowed):
    with website() as other:
        settings = allowing(f"{allowed}:{site.port}")
        for curl in ("curl -sSf", "curl -sSf --proxytunnel", "curl -sSf --noproxy '*'"):
            assert confined(settings, f"{curl} http://{host}:{site.port}/").stdout == "hello\n"
            assert confined(settings, f"{curl} http://{host}:{other.port}/").returncode != 0
        assert other.requests == []


@pytest.mark.parametrize("curl", ["curl -sSf", "curl -sSf --proxytunnel"])
def test_another_name_for_the_loopback_escapes_no_rule(confined, site, curl):
    fetch = f"{curl} http://localhost:{site.port}/"
    limited = allowing(site.address, allowedRequests=[{"host": site.address, "methods": ["POST"]}])
    assert "allowedRequests" in confined(limited, fetch).stderr
    for denied in ("localhost", site.address):
        assert "deniedDomains" in confined(allowing("127.0.0.1", deniedDomains=[denied]), fetch).stderr
    assert site.requests == []
    assert confined(allowing("127.0.0.1"), fetch).stdout == "hello\n"


@pytest.mark.parametrize("spelling", ["127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]"])
def test_a_denied_address_is_denied_in_every_spelling(confined, site, spelling):
    request = f"GET http://{spelling}:{site.port}/ HTTP/1.1\r\n\r\n"
    raw = [sys.executable, "-c", RAW]
    denied = confined(allowing("127.0.0.1", deniedDomains=[site.address]), raw, request)
    assert "network.deniedDomains" in denied.stdout
    assert "hello" in confined(allowing("127.0.0.1"), raw, request).stdout
    assert len(site.requests) == 1


def test_the_sandboxs_own_servers_stay_reachable(confined):
    script = """
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.handle_request).start()
print(urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/").status)
"""
    assert confined(allowing("api.localhost"), [sys.executable, "-c", script]).stdout == "200\n"


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "more than one"),
        ("/ HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "invalid Content-Length"),
        ("/ HTTP/1.1\r\nA: b\nC: d\r\n\r\n", "control character"),
        ("/ HTTP/1.1\r\nA: b\r\n c\r\n\r\n", "no valid name"),
        ("\0.localhost/ HTTP/1.1\r\n\r\n", "control character"),
        ("@other.localhost:1/ HTTP/1.1\r\n\r\n", "no valid host"),
        ("/ HTTP/1.1\r\n" + "A: b\r\n" * 129 + "\r\n", "more than 128 headers"),
        ("/" + "a" * 65536 + " HTTP/1.1\r\n\r\n", "longer than 65536 bytes"),
    ],
    ids=range(8),
)
def test_an_ambiguous_request_is_refused(confined, site, rest, cause):
    request = f"GET http://{site.address}{rest}".replace("other.localhost:1", site.address)
    answer = confined(allowing(site.address), [sys.executable, "-c", RAW], request).stdout
    assert answer.startswith("HTTP/1.1 400") and cause in answer
    assert site.requests == []


def test_the_host_header_is_that_of_the_host_judged(confined, site):
    confined(allowing(site.address), f"curl -sSf -H 'Host: other.localhost' http://{site.address}/")
    assert site.requests[0]["headers"]["Host"] == site.address


@pytest.mark.parametrize("curl", [*WAYS.values(), "curl -sSf -H 'Transfer-Encoding: chunked'"])
def test_large_bodies_pass_both_ways(confined, site, curl):
    url = f"http://{site.address}"
    done = confined(allowing(site.address), f"curl -sSf {url}/big | {curl} --data-binary @- {url}/digest")
    assert done.stdout == hashlib.sha256(BIG).hexdigest()


def test_many_connections_at_once(confined, site):
    done = confined(
        allowing(site.address), f"curl -sSf -Z --parallel-immediate 'http://{site.address}/[1-40]'"
    )
    assert done.stdout == "hello\n" * 40


def test_a_tunnel_carries_the_hosts_own_certificate(confined, secure_site, certificate):
    command = f"curl -sSf --cacert {certificate} https://api.localhost:{secure_site.port}/"
    assert confined(allowing("api.localhost", secure_site.address), command).stdout == "hello\n"


def test_nodes_fetch(confined, site, secure_site, certificate):
    script = """
      for (const url of process.argv.slice(1))
        console.log(await fetch(url).then((r) => r.text(), () => "failed"));"""
    urls = [f"http://api.localhost:{site.port}/", f"https://api.localhost:{secure_site.port}/"]
    urls.append(f"http://other.localhost:{site.port}/")
    trust = {"extraCaCertPaths": [certificate]}
    settings = allowing("api.localhost", site.address, secure_site.address, tlsTerminate=trust)
    done = confined(settings, ["node", "--input-type=module", "-e", script, *urls])
    assert done.stdout.split() == ["hello", "hello", "failed"]
    assert "blocked other.localhost" in done.stderr


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ({"allowedDomains": ["https://example.com"]}, "no scheme or path"),
        ({"allowedDomains": ["*"]}, "too broad"),
        ({"allowedDomains": ["*.com"]}, "too broad"),
        ({"deniedDomain": []}, "deniedDomains"),
        ({"httpProxyPort": 8080}, "network.httpProxyPort is not supported"),
        ({"deniedResolvedAddresses": ["x/8"]}, "no address or range"),
        ({"allowedRequests": [{"host": "example.com", "methods": ["get"]}]}, "in capitals"),
    ],
)
def test_bad_settings_are_refused_by_name(confined, network, cause):
    done = confined({"network": network}, "echo ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_harmless_key_of_srts_is_warned_about(confined):
    done = confined({"network": {"allowMachLookup": ["x"]}}, "echo ran")
    assert done.stdout == "ran\n"
    assert "allowMachLookup" in done.stderr
