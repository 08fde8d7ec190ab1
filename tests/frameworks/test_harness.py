"""The conditions under which the real clients are run."""

import json
import sys

import pytest
from support import frameworks
from support.loopback import serving

pytestmark = pytest.mark.heavy

PROBE = """
import json, os, sys, urllib.request
def reaches(url):
    try:
        return urllib.request.urlopen(url).read().decode()
    except OSError:
        return None
print(json.dumps([[reaches(url) for url in sys.argv[1:]], os.environ["HOME"], "A_SECRET" in os.environ]))
"""


def test_a_client_reaches_only_the_servers_that_it_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("A_SECRET", "1")
    with (
        serving(lambda request: request.reply(200, b"given")) as given,
        serving(lambda request: request.reply(200, b"other")) as other,
    ):
        done = frameworks.run([sys.executable, "-c", PROBE, given.url, other.url], tmp_path, [given.url])
    assert json.loads(done.stdout) == [["given", None], str(tmp_path / "home"), False]


def test_claude_code_is_the_real_one(tmp_path):
    assert "(Claude Code)" in frameworks.run(frameworks.claude("--version"), tmp_path).stdout
