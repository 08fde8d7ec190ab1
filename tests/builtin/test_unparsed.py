"""A format that is text, but that no parser reads, does not pass for what a reader would see."""

import pytest
from builtin import test_content

space = test_content.space
RTF = r"{\rtf1\ansi Caf\'e9 $5{\super 25}}"
MAIL = "From: a@example.com\nMIME-Version: 1.0\nContent-Transfer-Encoding: quoted-printable\n\n7=2C25\n"
ENVELOPE = "From a@example.com Tue Mar  3 09:15:00 2026\n"
MBOX = f"{ENVELOPE}{MAIL}\n{ENVELOPE}{MAIL}"
WARNING = "its source, not what a reader would see"


@pytest.mark.parametrize(("content", "noun"), [(RTF, "RTF"), (MBOX, "mbox")], ids=["rtf", "mbox"])
def test_the_source_comes_with_a_warning(space, content, noun):
    space.configure(test_content.CONFIG.replace("effect =", 'returns = "string", effect ='))
    *from_tools, _ = test_content.by_every_way(space, content.encode())
    for report in from_tools:
        assert report["result"].strip() == content.strip()
        assert any(WARNING in warning and noun in warning for warning in report["warnings"])
    assert WARNING in space.run("exec", space.write("plan.lua", "return 1"), "--input", "a=@d/thing").stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.doc", RTF),
        ("marked.rtf", "\ufeff" + RTF),
        ("one.mbox", ENVELOPE + MAIL),
        ("Inbox", "From \n" + MAIL),
        ("several.eml", MBOX),
        ("spaced.eml", "\r\n" + MBOX),
        ("spaced.mbox", "\n" + MBOX),
        ("spaced.rtf", "\r\n" + RTF),
        ("windows.eml", MBOX.replace("\n", "\r\n")),
    ],
    ids=lambda value: value[:12],
)
def test_only_asking_for_the_source_spares_the_warning(read, name, content):
    text, warnings = read(content, name)
    assert WARNING in warnings
    assert read(content, name, **{"as": "source"}) == (text, "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "From Monday on\nHours: 9 to 5\n"),
        ("a.txt", "From 09:00 on\nwe are open\n"),
        ("a.txt", "It starts with " + RTF),
        ("a.patch", ENVELOPE + MAIL),
    ],
)
def test_other_text_gives_no_warning(read, name, content):
    assert read(content, name) == (content, "")


@pytest.mark.parametrize(
    "start", [ENVELOPE, "From - Tue Mar 03 09:15:00 2026\r\n", "From \n", "\ufeff" + ENVELOPE]
)
def test_one_mail_from_an_mbox_reads_as_a_mail(read, start):
    shown = "From: a@example.com\n\n7,25\n\nFrom now on\n"
    assert read(start + MAIL + "\nFrom now on\n", "a.eml") == (shown, "")


def test_the_source_can_still_be_searched_and_edited(space):
    space.write("d/a.rtf", RTF)
    space.write("d/a.mbox", MBOX)
    assert space.result('return #files.search{ path = "d", text = "25" }') == 3
    space.result('files.edit{ path = "d/a.rtf", old = "$5", new = "$6" }')
    assert space.read("d/a.rtf") == RTF.replace("$5", "$6")
