"""`bactrian sandbox --learn`."""

import json

import pytest
from support.confined import files
from support.loopback import serving


def learn(place, script, settings=None):
    before = place.tree(place.work), place.tree(place.outside)
    done = place.run(script, settings, ["--learn"])
    assert (place.tree(place.work), place.tree(place.outside)) == before
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("script", "writable"),
    [
        ("cat src/a", None),
        ("mkdir -p out/x; cp src/a out/x", ["./out"]),
        ("touch new out/new", ["."]),
        ("touch scratch && rm scratch", ["."]),
        ("touch ~/ignored; touch ../outside/x && touch out/x", ["./out", "{root}/outside"]),
        ("echo x > AGENTS.md", [".", "./AGENTS.md"]),
    ],
)
def test_it_proposes_the_least_that_works(one_place, script, writable):
    one_place.write({"src/a": "x", "out/keep": "", "AGENTS.md": ""})
    settings = learn(one_place, script)
    assert settings == (
        files(allowWrite=[p.format(root=one_place.root) for p in writable]) if writable else {}
    )
    assert one_place.run(script, settings).returncode == 0


def test_a_host_and_a_secret_are_proposed_and_not_given(one_place):
    one_place.write({"~/.aws/config": "hunter2"})
    with serving(lambda request: request.reply(200)) as site:
        script = f"cat ~/.aws/config; curl -sf {site.url}"
        settings = learn(one_place, script)
        assert not site.seen and "hunter2" not in one_place.run(script, flags=["--learn"]).stderr
        assert settings["network"] == {"allowedDomains": [site.url.removeprefix("http://")]}
        assert settings["filesystem"]["allowRead"] == ["~/.aws/config"]
        learn(one_place, script, settings)
        assert len(site.seen) == 1  # with a network, it is run once


def test_a_command_that_no_setting_helps_keeps_its_status(one_place):
    done = one_place.run("exit 7", flags=["--learn"])
    assert (done.returncode, done.stdout) == (7, "")
