"""The approval page as a team deploys it: nginx signs people in over TLS, before two replicas on PostgreSQL."""

import contextlib
import shutil
import socket
import subprocess

import pytest
from support.desk import decide, option
from support.loopback import reserved_port
from support.server import ASKS_ONCE, OFFICE, Server, eventually

pytestmark = pytest.mark.heavy

CONFIG = """
ask { tool = "send", approvers = 2, among = { "ann", "bob" } }
serve { tokens = { { name = "proxy", token = "proxys-own", person_header = "X-Person", scopes = { "approvals" } } } }
"""
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  log_format replica $upstream_addr; access_log replicas.log replica;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  upstream bactrian { server 127.0.0.1:%d; server 127.0.0.1:%d; }
  server {
    listen 127.0.0.1:%d ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    location /desk/ {
      auth_basic Bactrian; auth_basic_user_file people;
      proxy_set_header Authorization "Bearer proxys-own";
      proxy_set_header X-Person $remote_user;
      proxy_pass http://bactrian/;
    }
  }
}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def proxy(folder, *replicas):
    program = (
        shutil.which("nginx")
        or shutil.which("nginx", path="/usr/sbin")
        or pytest.skip("run scripts/setup server")
    )
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -out certificate.pem -keyout key.pem"
    subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)
    (folder / "people").write_text("ann:{PLAIN}secret\nbob:{PLAIN}secret\n")
    with reserved_port() as port:
        (folder / "nginx.conf").write_text(NGINX % (*(replica.port for replica in replicas), port))
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                eventually(lambda: is_listening(port))
                yield f"https://127.0.0.1:{port}/desk/"
            finally:
                process.terminate()


def test_two_people_decide_through_a_proxy_while_a_replica_dies(tmp_path, postgres, new_page, expect):
    state = postgres.new_database()
    with (
        Server(tmp_path, OFFICE + CONFIG, state, name="one") as one,
        Server(tmp_path, None, state, name="two") as two,
        proxy(tmp_path, one, two) as url,
    ):
        report = one.run(ASKS_ONCE)
        ann, bob = (
            new_page(
                ignore_https_errors=True,
                http_credentials={"username": name, "password": "secret"},
                extra_http_headers={"X-Person": "bob"},
            )
            for name in ("ann", "bob")
        )
        for page in (ann, bob):
            page.goto(f"{url}#{report['run']}")
        expect(ann.locator("#person")).to_have_text("ann")
        option(bob, "Accept").check()
        decide(ann, "Accept")
        expect(bob.locator(".approvers")).to_contain_text("Accepted so far by ann")
        assert {f"127.0.0.1:{each.port}" for each in (one, two)} <= set(
            (tmp_path / "replicas.log").read_text().split()
        )
        one.kill()
        bob.locator("#send").click()
        expect(bob.locator("#notice")).to_contain_text("ended as done")
        assert two.report(report)["calls"][1]["decision"]["accepted_by"] == ["ann", "bob"]
