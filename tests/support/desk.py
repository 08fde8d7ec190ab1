"""What a person does on the approval page. With BACTRIAN_SCREENSHOTS=FOLDER the tests also take its pictures."""

import os

SIZES = {
    "desktop": {"viewport": {"width": 1280, "height": 860}},
    "phone": {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True},
}
# Each token is its owner's name.
STAFF = """
serve { tokens = {
  { name = "ann", token = "ann", scopes = { "approvals" } },
  { name = "bob", token = "bob", scopes = { "approvals" } },
} }
"""
MAILS = "send{ to = input.to, body = input.body }"


def is_phone(page):
    return page.viewport_size["width"] < 500


def enter_token(page, token):
    page.get_by_label("Approver's token").fill(token)
    page.keyboard.press("Enter")


def sign_in(page, server, report=None, token="ann"):
    """By the run's link, if there is a `report`."""
    page.goto(f"{server.url}/#{report['run']}" if report else server.url)
    enter_token(page, token)
    page.locator("#run h2" if report else "#queue-title:not(:empty)").wait_for()


def to_list(page):
    """A phone shows the list, or the run that its address names."""
    if is_phone(page) and page.evaluate("location.hash"):
        page.locator("#back").click()


def open_run(page, report):
    to_list(page)
    page.locator(f'#queue [data-run="{report["run"]}"] a').click()
    page.locator("#run", has_text=report["run"]).wait_for()


def option(page, words):
    return page.get_by_role("radio", name=words)


def decide(page, words):
    option(page, words).check()
    page.locator("#send").click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def photograph(page, name, whole=True):
    if folder := os.environ.get("BACTRIAN_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}{'-phone' if is_phone(page) else ''}.png", full_page=whole)
