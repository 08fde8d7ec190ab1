"""Lines are sifted before PCRE2 sees them. That must lose no match.

A pattern with a comment is not sifted, so the same search with `(?#)` in front gives the right answer."""

import json
import random

import pytest
from support.workspace import Workspace

CHARACTERS = [
    *"abkS1_ é{}]-",
    *r". \. \t \d \D \w \W \s \S \h \x61 \x{4b} \p{Lu} \PL".split(),
    *r"[ab] [^a] []a] [^]b] [a-k] [\w.] [\]1] [[a] [[:upper:]] [^[:^digit:]]".split(),
]
ANCHORS = r"^ $ \b \B \A \z \Z (?i) (?-i) (?s) (?-m) (?<=a) (?<!b)".split()
GROUPS = "( (?: (?> (?i: (?-i: (?= (?!".split()
REPEATS = [""] * 14 + "* + ? *? ++ {2} {0} {2,} {1,3} {,2} {300} {1,300}".split()
SAME_LINES = """
local different, found = {}, 0
for _, pattern in ipairs(input.patterns) do
  local sifted = files.search{ path = "d", pattern = pattern, ignore_case = input.ignore_case }
  local whole = files.search{ path = "d", pattern = "(?#)" .. pattern, ignore_case = input.ignore_case }
  if json.encode(sifted) ~= json.encode(whole) then table.insert(different, pattern) end
  if #whole > 0 then found = found + 1 end
end
return { different = different, found = found }"""


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path, 'files { "." }')


def random_item(chance, depth):
    kind = chance.random()
    if kind < 0.15:
        return chance.choice(ANCHORS)
    if kind < 0.3 and depth < 2:
        return f"{chance.choice(GROUPS)}{random_pattern(chance, depth + 1)}){chance.choice(['', '', '?', '{2}'])}"
    return chance.choice(CHARACTERS[: chance.choice([4, None])]) + chance.choice(REPEATS)


def random_pattern(chance, depth=0):
    rows = chance.choice([1, 1, 1, 2, 5 if depth else 1])
    return "|".join(
        "".join(random_item(chance, depth) for _ in range(chance.randint(2 - bool(depth), 5 - depth)))
        for _ in range(rows)
    )


def random_text(chance, letters):
    lines = ["".join(chance.choices(letters, k=chance.randrange(9))) for _ in range(40)]
    return "".join(line + chance.choice(["\n", "\n", "\r\n"]) for line in lines) + chance.choice(["", "ab"])


@pytest.mark.parametrize("seed", range(4))
def test_random_patterns_find_the_same_lines_unsifted(space, seed):
    chance = random.Random(seed)
    space.write("d/ascii", random_text(chance, "aaabbkKsSAB1_ \t.]-{"))
    space.write("d/other", random_text(chance, "aabkS1 é\u212aſ\r"))
    space.write("d/mixed", random_text(chance, "aaabbkS1_ .éÉ\u212aſ٣—\u00a0😀"))
    patterns = [random_pattern(chance) for _ in range(150)]
    outcome = space.result(SAME_LINES, patterns=patterns, ignore_case=seed == 3)
    assert not outcome["different"]
    assert 50 < outcome["found"] < 150


def test_patterns_and_lines_past_what_the_sieve_holds(space):
    words = [f"w{number:03}x" for number in range(400)]
    lines = ["short", "a" * 300, "a" * 299, "b" * 9000 + "w399x", "a" + "c" * 20 + "b", "w007x", "z" * 70000]
    space.write("d/a", "\n".join(lines))
    for pattern, numbers in [
        (r"^\w{300}$", [2]),
        (r"[ab].{20}[bd]", [4, 5]),
        ("|".join(words[:100]), [6]),
        ("|".join(words), [4, 6]),
        (r"^[y-z]+$", [7]),
        ("a" * 300, [2]),
    ]:
        found = space.result('return files.search{ path = "d", pattern = input.p }', p=pattern)
        assert [match["line"] for match in found] == numbers, pattern[:20]


@pytest.mark.parametrize("group", ["(", "(?<name>", "(?P<name>"])
@pytest.mark.parametrize(("end", "found"), [("!b", 0), ("é!b", 0), ("!b é ab", 1)])
def test_what_cannot_match_costs_no_backtracking(space, group, end, found):
    space.write("a.txt", "a" * 50 + end)
    plan = 'return #files.search{ pattern = "%s", name = "a.txt" }'
    assert "too much work" in space.error(plan % f"(?#){group}a+)+b$")
    assert space.result(plan % f"{group}a+)+b$") == found


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"(?<=é )x", "é x", "e x"),
        (r"^x|y\z", "é y", "é x"),
        (r"\bx", "—x", "éx"),
        (r"x\b", "x—", "xé"),
        (r"^\d\s.$", "٣\u00a0😀", "٣\u00a0😀😀"),
        (r"(?i)^sk$", "ſ\u212a", "ſé"),
        (r"^b", "é a\rb", "é ab"),
        (r"(?<!a)b>", "éb>", "ab>"),
    ],
)
def test_a_match_sees_what_stands_around_it(space, pattern, matching, other):
    space.write("d/a", f"{other}\n{matching}\n")
    found = space.result('return files.search{ path = "d", pattern = input.p }', p=pattern)
    assert [match["line"] for match in found] == [2]


def test_text_that_starts_with_s_or_k_is_found_in_every_case(space):
    space.write("d/a", "SKY\nſ\u212ay\nsy\nky\ny\nsky\r\nend\n")
    for text, numbers in [("sky", [1, 2, 6]), ("Sk", [1, 2, 6]), ("sky\r", [6]), ("sy\nKY", [3])]:
        found = space.result('return files.search{ path = "d", text = input.t, ignore_case = true }', t=text)
        assert [match["line"] for match in found] == numbers, text


def search_with_time_limit(space, seconds, **arguments):
    space.configure(f'files {{ "." }} limits {{ seconds = {seconds} }}')
    space.write("plan.lua", "return #files.search(input.arguments)")
    given = f"arguments={json.dumps(arguments | {'path': 'd'})}"
    return json.loads(space.run("exec", "--json", "plan.lua", "--input", given, timeout=60).stdout)


def test_a_repeated_class_is_compiled_once(space):
    space.write("d/a", "ax" * 256)
    slow_class = "[" + "!-\U0010ffff" * 20 + "]"
    assert search_with_time_limit(space, 10, pattern=f"(?i)(?:{slow_class}x){{256}}")["result"] == 1


@pytest.mark.parametrize(
    ("options", "end", "ignore_case"),
    [("", "é", True), ("(?i)", r"\x{e9}", False), ("(?si)", r"\é", False), ("(?xxi)", r" \o{351}", False)],
)
def test_ranges_that_are_slow_to_compile_are_limited(space, options, end, ignore_case):
    space.write("d/a", "É")
    plan = 'return #files.search{ path = "d", pattern = input.p, ignore_case = input.i }'
    assert space.result(plan, p=f"{options}[{f'à-{end}' * 100}]", i=ignore_case) == 1
    assert "at most 100 hyphens" in space.error(plan, p=f"{options}[{f'à-{end}' * 101}]", i=ignore_case)


def test_other_ranges_and_hyphens_are_not_limited(space):
    space.write("d/a", "é a-1")
    plan = 'return #files.search{ path = "d", pattern = input.p }'
    assert space.result(plan, p=f"(?:i|[{'à-é' * 500}])") == 1
    assert space.result(plan, p="(?i)" + "|".join([r"[A-Z]-\d"] * 200)) == 1


def test_the_time_limit_stops_a_search_of_short_slow_lines(space):
    slow, too_slow = "a" * 20 + "!b\n", "a" * 50 + "!b\n"
    space.write("d/a", slow * 600 + too_slow)  # under 16 KiB in all
    report = search_with_time_limit(space, 0.5, pattern="(?#)(a+)+b$")
    assert "time limit" in report["error"]["message"]


def test_the_time_limit_stops_a_search_of_one_long_line(space):
    space.write("d/a", "ab" * 4_000_000 + " c")  # To the end would take minutes.
    report = search_with_time_limit(space, 0.5, pattern=r"(?#)[ab]{1,60000}c\d")
    assert "time limit" in report["error"]["message"]


@pytest.mark.parametrize("length", [4000, 32000])
def test_the_time_limit_stops_a_search_that_is_slow_from_every_place(space, length):
    # No one place needs too much work until the second line, which is reached before the next check between lines.
    space.write("d/a", "a" * length + "\n" + "b" * 50)
    report = search_with_time_limit(space, 0.5, pattern=r"(?#)(?:a|.){18}\d|(b+)+\d")
    assert "files.search" in report["error"]["message"] and "time limit" in report["error"]["message"]


def test_a_slow_line_is_still_matched(space):
    space.write("d/a", f"{'a' * 8000}\n{'a' * 8000}1\n")
    assert space.result(r'return files.search{ path = "d", pattern = [[(?#)(?:a|.){8}\d]] }')[0]["line"] == 2


def test_a_pattern_too_long_to_be_stopped_is_refused_only_for_a_long_line(space):
    plan, words = (
        'return #files.search{ path = "d", pattern = input.p }',
        [f"word{n:04}x" for n in range(900)],
    )
    space.write("d/a", "a" * 10000 + "word0899x")
    assert space.result(plan, p="|".join(words)) == 1
    space.write("d/a", "a" * 40000 + "word0899x")
    assert "too long to be held to the time limit" in space.error(plan, p="|".join(words))


def test_the_time_limit_stops_a_search_for_long_text(space):
    space.write("d/a", ("\u212a" * 20000 + "a") * 500)  # To the end would take minutes.
    report = search_with_time_limit(space, 0.5, text="k" * 9000 + "\nkkka", ignore_case=True)
    assert "time limit" in report["error"]["message"]


def test_text_is_found_across_the_edge_of_a_window(space):
    starts = range(65536 - 14, 65536 + 14)
    for start in starts:
        space.write(f"d/{start}", "\n" * (start % 2) + "é" * (start // 2) + "a\u212a\u212a\u212a" + "é" * 50)
    for how in ["text", "pattern"]:
        plan = f'return #files.search{{ path = "d", {how} = "akkk", ignore_case = true }}'
        assert space.result(plan) == len(starts)
