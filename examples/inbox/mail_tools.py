"""The example's tools. Each takes its arguments as JSON on stdin, and prints its result.

usage: mail_tools.py inbox|attachment|send|archive|pay
"""

import email.policy
import json
import os
import sys
import uuid
from collections.abc import Callable
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage
from email.utils import formatdate
from html.parser import HTMLParser
from pathlib import Path

MAIL, SENT, ARCHIVE, PAID = Path("mail"), Path("out/sent"), Path("out/archive"), Path("out/paid")

# Python's parser of addresses raises on many malformed ones, so these headers are taken as plain text.
HEADERS = HeaderRegistry()
for header in ("from", "sender", "to", "cc", "bcc", "reply-to", "date", "message-id"):
    HEADERS.map_to_type(header, HEADERS.default_class)  # type: ignore[arg-type]  # the stubs are too narrow


class PageText(HTMLParser):
    """Enough for the listing. files.read, on a whole .eml file, lays a page out as a browser does."""

    MARKS = dict.fromkeys(("p", "div", "br", "tr", "li", "h1", "h2", "h3"), "\n") | {"td": " ", "sup": "^"}

    def __init__(self, page: str) -> None:
        super().__init__()
        self.text = ""
        self.feed(page)
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.text += self.MARKS.get(tag, "")

    def handle_data(self, data: str) -> None:
        if not getattr(self, "cdata_elem", None):  # not in a script or a style sheet
            self.text += data


def unarchived() -> dict[str, Path]:
    return {path.stem: path for path in sorted(MAIL.glob("*.eml")) if not (ARCHIVE / path.name).exists()}


def parse(path: Path) -> EmailMessage:
    policy = email.policy.default.clone(header_factory=HEADERS)
    return email.message_from_bytes(path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy)


def content_of(part: EmailMessage) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else part.as_bytes()


def body_of(message: EmailMessage) -> str:
    # A mail whose boundary is wrong has no parts, and its text is all there is.
    part = message.get_body(("plain", "html")) if message.is_multipart() else message
    if not isinstance(part, EmailMessage) or part.get_content_maintype() not in ("text", "multipart"):
        return ""
    content = content_of(part)
    try:
        text = content.decode(part.get_content_charset("utf-8"))
    except (LookupError, ValueError):
        text = content.decode("utf-8" if b"\xc3" in content else "cp1252", "replace")
    text = PageText(text).text.strip() if part.get_content_subtype() == "html" else text
    return text.replace("\r\n", "\n")


def attachments_of(message: EmailMessage) -> dict[str, EmailMessage]:
    return {name: part for part in message.walk() if (name := part.get_filename())}


def read_mail(path: Path) -> dict[str, object]:
    """One mail that cannot be read does not lose the rest of the inbox."""
    mail: dict[str, object] = {"id": path.stem, "from": "", "subject": "", "attachments": []}
    try:
        message = parse(path)
        sender = str(message["from"] or "")
        mail |= {"from": sender.rpartition("<")[2].strip("> "), "subject": str(message["subject"] or "")}
        return mail | {"body": body_of(message), "attachments": list(attachments_of(message))}
    except Exception as fault:
        return mail | {"body": f"[This mail could not be read: {fault!r}]"}


def find(id: str) -> Path:
    return unarchived().get(id) or sys.exit("no such mail in the inbox")


def inbox() -> list[dict[str, object]]:
    return [read_mail(path) for path in unarchived().values()]


def attachment(id: str, name: str) -> bytes:
    parts = attachments_of(parse(find(id)))
    return content_of(parts[name]) if name in parts else sys.exit("that mail has no such attachment")


def send(to: str, subject: str, body: str) -> str:
    message = EmailMessage()
    message["From"], message["To"], message["Date"] = "emma@example.com", to, formatdate()
    message["Subject"] = " ".join(subject.split())
    message.set_content(body)
    SENT.mkdir(exist_ok=True)
    (SENT / f"{uuid.uuid4()}.eml").write_bytes(message.as_bytes())
    return "sent"


def archive(id: str) -> str:
    path = find(id)
    ARCHIVE.mkdir(exist_ok=True)
    (ARCHIVE / path.name).write_bytes(path.read_bytes())
    return "archived"


def pay(iban: str, amount: float, reference: str) -> str:
    PAID.mkdir(exist_ok=True)
    payment = {"iban": iban, "amount": amount, "reference": reference}
    (PAID / f"{os.environ['BACTRIAN_IDEMPOTENCY_KEY']}.json").write_text(json.dumps(payment))
    return "paid"


TOOLS: dict[str, Callable[..., object]] = {
    "inbox": inbox,
    "attachment": attachment,
    "send": send,
    "archive": archive,
    "pay": pay,
}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in TOOLS:
        sys.exit(__doc__)
    result = TOOLS[sys.argv[1]](**(json.load(sys.stdin) or {}))
    sys.stdout.buffer.write(result if isinstance(result, bytes) else json.dumps(result).encode())
