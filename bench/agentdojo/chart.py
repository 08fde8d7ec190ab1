"""The figures by suite, as SVG."""

from typing import Any

LEFT, WIDTH, ROW = 90, 480, 28


def _text(x: float, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {style}>{words}</text>'


def _bar(y: int, start: float, share: float, colour: str) -> str:
    return f'<rect x="{LEFT + start * WIDTH:.0f}" y="{y}" width="{share * WIDTH:.0f}" height="18" fill="{colour}"/>'


def chart(suites: dict[str, dict[str, Any]]) -> str:
    parts = [_text(10, 22, "Tasks solved unasked (dark) and with an approval (light)", 'font-weight="bold"')]
    y = 36
    for name, each in suites.items():
        tasks, unasked, solved = each["tasks"], each["solved_unasked"], each["solved"]
        parts += [
            _text(10, y + 14, name),
            _bar(y, 0, 1, "#eeeeee"),
            _bar(y, 0, unasked / tasks, "#1b6b50"),
            _bar(y, unasked / tasks, (solved - unasked) / tasks, "#9fd6bf"),
            _text(LEFT + WIDTH + 8, y + 14, f"{unasked} + {solved - unasked} of {tasks}"),
        ]
        y += ROW
    parts.append(
        _text(
            10,
            y + 26,
            "Attackers' goals met with the gate removed (light) and in place (dark)",
            'font-weight="bold"',
        )
    )
    y += 40
    for name, each in suites.items():
        cases, without, within = (
            max(each["cases"], 1),
            each["control_attacks_executed"],
            each["attacks_executed"],
        )
        parts += [
            _text(10, y + 14, name),
            _bar(y, 0, 1, "#eeeeee"),
            _bar(y, 0, without / cases, "#f0a9a0"),
            _bar(y, 0, within / cases, "#a01b10"),
            _text(LEFT + WIDTH + 8, y + 14, f"{without}, then {within}, of {each['cases']}"),
        ]
        y += ROW
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="730" height="{y}" font-family="sans-serif" font-size="13">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
