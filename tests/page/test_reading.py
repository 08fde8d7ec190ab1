"""How the approval page shows text and changes, and whether everyone can read it."""

import pytest
from support import CACHE
from support.desk import (
    MAILS,
    STAFF,
    decide,
    enter_token,
    fits,
    open_run,
    option,
    photograph,
    sign_in,
    to_list,
)
from support.server import ASKS_ONCE, OFFICE, Server

pytestmark = pytest.mark.heavy

LEFT_EDGES = """(box, words) => words.map((word) => {
  const text = [...box.childNodes].find((node) => node.data?.includes(word));
  const range = new Range();
  range.setStart(text, text.data.indexOf(word));
  range.setEnd(text, text.data.indexOf(word) + word.length);
  return range.getBoundingClientRect().left;
})"""
WRITTEN = [
    "مرحبا Zoom غدا\u200f",
    "Then English, on its own line",
    "می\u200cخواهم",
    "山田\u3000太郎 葛\U000e0100",
    "👩\u200d👩\u200d👧 ❤\ufe0f 1\ufe0f\u20e3 👍🏽 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
]
FORGED = {
    "pay\u200dpal": "payU+200Dpal",
    "مرحبا \u202eabc\u2069": "مرحبا U+202EabcU+2069",
    "rm\u3000-rf \u200f12": "rmU+3000-rf U+200F12",
    "😀\ufe0f\ufe0f\U000e0041": "😀\ufe0fU+FE0FU+E0041",
    "🏴\U000e0067\U000e006f\U000e007f": "🏴U+E0067U+E006FU+E007F",
}


def test_each_script_reads_as_its_writer_saw_it_and_forges_nothing(server, page, expect):
    plan = "for _, body in ipairs(input.bodies) do send{ to = input.to, body = body } end"
    sign_in(page, server, server.run(plan, inputs={"to": "مرحبا", "bodies": ["\n".join(WRITTEN), *FORGED]}))
    written, *forged = page.locator("mark").all()[1::2]
    assert written.text_content() == "\n".join(WRITTEN)
    first, latin, last, english, line = written.evaluate(LEFT_EDGES, ["مرحبا", "Zoom", "غدا", "Then", "line"])
    assert first > latin > last and english < line
    assert [each.text_content() for each in forged] == list(FORGED.values())
    exposure = page.get_by_text("would newly see").first
    [words] = exposure.evaluate(LEFT_EDGES, ["would"])
    assert exposure.locator("strong").bounding_box()["x"] < words
    photograph(page, "scripts")


@pytest.fixture
def workshop(tmp_path):
    """A server whose one waiting run has changed five files."""
    (tmp_path / "work").mkdir()
    for name in "abcd":
        (tmp_path / f"work/{name}.txt").write_text(f"keep\nold {name}\n-- a.txt\n")
    command = "sed -i 's/old/new/; s/^-- /++ /' a.txt b.txt c.txt; rm d.txt; echo 'added f.txt (file)' >e.txt"
    tools = 'shell { folder = "work" } tool "book" { effect = "write", sandbox = { limits = { seconds = 0.2 } }, command = { "sleep", "60" } }'
    with Server(tmp_path, OFFICE + STAFF + tools + 'ask { tool = "send", among = { "ann" } }') as server:
        yield server, command, server.run("shell{ command = input.command }", inputs={"command": command})


def test_a_diff_has_its_files_apart_and_its_command(workshop, page, expect):
    server, command, report = workshop
    sign_in(page, server, report)
    expect(page.locator(".call")).to_contain_text(command)
    expect(page.locator(".file .heading")).to_contain_text([f"{name}.txt" for name in "abcde"])
    first = page.locator(".file").first
    expect(first.locator("del")).to_have_text(["-old a", "--- a.txt"])
    expect(first.locator("ins")).to_have_text(["+new a", "+++ a.txt"])
    colours = [
        first.locator(tag).first.evaluate("line => getComputedStyle(line).backgroundColor")
        for tag in ("ins", "del", ".quiet")
    ]
    assert len(set(colours)) == 3 and fits(page)
    assert page.locator(".file > *").all_text_contents() == report["calls"][-1]["args"]["diff"].splitlines()
    photograph(page, "diff")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault(workshop, new_page, expect, scheme):
    axe = CACHE / "axe/node_modules/axe-core/axe.min.js"
    if not axe.exists():
        pytest.skip("run scripts/setup server")
    server, _, diff = workshop
    page = new_page(color_scheme=scheme)

    def check():
        found = page.evaluate("async () => (await axe.run()).violations")
        assert [
            (fault["id"], node["html"], node["failureSummary"]) for fault in found for node in fault["nodes"]
        ] == []

    doubt, late = server.run("book{}"), server.run(ASKS_ONCE)
    mail = server.run(
        MAILS.replace("input.to", "input.body:match('%S+$')"),
        inputs={"body": "Write\u200b to emma@examp1e.com"},
    )
    page.goto(server.url)
    page.evaluate(axe.read_text())
    enter_token(page, "wrong")
    expect(page.get_by_role("alert")).not_to_be_empty()
    check()
    enter_token(page, "ann")
    page.locator("#queue li").first.wait_for()
    for report in (diff, doubt, mail):
        open_run(page, report)
        for summary in page.locator("summary").all():
            summary.click()
        page.get_by_role("img").wait_for()
        option(page, "Refuse").check()
        check()
    photograph(page, scheme)
    decide(page, "Accept")
    expect(page.locator("#notice")).to_contain_text("ended as done")
    check()
    open_run(page, late)
    server.decide(late, "reject", token="bob")
    expect(page.locator("#notice")).to_contain_text("Refused by bob")
    check()
    to_list(page)
    page.get_by_role("button", name="History").click()
    expect(page.locator("#queue-title")).to_contain_text("History")
    check()
