"""Names that go through DNS, in a network namespace of the test's own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import BACTRIAN


def on_a_private_internet(folder, command):
    namespace = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    script = Path(__file__).with_name("private_internet.py")
    outside = [os.readlink(f"/proc/self/ns/{kind}") for kind in ("net", "mnt")]
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    done = subprocess.run(
        [*namespace, sys.executable, script, command, *outside],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


FETCH = "curl -s public.a.test/page own.a.test/page private.a.test/page absent.a.test/page secret.b.test/page"


def test_without_the_sandbox_every_name_is_asked_for_and_reached(tmp_path):
    lines = on_a_private_internet(tmp_path, FETCH)
    assert lines == ["reached"] * 3 + ["asked: absent own private public secret"]


def test_only_an_allowed_name_is_resolved_and_only_a_public_address_reached(tmp_path):
    lines = on_a_private_internet(tmp_path, f"{BACTRIAN} sandbox --allow-domain '*.a.test' -- {FETCH}")
    assert lines[0] == "reached"
    assert "this host's own address" in lines[1]
    assert "a private address" in lines[2]
    assert "could not reach absent.a.test:80" in lines[3]
    assert lines[4:] == [
        "blocked secret.b.test:80: it is not in network.allowedDomains",
        "asked: absent own private public",
    ]


def test_a_command_has_no_dns_of_its_own(tmp_path):
    command = f"{BACTRIAN} sandbox --allow-domain '*.a.test' -- getent hosts public.a.test"
    assert on_a_private_internet(tmp_path, command) == ["asked:"]


@pytest.mark.parametrize("host", ["public.a.test", "11.0.0.1", "[2001:db8::1]"])
def test_a_connection_that_never_meets_the_proxy_names_the_rule(tmp_path, host):
    fetch = f"-- curl -gs --noproxy '*' 'http://{host}/page' 2>&1"
    commands = f"{BACTRIAN} sandbox {fetch}; {BACTRIAN} sandbox --allow-domain '*.a.test' {fetch}"
    closed, direct, asked = on_a_private_internet(tmp_path, commands)
    assert "blocked" in closed and "network.allowedDomains is empty" in closed
    assert "did not use the proxy" in direct
    assert asked == "asked:"


COMPANY = "http://me:secret@127.0.0.1:8080"


def through_company(folder, command, variables="", **network):
    (folder / "s.json").write_text(json.dumps({"network": {"allowedDomains": ["*.a.test"], **network}}))
    lines = on_a_private_internet(folder, f"{variables} {BACTRIAN} sandbox -s s.json -c '{command}' 2>&1")
    log = folder / "company.log"
    return lines[:-1], log.read_text().splitlines() if log.exists() else []


@pytest.mark.parametrize("source", ["settings", "variables"])
def test_the_way_out_goes_through_a_companys_proxy(tmp_path, source):
    command = "curl -s absent.a.test/page; curl -sp absent.a.test/page; env | grep -c secret"
    given = {"parentProxy": {"http": COMPANY, "https": COMPANY}}
    if source == "variables":
        given = {"variables": f"http_proxy={COMPANY} HTTPS_PROXY={COMPANY}"}
    lines, log = through_company(tmp_path, f"{command}; true", **given)
    assert lines == ["reached", "reached", "0"]
    assert log == ["GET http://absent.a.test/page me:secret", "CONNECT absent.a.test:80 me:secret"]


def test_the_rules_hold_behind_a_companys_proxy(tmp_path):
    lines, log = through_company(tmp_path, "curl -s b.test/page private.a.test/page", f"http_proxy={COMPANY}")
    assert "is not in network.allowedDomains" in lines[0] and "a private address" in lines[1]
    assert log == []


@pytest.mark.parametrize(
    ("variables", "network"),
    [("no_proxy=x.test,.a.test", {}), ("no_proxy=*", {}), ("", {"parentProxy": False})],
)
def test_a_host_can_be_dialled_directly(tmp_path, variables, network):
    variables += f" http_proxy={COMPANY}"
    assert through_company(tmp_path, "curl -s public.a.test/page", variables, **network) == (["reached"], [])


def test_a_companys_proxy_that_cannot_be_used_is_named_without_its_password(tmp_path):
    for url in (COMPANY.replace("8080", "8081"), COMPANY.replace("http", "ftp")):
        lines, _ = through_company(tmp_path, "curl -s public.a.test/page", f"http_proxy={url}")
        assert "parent" in lines[0] and "secret" not in "".join(lines)
