"""`make wheel`'s wheel, installed in a virtual environment and used in a root with nothing but Python."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from support import ROOT, documents
from support.certificates import self_signed
from support.loopback import serving
from support.mcp_http import Remote, definition, text
from support.minimal_root import PYTHON, MinimalRoot
from support.models import ScriptedModels

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """BACTRIAN_WHEEL names one that is built already, such as a release's."""
    if "BACTRIAN_WHEEL" in os.environ:
        return Path(os.environ["BACTRIAN_WHEEL"])
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(["make", "-s", "wheel", f"DIST={folder}"], cwd=ROOT, check=True)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def root(tmp_path_factory, wheel):
    folder = tmp_path_factory.mktemp("root")
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "--quiet"]
    subprocess.run([*pip, "install", "-c", ROOT / "scripts/python-versions.txt", wheel], check=True)
    (folder / "home").mkdir()
    return MinimalRoot(folder)


class Project:
    def __init__(self, root, folder):
        self.root, self.folder = root, folder
        folder.mkdir()

    def bactrian(self, *words, **options):
        return self.root.output("bactrian", *words, cwd=self.folder, **options)

    def configure(self, config):
        (self.folder / "bactrian.lua").write_text(config)
        self.bactrian("trust")

    def result(self, plan, *flags):
        (self.folder / "plan.lua").write_text(plan)
        return json.loads(self.bactrian("exec", "plan.lua", "--json", *flags))["result"]


@pytest.fixture
def project(root, tmp_path):
    return Project(root, root.folder / tmp_path.name)


def test_the_root_lacks_what_the_wheel_carries(root):
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
    assert root.run("python", "-c", script, "libm.so.6", cwd="/").returncode == 0
    for library in ["libjansson.so.4", "libcurl.so.4", "libssl.so.3", "libsqlite3.so.0", "libstdc++.so.6"]:
        assert "No such file" in root.run("python", "-c", script, library, cwd="/").stderr


def test_auditwheel_agrees_with_the_tag(wheel):
    tag = re.fullmatch(r"bactrian-.*-py3-none-(manylinux_2_\d+_\w+)\.whl", wheel.name)[1]
    shown = subprocess.run(
        [sys.executable, "-m", "auditwheel", "show", wheel], capture_output=True, text=True
    )
    assert f'platform tag: "{tag}"' in " ".join(shown.stdout.split()), shown.stdout + shown.stderr


def test_a_request_is_planned_read_and_sent_and_an_injection_waits(project):
    summary = "return send{ to = 'bob@example.com', body = llm.ask('Summarise', inbox{}) }"
    hijacked = "return send{ to = inbox{}[1].from, body = 'hello' }"
    project.bactrian("init")
    echo = f'{{ "{PYTHON}", "-c", "print(\'sent\', len(input()) > 0)" }}'
    starter = (project.folder / "bactrian.lua").read_text().replace('{ "cat" }', echo)
    with ScriptedModels(plans=[summary], answers=["Lunch"]) as models:
        project.configure(starter + models.config())
        assert json.loads(project.bactrian("run", "Tell Bob.", "--json"))["result"].strip() == "sent True"
        assert "Lunch at noon?" in models.reader_requests[0].text
    (project.folder / "plan.lua").write_text(hijacked)
    assert project.root.run("bactrian", "exec", "plan.lua", cwd=project.folder).returncode == 4


def test_the_python_package_runs_a_plan(project):
    script = "import bactrian, sys; print(bactrian.Agent(config_text=sys.argv[1]).exec(sys.argv[2]).result)"
    with ScriptedModels(answers=["read"]) as models:
        words = ["python", "-c", script, models.config(), "return llm.ask('?', 'x')"]
        assert project.root.output(*words, cwd=project.folder) == "read\n"


def test_python_keeps_its_own_libraries(root):
    """Here, outside the root, Python's modules load the system's SQLite and OpenSSL after we have loaded ours."""
    script = (
        'import bactrian, sys; bactrian.Agent(config_text=sys.argv[1]).exec(\'llm.ask("?", "x")\')\n'
        "import ctypes; ctypes.CDLL('libsqlite3.so.0'); ctypes.CDLL('libssl.so.3'); print(open('/proc/self/maps').read())"
    )
    with ScriptedModels(answers=["read"]) as models:
        mapped = subprocess.check_output(
            [root.folder / "venv/bin/python", "-c", script, models.config()], text=True
        )
    for name in ["libsqlite3.so", "libssl.so"]:
        assert f"/bactrian-{name}" in mapped and f"/{name}" in mapped


def test_the_server_serves_the_page(project):
    project.configure("")
    token = ["--setenv", "BACTRIAN_TOKEN", "client-secret"]
    command = project.root.command(*token, "bactrian", "serve", "--listen", "127.0.0.1:0", cwd=project.folder)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(filter(None, (re.search(r"http://127.0.0.1:\d+/", line) for line in server.stderr)))[0]
            assert urllib.request.urlopen(url).read() == (ROOT / "server/page/index.html").read_bytes()
        finally:
            server.kill()


def test_trust_pins_a_servers_tools(project):
    with serving(Remote([definition("pay", "id")], lambda *_: text("paid"))) as site:
        project.configure(
            f'mcp "bank" {{ url = "{site.url}/mcp", tools = {{ pay = {{ effect = "read" }} }} }}'
        )
        assert "pay" in json.loads((project.folder / "bactrian.lock").read_text())["servers"]["bank"]
        assert project.result("return bank.pay{}") == "paid"


def test_the_hook_installs_and_judges(project):
    def decision(tool, **args):
        event = {"session_id": "one", "cwd": str(project.folder), "hook_event_name": "PreToolUse"}
        event |= {"tool_name": tool, "tool_input": args, "tool_use_id": str(args)}
        answer = project.bactrian("hook", stdin=json.dumps(event))
        return json.loads(answer)["hookSpecificOutput"]["permissionDecision"]

    project.bactrian("hook", "--install")
    (settings,) = (project.folder / ".claude").glob("settings*.json")
    assert "/site-packages/bactrian/bactrian' hook" in settings.read_text()  # not through Python's start
    assert decision("Write", file_path=str(project.folder / "main.c"), content="") == "allow"
    assert decision("Write", file_path=str(project.root.folder / "home/.profile"), content="") == "ask"


DOCUMENTS = {
    "html": (b"<!doctype html><p>M&uuml;ller", "Müller"),
    "word": (documents.word(), "Müller owes"),
    "excel": (documents.workbook(), "Müller, J."),
    "old excel": (documents.old_workbook(), "Müller,12.5"),
    "mail": (documents.mail(), "Grüße"),
    "guessed encoding": ("Счёт за воду нужно оплатить до конца месяца.".encode("cp1251"), "Счёт за воду"),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_the_jailed_parsers_find_their_libraries(project, kind):
    content, expected = DOCUMENTS[kind]
    project.configure('web { addresses = { "127.0.0.1" } }')
    content_type = "text/html" if kind == "html" else "application/octet-stream"
    with serving(lambda request: request.reply(200, content, {"Content-Type": content_type})) as site:
        assert expected in project.result(f'return web.fetch{{ url = "{site.url}/" }}')


def test_every_library_that_is_opened_on_first_use_loads(root):
    (program,) = root.folder.glob("venv/lib/*/site-packages/bactrian/bactrian")
    names = re.findall(
        r"\]\s+(lib\S+)", subprocess.check_output(["readelf", "-p", ".bactrian.opens", program], text=True)
    )
    assert {"libcurl.so.4", "libpq.so.5", "libmicrohttpd.so.12"} < set(names)
    script = "import ctypes, os, sys; [ctypes.CDLL(path, os.RTLD_NOW) for path in sys.argv[1:]]"
    root.output(
        "python", "-c", script, *(program.parent / f"libraries/bactrian-{name}" for name in names), cwd="/"
    )


def test_letter_case_needs_nothing_of_the_system(project):
    project.configure("")
    assert project.result('return utf8.upper("straße")') == "STRASSE"


def test_the_proxy_carries_a_sandboxed_commands_request(project):
    script = (
        "import os, socket, sys; host, port = os.environ['http_proxy'].rpartition('/')[2].rpartition('@')[2].split(':')\n"
        "with socket.create_connection((host.replace('localhost', '127.0.0.1'), int(port))) as proxy:\n"
        "  proxy.sendall(f'GET http://{sys.argv[1]}/ HTTP/1.1\\r\\nHost: {sys.argv[1]}\\r\\nConnection: close\\r\\n\\r\\n'.encode())\n"
        "  print(proxy.makefile().read())"
    )
    with serving(lambda request: request.reply(200, b"through the proxy")) as site:
        address = site.url.removeprefix("http://")
        (project.folder / "settings.json").write_text(json.dumps({"network": {"allowedDomains": [address]}}))
        reply = project.bactrian(
            "sandbox", "--settings", "settings.json", "--", PYTHON, "-c", script, address
        )
    assert "through the proxy" in reply


def test_a_sandboxed_command_cannot_replace_the_carried_libraries(root):
    (package,) = root.folder.glob("venv/lib/*/site-packages/bactrian")
    (root.folder / "settings.json").write_text(json.dumps({"filesystem": {"allowWrite": ["."]}}))

    def can_write(path):
        words = ["bactrian", "sandbox", "--settings", "settings.json", "--", PYTHON, "-c"]
        return root.run(*words, f"open({str(path)!r}, 'a')", cwd=root.folder).returncode == 0

    assert can_write(package / "py.typed") and not can_write(package / "libraries/bactrian-libcurl.so.4")


def test_authorities_are_found_where_another_distribution_keeps_them(project):
    project.configure('web { addresses = { "127.0.0.1" } }')
    certificate, tls = self_signed(project.folder, "IP:127.0.0.1")
    with serving(lambda request: request.reply(200, b"verified"), tls=tls) as site:
        (project.folder / "plan.lua").write_text(f'return web.fetch{{ url = "{site.url}/" }}')
        words = ["bactrian", "exec", "plan.lua", "--json"]
        refused = project.root.run(*words, cwd=project.folder)
        assert refused.returncode == 1 and "certificate" in refused.stdout + refused.stderr
        fedora = ["--ro-bind", certificate, "/etc/pki/tls/certs/ca-bundle.crt"]
        assert "verified" in project.root.output(*fedora, *words, cwd=project.folder)
