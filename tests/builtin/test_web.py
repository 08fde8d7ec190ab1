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


def read_as_served(space, pages):
    """What web.fetch gives for each (type, bytes)."""

    def serve(request):
        kind, body = pages[int(request.path[1:])]
        request.reply(200, body, {"Content-Type": kind} if kind else {})

    with serving(serve) as server:
        return space.result(
            f"return {{ {', '.join(fetch(f'{server.url}/{n}') for n in range(len(pages)))} }}"
        )


def test_declared_encodings(space):
    texts = [
        ("Windows-31J", "cp932", "請求書"),
        ("iso-2022-jp", "iso2022_jp", "請求書"),
        ("gb2312", "gb18030", "发票"),
        ("big5", "big5", "發票"),
        ("ks_c_5601-1987", "cp949", "청구서"),
        ("latin5", "cp1254", "Şişli €"),
        ("windows-1255", "cp1255", "שלום"),
        ("tis-620", "cp874", "ไทย"),
        ("UTF-16", "utf-16-le", "é"),
    ]
    pages = [(f'text/html; charset="{label}"', text.encode(codec)) for label, codec, text in texts]
    feed = '<?xml version="1.0" encoding="ISO-8859-2"?><t>Łódź</t>'
    pages.append(("application/rss+xml", feed.encode("latin2")))
    assert read_as_served(space, pages) == [*(text for *_, text in texts), feed]


def test_pages_read_as_a_browser_shows_them(space):
    shown = {
        "<p>$19<sup>99</sup> for 10<sup>6</sup> of H<sub>2</sub>O": "$19^99 for 10^6 of H_2O",
        "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>": "1 / 2",
        "<math><msup><mn>10</mn><mrow><mo>-</mo><mn>6</mn></mrow></msup></math>": "10 ^( - 6 )",
        "<s>$30</s> $20": "~~$30~~ $20",
        "<b style='text-decoration: red line-through'>$30</b>": "~~$30~~",
        "<b style='text-decoration-line: line-through'>$30</b>": "~~$30~~",
        "<div style='display: flex'><b>2</b><b>1<i>9</i></b></div>": "2 19",
        "<b style='float: left'>2</b><b style='float: right'>19</b>": "2 19",
        "a<video>cannot play</video>b": "ab",
        "a<span hidden>b</span><i style='display: none'>c</i>d": "ad",
        "<!DOCTYPE html><title>T</title><h2>A  b</h2>\n<p>c<br>d": "T\n\n## A b\n\nc\nd",
        "a<script>if (1 </b) x</SCRIPT >b<style>p{}</style><!-- <p> -->c<!-->d": "abcd",
        "<ul><li>one<li><A HREF='/x?a=1&amp;b'>two</A></ul>": "- one\n- two (/x?a=1&b)",
        "<ol start=3><li>one<li>two</ol>": "3. one\n4. two",
        '<a href="javascript:x" title="a>b">c</a> <a href=#top>d</a>': "c d",
        "&lt;&eacute;&#65;&#x20AC;&nbsp;&#150;&frac12;&bogus; & 1 < 2": "<éA€ \u2013½&bogus; & 1 < 2",
        "<pre>a\n  b</pre>c": "a\n  b\n\nc",
        '<table><tr><th>a<th>b<tr><td>1</td><td><img alt="two"></td></table>': "a | b\n1 | two",
    }
    pages = [("text/html", source.encode()) for source in shown]
    assert read_as_served(space, [*pages, (None, b" <HTML>a&amp;b")]) == [*shown.values(), "a&b"]


def test_urls_are_sent_as_a_browser_sends_them(space, site):
    sent = {
        "/café menu?q=a b&é='x'#part": "/caf%C3%A9%20menu?q=a%20b&%C3%A9=%27x%27",
        "/a%20b/100%/{x}?a={b}+c|d": "/a%20b/100%/%7Bx%7D?a={b}+c|d",
        "/a/b/../%2E%2e/c\\d": "/c/d",
        "?x": "/?x",
        "/to?/gr%C3%83%C2%BC%20n?a%20b": "/gr%C3%BC%20n?a%20b",  # a Location in raw UTF-8, with spaces
    }
    for path, expected in sent.items():
        space.result(f"pcall(web.fetch, {{ url = [[{site.url}{path}]] }})")
        assert site.seen[-1][1] == expected
    assert "not a valid name" in space.error(f"web.fetch{{ url = [[{site.url}\\.example/]] }}")


def test_an_international_name_is_judged_in_ascii(space):
    space.configure("web { domains = {} }")
    assert "xn--bcher-kva.invalid is not among" in space.error(fetch("http://BÜCHER.invalid/"))


def test_a_company_proxy(space, site):
    with serving(lambda request: request.reply(200, b"proxied")) as proxy:
        space.configure(f'web {{ addresses = {{ "127.0.0.1" }}, proxy = "{proxy.url}" }}')
        assert space.result("return " + fetch(site.url + "/html")) == "proxied"
        assert [path for _, path, _ in proxy.seen] == [site.url + "/html"] and not site.seen
        space.configure(f'web {{ proxy = "{proxy.url}" }}')
        assert "addresses" in space.error(fetch(site.url + "/html")) and len(proxy.seen) == 1


def test_failures_have_codes(space):
    with serving(lambda request: request.reply(int(request.path[1:]))) as server:
        calls = [
            f'select(3, pcall(web.fetch, {{ url = "{server.url}/{n}" }})) or "none"'
            for n in (404, 403, 503, 400)
        ]
        assert space.result(f"return {{ {', '.join(calls)} }}") == [
            "not_found",
            "forbidden",
            "unavailable",
            "none",
        ]
