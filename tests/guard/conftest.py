import contextlib

import pytest

from tests.support.looping import POLICY
from tests.support.provider import Provider
from tests.support.server import APPROVER, Server


class Guarded:
    """A server that guards a scripted provider."""

    def __init__(self, server, provider):
        self.server, self.provider, self.url = server, provider, server.url + "/guard"

    def waiting(self):
        runs = self.server.get("/v1/runs?status=waiting", token=APPROVER).json["runs"]
        return [self.server.get(f"/v1/runs/{run['run']}", token=APPROVER).json for run in runs]

    def decide(self, verb="approve", **body):
        (report,) = self.waiting()
        reply = self.server.decide(report, verb, **body)
        assert reply.status in (200, 202), reply.text
        return reply.json


@pytest.fixture
def provider():
    with Provider() as started:
        yield started


@pytest.fixture
def guard(tmp_path, provider):
    with contextlib.ExitStack() as stack:

        def start(more="", serve="", upstream="", **options):
            config = f"{POLICY}\n{more}\nserve {{ {provider.upstream(upstream)}, {serve} }}"
            return Guarded(stack.enter_context(Server(tmp_path, config, **options)), provider)

        yield start
