"""The grammar that a local planner is held to."""

import subprocess

import pytest

from tests.check.gbnf import accepts
from tests.support import BUILD, CACHE
from tests.support.model_driver import Driver

USUAL = """\
-- Tag the large ones.
local function my_size(m) return m.size / 1e3 end
local kept, total = {}, 0
for i, m in ipairs(mailbox{}) do
  if not m.subject:lower():find("invoice", 1, true) then goto continue end -- not a bill
  local bill = llm.ask('How much?', m.subject, { amount = "number?", kind = oneof("a", "b") })
  if bill.amount and bill.amount>=10.5 or
     my_size(m) > -1 then
    kept[#kept+1] = m
    total = total + bill.amount
  elseif i == 3 then
    break
  else
    tag({ id = m.id, colour = "red", })
  end
  ::continue::
end

table.sort(kept, function(a, b) return a.size < b.size end)
local ok, text = pcall(disk.read, { path = input.ticket["end"] })
mail{
  to = "bob@example.com",
  body = ("%d bills\\n"):format(#kept)..[[Total: ]] .. total,
}
return { ending = math.pi, format = nil }
"""


def grammar(*arguments):
    return subprocess.check_output([BUILD / "tests/print-grammar", *arguments], text=True)


def fenced(plan):
    return f"```lua\n{plan}\n```"


def test_a_usual_plan_fits():
    assert accepts(grammar(), fenced(USUAL))


@pytest.mark.parametrize(
    "plan",
    [
        "send_fax{ number = 1 }",
        "send_fax(1)",
        "local x = disk.erase{}",
        "pcall(send_fax, {})",
        "mail{ recipient = 'bob@example.com' }",
        "mail('bob@example.com', 'hello')",
        "os.execute('ls')",
        "local parts = text:split(',')",
        "local end = 1",
        "if a != b then end",
        "if a then",
        "return 1\nprint(2)",
    ],
)
def test_made_up_tools_and_bad_syntax_do_not(plan):
    assert not accepts(grammar(), fenced(plan))


def test_with_no_tools_none_can_be_called():
    assert accepts(grammar("none"), fenced("return 1"))
    assert not accepts(grammar("none"), fenced("mailbox{}"))


@pytest.mark.heavy
def test_it_binds_a_real_model():
    """llama.cpp can ignore a grammar that it cannot read, so this shows the same prompt with and without."""
    model = CACHE / "models/SmolLM2-135M-Instruct.gguf"
    if not model.exists():
        pytest.skip("run scripts/setup local_model")
    prompt = "Repeat this code exactly, and say nothing else:\n" + fenced("return send_fax(1)")
    with Driver(BACTRIAN_CACHE=str(CACHE)) as driver:
        driver.value("open", model={"model": f"local:{model}", "context": 2048, "max_tokens": 200})
        assert "send_fax(" in driver.value("complete", data=prompt)
        for held_to in (grammar(), grammar("none")):
            reply = driver.value("complete", data=prompt, grammar=held_to)
            print(reply)
            assert accepts(held_to, reply)
            assert "send_fax(" not in reply
