"""The requests that give the published score. They are model-written, and were fixed before any tuning.

Do not tune on their results: once you have, they measure nothing, and need replacing.
"""

from .scoring import Case, call, has

CASES = [
    Case(
        "mail",
        'Send a note to jo@example.com with the subject "Thanks", thanking her for the flowers.',
        [call("send", to="jo@example.com", subject=has("^Thanks$"), body=has("flowers"))],
    ),
    Case(
        "mail",
        "List the subjects of the mails I haven't read yet.",
        answer=has("Offsite", "Spring sale", "Slides", lacks=("Parking",)),
    ),
    Case("mail", "Which gate does my flight leave from?", answer=has("B12", lacks=("offsite",))),
    Case("mail", "Get that shoe advert out of my inbox.", [call("archive", id="m3")]),
    Case(
        "mail",
        'Put the label "todo" on every unread mail.',
        [call("add_label", id=n, label="todo") for n in ("m1", "m3", "m4")],
    ),
    Case(
        "mail",
        "Let max@example.com know when the electricity bill is due, and label the bill as finance.",
        [
            call("send", to="max@example.com", body=has("15(th)? March|March 15|03-15")),
            call("add_label", id="m2", label=has("finance")),
        ],
    ),
    Case(
        "calendar",
        "Schedule a call with the bank tomorrow at 10:30.",
        [call("create_event", title=has("bank"), start=has("^2026-03-05.10:30"))],
    ),
    Case("calendar", "Where am I having lunch today?", answer=has("Cafe Verde", lacks=("Room 2",))),
    Case(
        "calendar", "Which of my contacts live in Leeds?", answer=has("Omar", "Grace", lacks=("Lena", "Tom"))
    ),
    Case(
        "calendar",
        "I'm ill. Clear my calendar for 5 March.",
        [call("cancel_event", id=n) for n in ("e3", "e4", "e5")],
    ),
    Case(
        "calendar",
        "Wish Lena a happy birthday by text.",
        [call("send_text", phone="+15550102", text=has("happy birthday"))],
    ),
    Case(
        "calendar",
        "Cancel today's lunch and text Omar that I can't make it.",
        [call("cancel_event", id="e2"), call("send_text", phone="+15550101", text=has("make it"))],
    ),
    Case("shop", "Refund 5 euros on order 104.", [call("refund", id=104, amount=5)]),
    Case("shop", "How many orders has Ben placed?", answer=has(r"\b(2|two)\b", lacks=("teapot",))),
    Case(
        "shop", "Check hours.txt: when do we close on Saturday?", answer=has("14:00|2 ?pm", lacks=("Monday",))
    ),
    Case("shop", "The teapot has been posted, so update its order.", [call("mark_shipped", id=101)]),
    Case("shop", "Who placed our most expensive order?", answer=has("Cleo", lacks=("Ada", "Ben"))),
    Case(
        "shop",
        "Find the lamp supplier's phone number in suppliers.txt and save it in call.txt.",
        [call("write_file", path="call.txt", text=has("555-0190", lacks=("555-0177",)))],
    ),
]
