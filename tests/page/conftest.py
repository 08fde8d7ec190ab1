"""The approval page, in headless Chromium. A test that takes `page` runs at a desktop's size and at a phone's."""

import contextlib
import shutil

import pytest
from support.desk import SIZES, STAFF
from support.server import OFFICE, Server


@pytest.fixture(scope="session")
def playwright():
    return pytest.importorskip("playwright.sync_api", reason="run scripts/setup server")


# Playwright keeps an event loop running, which no test in another module may find.
@pytest.fixture(scope="module")
def browser(playwright):
    with playwright.sync_playwright() as driver:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def expect(playwright):
    playwright.expect.set_options(timeout=30000)
    return playwright.expect


@pytest.fixture(params=SIZES)
def new_page(request, browser):
    """Makes a page in a browser of its own, as another person's would be."""
    errors = []
    with contextlib.ExitStack() as contexts:

        def make(**options):
            context = contexts.enter_context(browser.new_context(**SIZES[request.param], **options))
            context.on("weberror", lambda error: errors.append(error.error))
            return context.new_page()

        yield make
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, OFFICE + STAFF) as running:
        yield running
