"""A schema's patterns have one limit on their work for a whole value, which ordinary ones stay within."""

import pytest
from support.loopback import serving
from support.mcp_http import Remote, text
from support.workspace import Workspace

SLOW = r"(?:a|.){18}\d"


def matching(pattern):
    return {"type": "string", "pattern": pattern}


def call(tmp_path, schema, value):
    """The error of a call with this value, which is Lua, or None if the call was sent."""
    tool = {"name": "t", "inputSchema": {"type": "object", "properties": {"a": schema}}}
    remote = Remote([tool], lambda *_: text("ok"))
    with serving(remote) as site:
        policy = 'tools = { t = { effect = "write", audience = "user" } }'
        space = Workspace(tmp_path, f'mcp "s" {{ url = "{site.url}", {policy} }}')
        space.trust()
        report = space.exec(f"local a = {value} s.t{{ a = a }}")
    assert len(remote.calls) == (report["status"] == "done")
    return report["error"] and report["error"]["message"]


LONG = '("a"):rep(32000)'
TOO_MUCH = {
    "from every place": (matching(SLOW), LONG),
    "a field's name": ({"type": "object", "patternProperties": {SLOW: {}}}, f"{{ [{LONG}] = 1 }}"),
    "under not": ({"not": matching(SLOW)}, LONG),
    "in a union": ({"anyOf": [matching(SLOW), {"type": "integer"}]}, LONG),
    "many short strings": (
        {"type": "array", "items": matching(SLOW + "|!")},
        '{} for i = 1, 2000 do a[i] = ("a"):rep(30) .. "!" end',
    ),
    "compiling more patterns than are kept, for each string": (
        {"type": "array", "items": {"allOf": [matching(f"^a|(?:b|c){{{900 + n}}}") for n in range(70)]}},
        '{} for i = 1, 100000 do a[i] = "a" end',
    ),
    "compiling ranges in every case": (
        {"allOf": [matching(f"(?i)a|{n}[{'à-é' * 100}]") for n in range(5)]},
        '"a"',
    ),
    "a large pattern": (matching("(?:b|c){0,2000}" + SLOW), LONG),
    "one step that goes far": (matching(r"a+\d"), '("a"):rep(1000000)'),
    "a count that is never reached": (matching("a{60000}"), '(("a"):rep(59999) .. "b"):rep(50)'),
    "a reference to a long group": (
        matching(r"^(a+b).*?\1"),
        '("a"):rep(500000) .. "b" .. ("a"):rep(2000000)',
    ),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_too_much_work_is_refused(tmp_path, case):
    assert "patterns need over 100 million steps" in call(tmp_path, *TOO_MUCH[case])


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        ("^[A-Za-z0-9+/]*={0,2}$", '("QUJD"):rep(1500000)'),
        ("^(?:[A-Za-z0-9+/]{4})*$", '("QUJD"):rep(250000)'),
        (r"^(?!.*secret).*\S$", '("some text"):rep(400000)'),
        (r"\w+@\w+\.com", '("some more text "):rep(200000) .. "a@example.com"'),
        (r"[^\u{2028}]\d", '("a"):rep(1000000) .. "1"'),
        (r"^<(\w+)>.*</\1>$", '"<p>" .. ("é "):rep(1000000) .. "</p>"'),
    ],
)
def test_an_ordinary_pattern_takes_megabytes(tmp_path, pattern, value):
    assert call(tmp_path, matching(pattern), value) is None


def test_a_pattern_is_compiled_once_for_a_whole_list(tmp_path):
    schema = {"type": "array", "items": matching("^(?:a|b){0,1000}$")}
    assert call(tmp_path, schema, '{} for i = 1, 100000 do a[i] = "a" end') is None


def test_a_long_string_can_still_fail_to_match(tmp_path):
    assert "does not meet its pattern" in call(tmp_path, matching(r"\d{3}-\d{4}"), '("12 "):rep(1000000)')


@pytest.mark.parametrize(
    ("pattern", "fits", "breaks"),
    [
        (r"^(.|\n){0,2000}$", '("é"):rep(2000)', '("é"):rep(2001)'),
        ("^(?:[a-z0-9]-?){1,1000}$", '"a-b"', '"a--b"'),
        (r"(?<=é)(\d|-){2,2000}$", '("é "):rep(300) .. "é1-2"', '("é "):rep(300) .. "1-2"'),
        ("a" * 9900, '("a"):rep(9900)', '"b"'),
    ],
    ids=["any text", "a name", "not anchored", "long"],
)
def test_a_large_pattern_means_what_it_says(tmp_path, pattern, fits, breaks):
    assert call(tmp_path, matching(pattern), fits) is None
    assert "does not meet its pattern" in call(tmp_path, matching(pattern), breaks)


@pytest.mark.parametrize(
    "pattern", ["a" * 10001, "^(a|c){1,10000}$", f"(?i)[{'à-é' * 101}]"], ids=["long", "repeated", "ranges"]
)
def test_a_pattern_that_is_too_large_does_not_accept_everything(tmp_path, pattern):
    assert "too long" in call(tmp_path, matching(pattern), '"b"')
