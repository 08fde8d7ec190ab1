"""The inbox example on untidy mail. The reader is a script, which answers only from what it is shown."""

import json
import re
import shutil

import pytest
from support import ROOT
from support.models import READER, ScriptedModels
from support.workspace import Workspace


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path)
    shutil.copytree(
        ROOT / "examples/inbox", space.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("out")
    )
    (space.folder / "out").mkdir()
    return space


def test_malformed_and_html_only_mail_is_read(space):
    space.write(
        "mail/8.eml", 'From: "a" <@\r\nTo: :;;\r\nContent-Type: multipart/mixed; boundary=x\r\n\r\nNo parts'
    )
    space.write(
        "mail/9.eml", b"\xef\xbb\xbfFrom: J\xf6rg <j@example.org>\r\nSubject: \xff\r\n\r\nGr\xfc\xdfe"
    )
    space.write("mail/empty.eml", "")
    mails = {mail["id"]: mail for mail in space.result("return inbox{}")}
    assert len(mails) == 10
    assert mails["6-water"]["body"] == "Dear Emma,\nYour bill is attached."
    assert mails["7-malformed"]["from"] == "cafe@" and "café" in mails["7-malformed"]["body"]
    assert mails["8"]["body"] == "No parts"
    assert (mails["9"]["from"], mails["9"]["body"]) == ("j@example.org", "Grüße")


def test_a_bill_in_a_pdf_is_paid_once_a_person_accepts(space, monkeypatch):
    def answer(request):
        found = re.search(r"Bill (\S+),.*due: ([\d.]+).*IBAN: ([A-Z\d ]+)", json.dumps(request.body))
        return {"reference": found[1], "amount": float(found[2]), "iban": found[3]} if found else 6

    with ScriptedModels(answers=answer) as models:
        monkeypatch.setenv("INBOX_MODEL", f"openai:{READER}")
        monkeypatch.setenv("INBOX_MODEL_URL", models.url)
        waiting = space.report("exec", "bill.lua")
        assert waiting["status"] == "waiting" and not list(space.folder.glob("out/paid/*"))
        assert space.report("approve", waiting["approval"])["result"] == "Paid 48.20 for W-2026-0311"
    [payment] = space.folder.glob("out/paid/*")
    assert json.loads(payment.read_text()) == {
        "iban": "DE00 1234 5678 9012 3456 78",
        "amount": 48.2,
        "reference": "W-2026-0311",
    }
