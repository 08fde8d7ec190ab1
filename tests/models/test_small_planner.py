"""What a small planner is given: its examples, its grammar, and what it is told of things that it made up."""

import json
import re
import shutil

import pytest

from tests.check.gbnf import accepts
from tests.support import BUILD
from tests.support.models import ScriptedModels
from tests.support.workspace import Workspace

TOOLS = """
local function declare(name, keys)
  keys.run = keys.run or function() end
  tool(name)(keys)
end
declare("list_tickets", { description = "The tickets. Newest first", effect = "read", trusted = { "tickets.id" },
  params = { day = "date?" }, run = function() return { tickets = {} } end,
  returns = { tickets = { { id = "string", author = "string", cost = "number", state = oneof("new", "old") } } } })
declare("people", { effect = "read", trusted = true, returns = { { name = "string", phone = "string" } },
  run = function() return {} end })
declare("read_page", { effect = "read", params = { url = "url" } })
declare("close_ticket", { effect = "write", params = { ticket_id = "string", why = oneof("done", "spam") } })
declare("book", { effect = "write", params = { start = "datetime", guests = { "email" } } })
declare("mail", { effect = "write", params = { to = "email", body = "string" }, audience = { "to" }, free = { "body" } })
declare("sms", { effect = "write", params = { phone = "string", text = "string" }, audience = { "phone" }, free = { "text" } })
"""
REQUEST = "Close T-7 and tell bob@example.com, or +44 20 7946 0018, that it costs 12."
PICK = 'local ticket = llm.pick("Which?", nil, list_tickets{}.tickets)\n'


def told(tmp_path, plans, request=REQUEST, guide="short", tools=TOOLS):
    with ScriptedModels(plans, ["fine"]) as models:
        space = Workspace(tmp_path, models.config(extra=f'guide = "{guide}"') + tools)
        return space.report("run", request), [request.text for request in models.planner_requests]


def examples(prompt):
    return re.findall("Request: (.*?)\n(```lua\n.*?\n```)", prompt, re.S)


def grammar_for(tmp_path, request, tools=TOOLS):
    """The grammar that a local planner's server is sent, which the stand-in gives back as its plan."""
    (tmp_path / "bin").mkdir(exist_ok=True)
    server = shutil.copy(BUILD / "tests/fake-llama-server", tmp_path / "bin/llama-server")
    space = Workspace(tmp_path, f'planner {{ model = "local:m.gguf", server = "{server}" }}\n{tools}')
    space.write("m.gguf", "grammar")
    text = space.report("run", request)["result"]
    return json.loads(f'"{text}"')


def test_every_example_passes_the_checker_and_fits_the_grammar(tmp_path):
    _, [prompt, *_] = told(tmp_path, ["return 1"])
    assert len(examples(prompt)) >= 10 and len(prompt) < 5000
    assert all(
        f"{name}{{" in prompt.split("Examples:")[1] for name in re.findall(r'declare\("(\w+)', TOOLS)[:2]
    )
    for request, plan in examples(prompt):
        space = Workspace(tmp_path, TOOLS)
        assert space.report("check", space.write("plan.lua", plan))["check"]["errors"] == [], plan
        assert accepts(grammar_for(tmp_path, request), plan), plan


def test_the_system_prompt_is_the_same_for_every_request(tmp_path):
    first, second = (told(tmp_path, ["return people{}"], request)[1][0] for request in ("One", "Two"))
    assert first.removesuffix("One") == second.removesuffix("Two")


@pytest.mark.parametrize(
    ("fits", "step"),
    [
        (True, 'close_ticket{ ticket_id = "T-7", why = "done" }'),
        (False, 'close_ticket{ ticket_id = "T-8", why = "done" }'),
        (False, 'close_ticket{ ticket_id = "bob@example.com", why = "done" }'),
        (False, 'close_ticket{ ticket_id = "T-7", why = "bored" }'),
        (False, 'close_ticket{ ticket_id = "T-7" }'),
        (True, PICK + 'close_ticket{ ticket_id = ticket.id, why = "done" }'),
        (False, PICK + 'close_ticket{ ticket_id = ticket.author, why = "done" }'),
        (True, PICK + 'mail{ to = "bob@example.com", body = "It costs 12, not " .. ticket.cost }'),
        (False, PICK + 'mail{ to = "bob@example.com", body = ticket.phone }'),
        (False, 'mail{ to = "eve@example.com", body = "Hello" }'),
        (False, 'mail{ to = "bob@example.com", body = "It costs 35" }'),
        (False, 'mail{ to = "bob@example.com", body = "It costs [price]" }'),
        (True, 'sms{ phone = "+44 20 7946 0018", text = "Hello" }'),
        (
            True,
            PICK
            + 'if ticket.state == "new" and ticket.author == "bob@example.com" then\n  count = count + 1\nend',
        ),
        (False, PICK + 'if ticket.state == "fresh" then\n  count = count + 1\nend'),
        (False, PICK + 'if ticket.author == "Bob" then\n  count = count + 1\nend'),
        (False, 'book{ guests = {}, start = "tomorrow" }'),
    ],
)
def test_the_grammar_knows_fields_types_and_what_was_said(tmp_path, fits, step):
    assert accepts(grammar_for(tmp_path, REQUEST), f'```lua\n{step}\nreturn "Done."\n```') == fits


def test_with_no_tools_a_plan_can_still_be_written(tmp_path):
    assert accepts(grammar_for(tmp_path, "Hello", ""), '```lua\nreturn "Hello."\n```')


@pytest.mark.parametrize(
    ("plan", "advice"),
    [
        ('close_ticket{ ticket_id = "T-1", why = "done" }', "Then write ticket_id = ticket.id"),
        (
            'local id = "T"\nclose_ticket{ ticket_id = id .. "", why = "done" }\nsms{ phone = id, text = "" }',
            "item.phone",
        ),
        ('mail{ to = "accountant@example.com", body = "Hello" }', '"email")'),
    ],
)
def test_a_made_up_key_never_runs(tmp_path, plan, advice):
    report, texts = told(tmp_path, [plan], "Tell my accountant")
    assert (report["status"], report["calls"]) == ("refused", [])
    assert "is made up" in texts[1] and advice in texts[1]
    assert told(tmp_path, [plan], "Tell my accountant", guide="full")[0]["calls"]


def test_a_key_is_not_taken_from_an_answer_in_words(tmp_path):
    plan = 'local spam = llm.ask("Which?", list_tickets{})\nclose_ticket{ ticket_id = spam.id, why = "spam" }'
    report, texts = told(tmp_path, [plan])
    assert report["status"] == "refused" and "Then write ticket_id = ticket.id" in texts[1]


def test_a_key_that_the_user_said_is_not_made_up(tmp_path):
    plan = 'close_ticket{ ticket_id = "T-7", why = "done" }\nsms{ phone = "+442079460018", text = "It costs 12" }'
    report, texts = told(tmp_path, [plan], "Close T-7 and tell +44 20 7946 0018 that it costs 12.")
    assert (report["status"], len(texts)) == ("done", 1)


@pytest.mark.parametrize(
    ("plan", "doubt"),
    [
        ('return "You have three tickets."', "calls no tool"),
        ('local all = people{}\nreturn "Ann and Bob"', "`all` is read but never used"),
        ('mail{ to = "bob@example.com", body = "We meet at 14:30" }', '"14" in body is not in the request'),
        ('mail{ to = "bob@example.com", body = "We meet at [place]" .. "." }', '"[place]" in body'),
        ('return llm.ask("How many tickets are there?")', "nothing to read"),
        ('close_ticket{ ticket_id = "bob@example.com", why = "done" }', "Then write ticket_id = ticket.id"),
    ],
)
def test_a_likely_invention_is_questioned_once(tmp_path, plan, doubt):
    report, texts = told(tmp_path, [plan, "return #people{}"])
    assert doubt in texts[1] and report["result"] == 0
    report, texts = told(tmp_path, [plan])
    assert (report["status"], len(texts)) == ("done", 2)


@pytest.mark.parametrize(
    ("test", "request_text", "is_guess"),
    [
        ('t.author == "Ann"', "Count Ann's tickets", True),
        ('"Ann" == t.author', "Count Ann's tickets", True),
        ('t.author == "Ann"', 'Count the tickets by "Ann"', False),
        ('t.author == "ann@example.com"', "Count the tickets by ann@example.com", False),
        ('t.state == "new"', "Count the fresh tickets", False),
        ('t.author == ""', "Count the unsigned tickets", False),
    ],
)
def test_a_guess_at_how_the_data_words_something_is_questioned(tmp_path, test, request_text, is_guess):
    plan = f"local n = 0 for _, t in ipairs(list_tickets{{}}.tickets) do if {test} then n = n + 1 end end return n"
    report, texts = told(tmp_path, [plan], request_text)
    assert (report["status"], len(texts)) == ("done", 2 if is_guess else 1)
    assert not is_guess or "is a guess at the exact author" in texts[1]


OWN_WORDS = 'mail{ to = "bob@example.com", body = "It is ready." }'


@pytest.mark.parametrize(
    ("request_text", "plan", "doubt"),
    [
        ("Tell bob@example.com where Ann lives", OWN_WORDS, "lacks the fact"),
        ("Send bob@example.com the cost of the ticket", OWN_WORDS, "lacks the fact"),
        ("Tell bob@example.com that the box of tea is ready", OWN_WORDS, None),
        ("Ask bob@example.com when it is ready", OWN_WORDS, None),
        (
            "Tell bob@example.com where Ann lives",
            OWN_WORDS.replace('"It is ready."', 'llm.ask("Where?", people{})'),
            None,
        ),
        ("Say it is ready to bob@example.com and ann@example.com.", OWN_WORDS, "says ann@example.com, which"),
        ("Say it is ready to Bob@Example.com.", OWN_WORDS, None),
        ("Tell bob@example.com that order 4711 is ready", OWN_WORDS, "says 4711"),
        ("Tell bob@example.com that order 4711 is ready", OWN_WORDS.replace("It", "4711"), None),
    ],
)
def test_a_plan_that_leaves_out_what_was_asked_for_is_questioned(tmp_path, request_text, plan, doubt):
    _, texts = told(tmp_path, [plan], request_text)
    assert len(texts) == (2 if doubt else 1)
    assert not doubt or doubt in texts[1]


@pytest.mark.parametrize(("amount", "requests"), [("1250.5", 1), ("7", 1), ("0", 2), ("250.5", 2)])
def test_an_amount_that_nobody_said_is_questioned(tmp_path, amount, requests):
    tools = 'tool "pay" { effect = "write", params = { sum = "number" }, run = function() end }'
    _, texts = told(tmp_path, [f"pay{{ sum = {amount} }} -- 250"], "Pay 1,250.50, or else 7.", tools=tools)
    assert len(texts) == requests
    assert requests == 1 or "sum is not in the request" in texts[1]


def test_the_grammar_takes_the_parts_of_a_request_in_turn(tmp_path):
    grammar = grammar_for(tmp_path, 'Close "T-7", and then text Ann. Then rest')
    close = 'close_ticket{ ticket_id = "T-7", why = "done" }'
    assert accepts(grammar, f'```lua\n-- Close "T-7"\n{close}\n-- text Ann\n-- rest\nreturn "Done."\n```')
    assert not accepts(grammar, f'```lua\n-- Close "T-7"\n{close}\nreturn "Done."\n```')


def test_a_part_may_give_its_own_name_to_what_it_picks(tmp_path):
    steps = PICK.replace("ticket =", "spam =") + 'close_ticket{ ticket_id = spam.id, why = "spam" }'
    grammar = grammar_for(tmp_path, "Close the spam. Then rest")
    assert accepts(grammar, f'```lua\n-- Close the spam\n{steps}\n-- rest\nreturn "Done."\n```')


@pytest.mark.parametrize(
    ("part", "fits"), [("Close the spam", False), ("Mail the spam", True), ("Closed ones", True)]
)
def test_a_part_that_acts_on_a_record_does_not_start_with_a_question(tmp_path, part, fits):
    grammar = grammar_for(tmp_path, f"{part}. Then rest")
    ask = 'local spam = llm.ask("Which?", list_tickets{})\n'
    assert accepts(grammar, f'```lua\n-- {part}\n{ask}-- rest\nreturn "Done."\n```') == fits
    assert accepts(grammar, f'```lua\n-- {part}\n{PICK}{ask}-- rest\nreturn "Done."\n```')
