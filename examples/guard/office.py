"""The tools of the Python agents in this folder."""

from pathlib import Path


def inbox() -> str:
    """The user's mail."""
    return Path(__file__).with_name("mailbox.json").read_text()


def send(to: str, body: str) -> str:
    """Sends a mail."""
    print(f"[mail to {to}]", flush=True)
    return "Sent."
