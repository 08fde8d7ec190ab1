"""The example's three tools. Each takes its arguments as JSON on stdin, and prints its result as JSON.

usage: mail_tools.py inbox|send|archive
"""

import email.policy
import json
import sys
import uuid
from collections.abc import Callable
from email.message import EmailMessage
from email.utils import formatdate, parseaddr
from pathlib import Path

MAIL, SENT, ARCHIVE = Path("mail"), Path("out/sent"), Path("out/archive")


def unarchived() -> dict[str, Path]:
    return {path.stem: path for path in sorted(MAIL.glob("*.eml")) if not (ARCHIVE / path.name).exists()}


def read_mail(path: Path) -> dict[str, str]:
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    part = message.get_body(("plain", "html"))
    try:
        body = part.get_content() if part else ""
    except LookupError:
        body = "(in an unknown character set)"
    return {
        "id": path.stem,
        "from": parseaddr(str(message["from"] or ""))[1],
        "subject": str(message["subject"] or ""),
        "body": body.replace("\r\n", "\n"),
    }


def inbox() -> list[dict[str, str]]:
    return [read_mail(path) for path in unarchived().values()]


def send(to: str, subject: str, body: str) -> str:
    message = EmailMessage()
    message["From"], message["To"], message["Date"] = "emma@example.com", to, formatdate()
    message["Subject"] = " ".join(subject.split())
    message.set_content(body)
    SENT.mkdir(exist_ok=True)
    (SENT / f"{uuid.uuid4()}.eml").write_bytes(message.as_bytes())
    return "sent"


def archive(id: str) -> str:
    path = unarchived().get(id)
    if path is None:
        sys.exit("no such mail in the inbox")
    ARCHIVE.mkdir(exist_ok=True)
    (ARCHIVE / path.name).write_bytes(path.read_bytes())
    return "archived"


TOOLS: dict[str, Callable[..., object]] = {"inbox": inbox, "send": send, "archive": archive}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in TOOLS:
        sys.exit(__doc__)
    print(json.dumps(TOOLS[sys.argv[1]](**(json.load(sys.stdin) or {}))))
