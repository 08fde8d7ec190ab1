"""Servers inside the sandbox, and clients that need more than the proxy's variables."""

import json
import shutil
import socket
import subprocess
import sys
import urllib.request

import pytest
from support import BACTRIAN
from support.loopback import reserved_port
from support.workspace import Workspace

# Serves one request on the port and address given, and prints its headers. Runs the further words meanwhile.
SERVER = """
import http.server, socket, subprocess, sys, threading
class Server(http.server.HTTPServer):
    address_family = socket.AF_INET6 if ":" in sys.argv[2] else socket.AF_INET
    def server_bind(self): self.socket.bind(self.server_address)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers()
        self.wfile.write(f"inside {self.headers['Authorization']}".encode())
    def log_message(self, *_): pass
threading.Thread(target=Server((sys.argv[2], int(sys.argv[1])), Handler).handle_request).start()
subprocess.run(sys.argv[3], shell=True)
"""


@pytest.fixture
def port():
    with reserved_port() as number:
        yield number


@pytest.mark.parametrize("way", ["", "--proxytunnel", "--proxy $FTP_PROXY"])
@pytest.mark.parametrize("allowed", ["127.0.0.1:{port}", "127.0.0.1"])
def test_its_own_server_stays_reachable_beside_a_port_of_the_host(confined, site, way, allowed):
    settings = {"network": {"allowedDomains": [allowed.format(port=site.port)]}}
    client = f"curl -sS {way} {site.address}/ 127.0.0.1:8000/"
    done = confined(settings, [sys.executable, "-c", SERVER, "8000", "127.0.0.1", client])
    assert (done.stdout, done.stderr) == ("hello\ninside None", "")


def test_its_own_server_is_never_given_a_credential(confined, site):
    settings = {
        "network": {"allowedDomains": ["127.0.0.1"]},
        "credentials": {"allowPlaintextInject": True, "envVars": [{"name": "TOKEN", "mode": "mask"}]},
    }
    client = f'curl -sS -H "Authorization: $TOKEN" {site.address}/ 127.0.0.1:8000/'
    done = confined(
        settings, [sys.executable, "-c", SERVER, "8000", "127.0.0.1", client], TOKEN="the-real-one"
    )
    assert site.requests[0]["headers"]["Authorization"] == "the-real-one"
    assert "inside stand-in-" in done.stdout


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_a_published_port_is_reached_from_the_host(address, port):
    server = [sys.executable, "-c", SERVER, "3000", address, "echo ready"]
    argv = [BACTRIAN, "sandbox", "--publish", f"{port}:3000", "--", *server]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert opener.open(f"http://127.0.0.1:{port}/").read() == b"inside None"
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_publishing_opens_no_way_out(confined, site, port):
    done = confined({"network": {"publishPorts": [port]}}, f"curl -s {site.address}/")
    assert done.returncode == 7 and site.requests == []


@pytest.mark.parametrize("entry", [0, 65536, 1.5, "a", "1:2:3", "0.0.0.0:80", True])
def test_a_bad_port_is_refused(confined, entry):
    done = confined({"network": {"publishPorts": [entry]}}, "echo ran")
    assert (done.returncode, done.stdout) == (2, "") and "publishPorts" in done.stderr


def test_a_port_that_is_taken_is_refused(confined, site):
    done = confined({"network": {"publishPorts": [site.port]}}, "echo ran")
    assert (done.returncode, done.stdout) == (2, "") and "already in use" in done.stderr


@pytest.mark.parametrize(("keys", "trusts"), [("", False), ("tlsTerminate = {}", True)])
def test_a_tool_can_be_given_the_users_authorities(
    tmp_path, monkeypatch, certificate, secure_site, keys, trusts
):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    config = f"""tool "get" {{ effect = "read", command = {{ "curl", "-sS", "https://api.localhost:{secure_site.port}/" }},
      sandbox = {{ network = {{ allowedDomains = {{ "api.localhost", "{secure_site.address}" }}, {keys} }} }} }}"""
    report = Workspace(tmp_path, config).exec("return get{}")
    assert (report["status"] == "done") == trusts == bool(secure_site.requests), report


def test_a_key_that_does_less_than_it_seems_says_so(confined):
    network = {"allowLocalBinding": True, "allowedDomains": ["*.example.com"]}
    network["allowedRequests"] = [{"host": "api.exmaple.com"}, {"host": "api.example.com:443"}]
    lines = confined({"network": network}, "true").stderr.splitlines()
    assert len(lines) == 2 and "api.exmaple.com has no effect" in lines[0] and "publishPorts" in lines[1]


@pytest.mark.heavy
def test_java_trusts_the_proxys_authority(confined, secure_site, certificate, tmp_path):
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    (
        tmp_path / "Get.java"
    ).write_text("""class Get { public static void main(String[] words) throws Exception {
      var connection = new java.net.URL(words[0]).openConnection();
      connection.setRequestProperty("Authorization", System.getenv("TOKEN"));
      connection.getInputStream().transferTo(System.out); } }""")
    hosts = ["api.localhost", secure_site.address]
    settings = {
        "network": {"allowedDomains": hosts, "tlsTerminate": {"extraCaCertPaths": [certificate]}},
        "credentials": {"envVars": [{"name": "TOKEN", "mode": "mask", "injectHosts": hosts}]},
    }
    done = confined(
        settings, f"java Get.java https://api.localhost:{secure_site.port}/echo", TOKEN="real-one"
    )
    assert "stand-in-" in json.loads(done.stdout)["headers"]["Authorization"], done.stderr
    assert secure_site.requests[0]["headers"]["Authorization"] == "real-one"
