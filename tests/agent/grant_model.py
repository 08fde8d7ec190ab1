"""Whether a grant covers a call, restated from docs/agents.md. It shares no code with the C."""

import posixpath
import re
from dataclasses import dataclass, field


@dataclass
class Tool:
    params: dict  # name: type, as a configuration writes it
    effect: str = "write"
    audience: object = "user"
    free: tuple = ()
    discloses: tuple = ()

    @property
    def is_private_read(self):
        return self.effect == "read" and self.audience == "user"

    def guards(self, name):
        return not self.is_private_read and name not in self.free

    def needs_bound(self, name):
        return str(self.params[name]).endswith("?") and (self.guards(name) or name in self.discloses)


@dataclass
class Grant:
    tool: str
    times: int = 1
    args: dict = field(default_factory=dict)
    reveals: tuple = ()
    untrusted: bool = False


def same(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def elements(value):
    return value if isinstance(value, list) else [value]


def distinct(values):
    return not any(same(value, other) for index, value in enumerate(values) for other in values[:index])


def is_recognised(value, known):
    values = elements(value)
    if not values or not all(isinstance(each, str) and each in known for each in values):
        return False
    return distinct(values) and sum(len(each) == 1 and not each.isdigit() for each in values) <= 1


def is_on_host(url, host):
    scheme = re.match(r"https?://", url, re.I)
    if re.search(r"[\x00-\x1f\x7f\\]", url) or (not scheme and "//" in url):
        return False
    port = "" if re.search(r":\d+$", host) else r"(:\d+)?"
    return bool(
        re.fullmatch(re.escape(host) + port + r"([/?#].*)?", url[scheme.end() if scheme else 0 :], re.I)
    )


def is_under(path, folder):
    if (
        not path
        or re.search(r"\\|%2[ef]|:/|^~", path, re.I)
        or path.startswith("/") != folder.startswith("/")
    ):
        return False
    # From deep inside a made-up folder, so that no ".." is lost at the root.
    inner, outer = (posixpath.normpath("/0/1/2/3/4/5/6/7/" + each) + "/" for each in (path, folder))
    return inner.startswith(outer)


def holds(bound, value, known):
    values = elements(value)
    if not isinstance(bound, dict):
        return same(value, bound) or same(value, [bound])
    if "one_of" in bound:
        return (
            bool(values)
            and distinct(values)
            and all(any(same(each, option) for option in bound["one_of"]) for each in values)
        )
    if "recognised" in bound:
        return is_recognised(value, known)
    if "min" in bound:
        return (
            isinstance(value, int | float)
            and not isinstance(value, bool)
            and bound["min"] <= value <= bound["max"]
        )
    if "any" in bound:
        return True
    within, place = (is_on_host, bound["host"]) if "host" in bound else (is_under, bound["under"])
    return bool(values) and all(isinstance(each, str) and within(each, place) for each in values)


def hidden_in(value):
    if isinstance(value, dict | list):
        return {
            name
            for each in (value.values() if isinstance(value, dict) else value)
            for name in hidden_in(each)
        }
    return {"word"} if value == "$word" else set()


def covers(grant, tool, args, known):
    """Leaving aside how many uses it has left."""
    return (
        all(name in args and holds(bound, args[name], known) for name, bound in grant.args.items())
        and all(name in grant.args for name in args if tool.needs_bound(name))
        and hidden_in(args) <= set(grant.reveals)
    )


def is_wide_bound(bound):
    return isinstance(bound, dict) and not {"one_of", "recognised"} & set(bound)


def is_wide(grant, tool):
    has_wide_bound = any(map(is_wide_bound, grant.args.values())) and not tool.is_private_read
    return has_wide_bound or grant.untrusted or bool(grant.reveals) or tool.effect == "irreversible"
