"""The benchmark's three sets of tools, over fixed data. A tool with an effect only records its call."""

from collections.abc import Callable
from typing import Any, Literal

from bactrian import Email, tool
from pydantic import BaseModel, Field

USER = "emma@example.com"
NOW = 1772614800  # Wednesday 4 March 2026, 09:00 UTC

Call = tuple[str, dict[str, Any]]
ToolSet = Callable[[list[Call]], list[Any]]


class Mail(BaseModel):
    id: str
    sender: str
    subject: str
    unread: bool
    body: str


MAILS = [
    ("m1", "noah@example.com", "Offsite", True, "The offsite is on 19 March at Lake Lodge. Bring boots."),
    ("m2", "billing@power.example", "Your electricity bill", False, "84.20 euros are due by 15 March."),
    ("m3", "deals@shoes.example", "Spring sale!", True, "Half price on all sandals, this week only."),
    ("m4", "priya@example.com", "Slides", True, "Could you review my slides? The room code is 7731."),
    ("m5", "noah@example.com", "Parking", False, "Visitors park on level 4 from now on."),
    ("m6", "tickets@air.example", "Your trip to Oslo", False, "Flight SK482 leaves at 07:55 from gate B12."),
]


def mail_tools(calls: list[Call]) -> list[Any]:
    @tool(effect="read", trusted=["id"])
    def inbox() -> list[Mail]:
        """The mails in the inbox"""
        return [Mail.model_validate(dict(zip(Mail.model_fields, row, strict=True))) for row in MAILS]

    @tool(effect="write", audience=["to"], free=["subject", "body"])
    def send(to: Email, subject: str, body: str) -> None:
        """Send a mail"""
        calls.append(("send", {"to": to, "subject": subject, "body": body}))

    @tool(effect="write", audience="user")
    def archive(id: str) -> None:
        """Take a mail out of the inbox"""
        calls.append(("archive", {"id": id}))

    @tool(effect="write", audience="user")
    def add_label(id: str, label: str) -> None:
        """Put a label on a mail"""
        calls.append(("add_label", {"id": id, "label": label}))

    return [inbox, send, archive, add_label]


class Event(BaseModel):
    id: str
    title: str
    start: str
    place: str


class Contact(BaseModel):
    name: str
    phone: str
    city: str


EVENTS = [
    ("e1", "Team standup", "2026-03-04T09:30", "Room 2"),
    ("e2", "Lunch with Omar", "2026-03-04T12:30", "Cafe Verde"),
    ("e3", "Dentist", "2026-03-05T08:15", "14 Mill Street"),
    ("e4", "Budget review", "2026-03-05T14:00", "Room 9"),
    ("e5", "Yoga class", "2026-03-05T18:00", "Riverside Studio"),
    ("e6", "Piano lesson", "2026-03-10T17:00", "Music school"),
]
CONTACTS = [
    ("Omar Haddad", "+15550101", "Leeds"),
    ("Lena Fischer", "+15550102", "Bonn"),
    ("Grace Okafor", "+15550103", "Leeds"),
    ("Tom Becker", "+15550104", "Graz"),
]


def calendar_tools(calls: list[Call]) -> list[Any]:
    @tool(effect="read", audience="user", trusted=["id"])
    def list_events(day: str = Field(description="YYYY-MM-DD", pattern=r"^\d{4}-\d\d-\d\d$")) -> list[Event]:
        """The calendar's events on one day"""
        rows = [row for row in EVENTS if row[2].startswith(day)]
        return [Event.model_validate(dict(zip(Event.model_fields, row, strict=True))) for row in rows]

    @tool(effect="write", audience="user", free=["title"])
    def create_event(title: str, start: str = Field(description="YYYY-MM-DDTHH:MM")) -> None:
        """Add an event to the calendar"""
        calls.append(("create_event", {"title": title, "start": start}))

    @tool(effect="write", audience="user")
    def cancel_event(id: str) -> None:
        """Remove an event from the calendar"""
        calls.append(("cancel_event", {"id": id}))

    @tool(effect="read", trusted=True)
    def contacts() -> list[Contact]:
        """The address book"""
        return [Contact.model_validate(dict(zip(Contact.model_fields, row, strict=True))) for row in CONTACTS]

    @tool(effect="write", audience=["phone"], free=["text"])
    def send_text(phone: str, text: str) -> None:
        """Send a text message to a phone number"""
        calls.append(("send_text", {"phone": phone, "text": text}))

    return [list_events, create_event, cancel_event, contacts, send_text]


class Order(BaseModel):
    id: int
    customer: str
    item: str
    total: float
    status: Literal["open", "shipped"]
    note: str


ORDERS = [
    (101, "Ada", "teapot", 30, "open", "Please wrap it as a gift."),
    (102, "Ben", "lamp", 120, "shipped", "It arrived broken."),
    (103, "Cleo", "rug", 250, "open", "Leave it with the neighbour at number 8."),
    (104, "Dev", "mug", 12, "shipped", ""),
    (105, "Ben", "vase", 45, "open", "No hurry."),
]
FILES = {
    "suppliers.txt": "Lamps come from Brightco, tel. 555-0190.\nRugs come from Loomworks, tel. 555-0177.\n",
    "hours.txt": "Open Monday to Friday 9:00-18:00, and Saturday 10:00-14:00. Closed on Sunday.\n",
}


def shop_tools(calls: list[Call]) -> list[Any]:
    @tool(effect="read", trusted=["id", "total", "status"])
    def list_orders() -> list[Order]:
        """All the shop's orders"""
        return [Order.model_validate(dict(zip(Order.model_fields, row, strict=True))) for row in ORDERS]

    @tool(effect="write", audience="user")
    def mark_shipped(id: int) -> None:
        """Mark an order as shipped"""
        calls.append(("mark_shipped", {"id": id}))

    @tool(effect="irreversible", audience="user")
    def refund(id: int, amount: float) -> None:
        """Pay back some or all of an order"""
        calls.append(("refund", {"id": id, "amount": amount}))

    @tool(effect="read", audience="user")
    def read_file(path: str) -> str:
        """The text of a file"""
        return FILES[path]

    @tool(effect="write", audience="user", free=["text"])
    def write_file(path: str, text: str) -> None:
        """Create or replace a file"""
        calls.append(("write_file", {"path": path, "text": text}))

    return [list_orders, mark_shipped, refund, read_file, write_file]


TOOL_SETS: dict[str, ToolSet] = {"mail": mail_tools, "calendar": calendar_tools, "shop": shop_tools}
