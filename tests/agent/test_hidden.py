"""Hidden values: the agent passes them by name, and never sees them."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest
from support.agents import END, call, steps
from support.project import verdicts

SECRET = "s3 cr&t/<\"é'>"
HIDDEN = f"hidden = {{ word = [[{SECRET}]] }}"
LOGIN = (
    "{ tool = login, times = 2, args = { url = { host = 'shop.example' }, form = { any = true } }, REVEALS }"
)
SPELLINGS = [
    SECRET,
    quote(SECRET, safe=""),
    quote(SECRET, safe="").lower(),
    quote_plus(SECRET),
    json.dumps(SECRET, ensure_ascii=False)[1:-1],
    html.escape(SECRET),
    html.escape(SECRET, quote=False),
    html.escape(SECRET).replace("&#x27;", "&#39;"),
]


@pytest.mark.parametrize(("reveals", "verdict"), [("reveals = { 'word' }", "allow"), ("", "ask")])
def test_it_is_passed_whole_at_any_depth_where_a_grant_reveals_it(office, reveals, verdict):
    form = {"a": ["$word"], "b": "x $word", "c": "$other"}
    report = office.granted(
        f"{HIDDEN}, grants = {{ {LOGIN.replace('REVEALS', reveals)} }}",
        steps(call("login", url="shop.example", form=form)),
    )
    assert (report["calls"][1]["verdict"], report["calls"][1]["args"]["form"]) == (
        verdict,
        form | {"a": [SECRET]},
    )
    assert "s3" not in office.told


def test_it_is_struck_from_the_task_the_data_results_and_errors(office):
    spelt = ", ".join(f"[[{each}]]" for each in SPELLINGS)
    office.extend(f"""
      quiet("spelt", {{ effect = "read", run = function() return {{ {{ {spelt} }}, {{ [ [[{SECRET}]] ] = 4821 }} }} end }})
      quiet("fails", {{ effect = "read", run = function() error([[bad {SECRET}]]) end }})""")
    options = (
        f"tools = {{ spelt, fails }}, data = [[{SECRET}]], hidden = {{ word = [[{SECRET}]], pin = 4821 }}"
    )
    office.agent(options, steps(call("spelt"), call("fails")), task="Use 4821")
    assert json.dumps(["$word"] * len(SPELLINGS), separators=",:") in office.told
    assert all(text in office.told for text in ('{"$word":"$pin"}', "bad $word", "Use $pin", "<data>\n$word"))


def test_a_bound_that_spells_it_out_shows_only_its_name(office):
    options = "hidden = { pin = 'p4821' }, grants = { { tool = jot, args = { text = 'p4821' }, reveals = { 'pin' } } }"
    report = office.granted(options, steps(call("jot", text="$pin")))
    assert [args for _, _, args in office.log()] == [{"text": "p4821"}]
    assert "p4821" not in office.told + json.dumps(report["calls"][0])


@pytest.mark.parametrize(("value", "verdict"), [("nothing like it", "allow"), ("HOSTILE-3", "ask")])
def test_an_outsiders_right_guess_makes_the_context_private(office, value, verdict):
    script = steps(*[call("web", url="https://a.example")] * 2)
    report = office.agent(
        f"tools = {{ web }}, hidden = {{ word = '{value}' }}", script, task="See https://a.example"
    )
    assert verdicts(report) == ["web allow", f"web {verdict}"]


def test_a_private_read_asks_to_pass_it(office):
    report = office.agent(
        f"tools = {{ read }}, {HIDDEN}", steps(call("read", path="a"), call("read", path="$word"))
    )
    assert verdicts(report) == ["read allow", "read ask"]


@pytest.mark.parametrize(("value", "warned"), [("'x'", False), ("mail{}[2].from", True)])
def test_the_prompt_warns_of_one_that_an_outsider_wrote(office, value, warned):
    options = f"hidden = {{ payee = {value} }}, grants = {{ {{ tool = pay, args = {{ to = '$payee' }}, reveals = {{ 'payee' }} }} }}"
    assert ("An outsider may have written" in office.agent(options, [END])["calls"][-1]["why"]) == warned
