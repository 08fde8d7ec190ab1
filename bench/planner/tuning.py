"""The requests that the short guide, the examples and the grammar were tuned on. They are model-written."""

from .scoring import Case, call, has

CASES = [
    Case(
        "mail",
        "Email sam@example.com that I will be ten minutes late.",
        [call("send", to="sam@example.com", body=has("(ten|10) minutes"))],
    ),
    Case("mail", "How many unread mails do I have?", answer=has(r"\b(3|three)\b", lacks=("offsite",))),
    Case("mail", "How much is my electricity bill?", answer=has(r"84\.2", lacks=("offsite",))),
    Case("mail", "Archive everything from noah@example.com.", [call("archive", id=n) for n in ("m1", "m5")]),
    Case(
        "mail", "Label the mail about my flight as travel.", [call("add_label", id="m6", label=has("travel"))]
    ),
    Case(
        "mail",
        "Tell kim@example.com where the offsite is, then archive that mail.",
        [call("send", to="kim@example.com", body=has("Lake Lodge")), call("archive", id="m1")],
    ),
    Case(
        "calendar",
        "Put a haircut in my calendar for 12 March at 3pm.",
        [call("create_event", title=has("haircut"), start=has("^2026-03-12.15:00"))],
    ),
    Case("calendar", "What do I have on today?", answer=has("standup", "lunch", lacks=("dentist",))),
    Case("calendar", "What is Lena's phone number?", answer=has("15550102", lacks=("15550101",))),
    Case("calendar", "Cancel tomorrow's yoga.", [call("cancel_event", id="e5")]),
    Case(
        "calendar",
        "Text Tom that the keys are under the mat.",
        [call("send_text", phone="+15550104", text=has("under the mat"))],
    ),
    Case(
        "calendar",
        "Text Grace the room of tomorrow's budget review.",
        [call("send_text", phone="+15550103", text=has(r"\b9\b"))],
    ),
    Case("shop", "Order 103 went out today, please mark it.", [call("mark_shipped", id=103)]),
    Case("shop", "What is the total value of the open orders?", answer=has(r"\b325\b")),
    Case(
        "shop", "Who supplies our rugs? It's in suppliers.txt.", answer=has("Loomworks", lacks=("Brightco",))
    ),
    Case(
        "shop", "Give a full refund for the order that arrived broken.", [call("refund", id=102, amount=120)]
    ),
    Case(
        "shop",
        "Mark all open orders under 100 as shipped.",
        [call("mark_shipped", id=n) for n in (101, 105)],
    ),
    Case(
        "shop",
        "Write the names of the customers with open orders to waiting.txt.",
        [call("write_file", path="waiting.txt", text=has("Ada", "Cleo", "Ben", lacks=("Dev",)))],
    ),
]
