"""Rules for the whole suite."""

import os
import signal

import pytest
from support import layers
from support.models import ScriptedModels
from support.postgres import Postgres

# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if reason := layers.reason_to_skip(item):
        pytest.skip(reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI a skip is a failure: a green run must mean that every test ran."""
    report = yield
    if report.failed and (reason := layers.reason_for_failure()):
        report.outcome, report.longrepr = "skipped", (str(item.path), item.location[1] + 1, reason)
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which CI does not allow: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """A file of heavy tests may skip itself as it is imported. That matters only where heavy tests are wanted."""
    report = yield
    if report.skipped and collector.config.getoption("markexpr") == "not heavy":
        report.outcome, report.longrepr = "passed", None
    elif report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped, which CI does not allow: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the real user's state, rules and keys."""
    folder = tmp_path_factory.mktemp("xdg")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    for key in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(key, raising=False)


@pytest.fixture
def models():
    with ScriptedModels() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.heavy)])
def state(request, tmp_path):
    """Each journal in turn."""
    return (
        tmp_path / "state"
        if request.param == "sqlite"
        else request.getfixturevalue("postgres").new_database()
    )
