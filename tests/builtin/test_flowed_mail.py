"""A mail that its sender wrapped with format=flowed reads as it was written."""

import base64

import pytest

FLOWED, DELSP = "format=flowed", 'Format="Flowed"; DelSp=Yes'


def mail(parameters, body, headers=""):
    return f"From: a@example.com\r\nContent-Type: text/plain; {parameters}\r\n{headers}\r\n".encode() + body


CASES = {
    "a number": (DELSP, "Pay 12 \n50 to  \nAnn\nThanks\n", "Pay 1250 to Ann\nThanks\n"),
    "words": (FLOWED, "Pay 12 \n50 \nnow\n\nThanks", "Pay 12 50 now\n\nThanks\n"),
    "stuffed": (FLOWED, " From me \n >5\n  indented\n \nend\n", "From me >5\n indented\n\nend\n"),
    "quoted": (DELSP, ">> 12 \n>>50\n>\n> a \n> b\n", ">> 1250\n>\n> ab\n"),
    "depth changes": (FLOWED, ">> 1 \n> 2 \n3\n", ">> 1 \n> 2 \n3\n"),
    "signature": (DELSP, "Bye \n-- \nAnn\n> -- \n> Bob\n", "Bye\n-- \nAnn\n> -- \n> Bob\n"),
    "ends in an empty line": (FLOWED, "a \n\nb\n", "a \nb\n"),
    "fixed": ("format=fixed; delsp=yes", "12 \n 50\n", "12 \n 50\n"),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("case", CASES)
def test_lines_are_joined(read, case, ending):
    parameters, sent, shown = CASES[case]
    text, warnings = read(mail(parameters, sent.replace("\n", ending).encode()), "a.eml")
    assert (text, warnings) == ("From: a@example.com\n\n" + shown, "")


def test_lines_are_joined_after_they_are_decoded(read):
    body = base64.b64encode("請求 \r\n書\r\n".encode("iso-2022-jp"))
    sent = mail(f"{DELSP}; charset=iso-2022-jp", body, "Content-Transfer-Encoding: base64\r\n")
    assert read(sent, "a.eml")[0].endswith("\n請求書\n")


def test_an_attachment_is_joined_unless_its_source_is_wanted(read):
    sent = mail(f"{DELSP}; name=a.txt", b"12 \n50\n")
    assert read(sent, "a.eml", part="a.txt")[0] == "1250\n"
    assert read(sent, "a.eml", part="a.txt", **{"as": "source"})[0] == "12 \n50\n"
