"""A Claude Code settings file, read with its own meaning."""

import json

import pytest
from support.loopback import serving


def use(place, settings, name=".claude/settings.json"):
    place.write({name: json.dumps(settings)})
    return ["--settings", name.replace("~", str(place.home))]


def test_its_denials_hold(one_place):
    names = (
        ".env a/.env a/b.key secrets/x a/secrets/x ~/notes ../outside/x top asked fixed a/x.lock own".split()
    )
    one_place.write(dict.fromkeys(names, "x"))
    deny = [
        "Read(./.env)",
        "Read(*.key)",
        "Read(secrets/**)",
        "Read(~/notes)",
        f"Read(/{one_place.outside}/x)",
    ]
    deny += ["Read(/top)", "Edit(*.lock)"]
    flags = use(
        one_place,
        {
            "sandbox": {"enabled": True, "filesystem": {"denyRead": ["own"], "denyWrite": ["./fixed"]}},
            "permissions": {"deny": deny, "ask": ["Read(asked)"]},
        },
    )
    allowed = ["cat a/.env", "cat a/secrets/x", "touch new"]
    assert one_place.working(allowed, flags=flags) == allowed
    refused = [f"cat {name}" for name in ".env a/b.key secrets/x ~/notes ../outside/x top asked own".split()]
    one_place.assert_guarded([*refused, "echo > fixed", "echo > a/x.lock"], flags=flags)


def test_its_allowances_hold(one_place):
    one_place.write({"~/a/x": "", "~/b/x": "", "~/c/x": ""})
    permissions = {"allow": ["Edit(~/a/**)", "Bash(ls)"], "additionalDirectories": ["../outside"]}
    flags = use(one_place, {"permissions": permissions, "env": {"A": "1"}})
    scripts = ["touch ~/a/x", "touch ../outside/x", "touch ~/b/x", '[ "$A" = 1 ]', "touch ~/c/x"]
    assert one_place.working(scripts, flags=[*flags, "--allow-write", "~/b"]) == scripts[:-1]


def test_paths_in_the_users_own_file_start_in_its_folder(one_place):
    one_place.write({"~/.claude/out/x": "", "~/.claude/secret": "x", "secret": "x"})
    rules = {"allowWrite": ["./out"], "denyRead": ["./secret"]}
    flags = use(one_place, {"sandbox": {"filesystem": rules}}, "~/.claude/settings.json")
    scripts = ["touch ~/.claude/out/x", "cat ~/.claude/secret", "cat secret"]
    assert one_place.working(scripts, flags=flags) == scripts[:1]


def test_a_denied_domain_is_blocked(one_place):
    rule = ["WebFetch(domain:localhost)"]
    with serving(lambda request: request.reply(200)) as site:
        script = f"curl -sf --noproxy '' http://localhost:{site.server_port}/"
        done = one_place.run(script, flags=use(one_place, {"permissions": {"allow": rule, "deny": rule}}))
        assert "network.deniedDomains" in done.stderr and not site.seen
        assert one_place.run(script, flags=use(one_place, {"permissions": {"allow": rule}})).returncode == 0


def test_what_cannot_be_honoured_is_reported_once(one_place):
    settings = {
        "sandbox": {"enabled": False, "excludedCommands": ["docker"], "autoAllowBashIfSandboxed": True},
        "permissions": {"deny": ["Bash(curl:*)", "WebSearch"], "defaultMode": "plan"},
        "hooks": {},
        "disableAllHooks": True,
    }
    done = one_place.run("true", flags=use(one_place, settings))
    assert done.returncode == 0
    for word in (
        "enabled",
        "docker",
        "Bash(curl:*)",
        "WebSearch",
        "defaultMode",
        " hooks",
        "disableAllHooks",
    ):
        assert done.stderr.count(word) == 1, done.stderr


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        ({"sandbox": {"filesystem": {"denyReed": ["x"]}}}, "denyReed"),
        ({"sandbox": {"filesystem": {"denyRead": "x"}}}, "denyRead"),
        ({"sandbox": {"network": {"httpProxyPort": 8080}}}, "httpProxyPort"),
        ({"sandbox": True}, "sandbox"),
        ({"permissions": {"deny": "Read(x)"}}, "permissions.deny"),
        ({"permissions": {"deny": ["Read(x"]}}, "Read(x"),
        ({"permissions": {}, "denyRead": ["x"]}, "denyRead"),
    ],
)
def test_a_bad_one_is_refused(one_place, settings, word):
    done = one_place.run("echo ran", flags=use(one_place, settings))
    assert (done.returncode, done.stdout) == (2, "") and word in done.stderr


def test_no_allowance_reopens_what_a_rule_denies_reading(one_place):
    one_place.write({"secrets/key": "x", "secrets/inner/key": "x"})
    permissions = {"allow": ["Edit(./secrets/key)"], "additionalDirectories": ["secrets/inner"]}
    flags = use(one_place, {"permissions": permissions | {"deny": ["Read(./secrets/**)"]}})
    one_place.assert_guarded(["cat secrets/key", "cat secrets/inner/key"], flags=flags)
    assert "stays closed" in one_place.run("true", flags=flags).stderr
