"""The `web` tool. Every address here is a loopback server that the test started."""

import time
from urllib.parse import unquote

import pytest
from support.loopback import serving
from support.workspace import Workspace

PAGES = {
    "/html": ("text/html", b"<h1>Hi</h1><script>x</script><p>caf&eacute; <a href='/x'>more</a>"),
    "/latin": ("text/html", b"<meta charset='ISO-8859-1'>caf\xe9 \x80"),
    "/json": ("application/json; charset=utf-8", b'\xef\xbb\xbf{"a": "<b>\xff"}'),
    "/image": ("image/png", b"\x89PNG"),
}


def answer(request):
    path = request.path
    if path in PAGES:
        request.reply(200, PAGES[path][1], {"Content-Type": PAGES[path][0]})
    elif path.startswith("/to?") or path == "/loop":
        request.reply(302, headers={"Location": unquote(path.removeprefix("/to?"))})
    elif path in ("/endless", "/slow"):
        request.reply(200, None)
        for _ in range(1000):
            request.wfile.write(b"x" * (1 if path == "/slow" else 10000))
            time.sleep(0.02)
    else:
        request.reply(404)


@pytest.fixture
def site():
    with serving(answer) as server:
        yield server


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path, 'web { addresses = { "127.0.0.1" } }')


def fetch(url):
    return f'web.fetch{{ url = "{url}" }}'


def test_pages_come_as_text(space, site):
    calls = ", ".join(fetch(site.url + path) for path in ("/to?/html", "/latin", "/json"))
    assert space.result(f"return {{ {calls} }}") == ["# Hi\n\ncafé more (/x)", "café €", '{"a": "<b>\ufffd"}']


def test_errors_name_their_cause(space, site):
    space.configure('web { addresses = { "127.0.0.1" }, size = 20000 }')
    for path, cause in [
        ("/none", "404"),
        ("/image", "not text"),
        ("/loop", "redirects"),
        ("/endless", "20000"),
    ]:
        assert cause in space.error(fetch(site.url + path))
    space.configure('web { addresses = { "127.0.0.1" }, timeout = 0.2 }')
    assert "timeout" in space.error(fetch(site.url + "/slow"))


def test_a_local_address_is_refused_however_it_is_spelled(space, site):
    space.configure("web {}")
    for host in ("127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"):
        assert "addresses" in space.error(fetch(f"http://{host}:{site.server_port}/html"))
    assert not site.seen


def test_each_redirect_is_checked(space, site):
    secret = space.write("secret.txt", "SECRET")
    with serving(answer, "127.0.0.2") as inner:
        plan = "return " + fetch(f"{site.url}/to?{inner.url}/html")
        assert "127.0.0.2" in space.error(plan)
        assert "redirect" in space.error(fetch(f"{site.url}/to?{secret.as_uri()}"))
        space.configure('web { addresses = { "127.0.0.0/30" }, domains = { "127.0.0.1" } }')
        assert "domains" in space.error(plan)
        assert not inner.seen
        space.configure('web { addresses = { "127.0.0.0/30" } }')
        assert "Hi" in space.result(plan)


def test_only_http_is_fetched(space):
    secret = space.write("secret.txt", "SECRET")
    report = space.exec("return " + fetch(secret.as_uri()))
    assert report["status"] in ("failed", "refused") and "SECRET" not in str(report)


def test_the_audience_is_public(space, site):
    report = space.exec(f'web.fetch{{ url = "{site.url}/html?" .. input.secret }}', secret="1234")
    assert report["status"] == "waiting" and not site.seen


def test_a_page_is_untrusted_and_an_inner_one_is_private(space, site):
    label = space.exec("return " + fetch(site.url + "/html"))["label"]
    assert label["trust"] == "untrusted" and label["readers"] != "public"
    space.configure('web { addresses = { "127.0.0.1" }, readers = "public" }')
    assert space.exec("return " + fetch(site.url + "/html"))["label"]["readers"] == "public"
