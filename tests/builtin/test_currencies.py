"""Sums in different currencies do not read as the same number."""

import pytest
from support.documents import formatted_workbook

DOLLARS, EUROS = '"$"#,##0.00', "[$€-407]#,##0.00"


def test_each_of_several_currencies_is_kept(read):
    shown = [
        (12.5, DOLLARS, "$12.5"),
        (12.5, EUROS, "€12.5"),
        (-3, '"$"#,##0_);("$"#,##0)', "-$3"),  # one of the standard's own formats
        (1234.567, "#,##0.00\\ \\£", "£1234.567"),
        (1, '_-* #,##0.00\\ "zł"_-;\\-* #,##0.00\\ "zł"_-', "zł 1"),
        (2, "#,##0.00 USD", "USD 2"),
        (3, "[Red][$CHF-807] 0.00", "CHF 3"),
        (4, '"HK$"0', "HK$4"),
        (5, '"$"0" CAD"', "$ CAD 5"),
        (6000, '0,"k€"', "€6000"),
        (7, '"SEK"General', "SEK 7"),
        (7, '0.00\u202f"CHF"', "CHF 7"),
        (7, '0" usd"', "usd 7"),
        (8, '0" PCS"', "8"),
        (9, "0.00\\ _€", "9"),  # only a space as wide as the sign
        (0.5, "[$-409]h:mm", "12:00:00"),
        ("none", EUROS, "none"),
    ]
    text, warnings = read(formatted_workbook([cell[:2] for cell in shown]))
    assert text.splitlines() == [cell[2] for cell in shown]
    assert "more than one currency" in warnings


@pytest.mark.parametrize(
    "other",
    [(2, '0.00 "€"'), (2, '0"€/h"'), (2, '0" kg"'), (2, "0_$"), ("2", DOLLARS), (None, DOLLARS)],
    ids=str,
)
def test_one_currency_leaves_plain_numbers(read, other):
    assert read(formatted_workbook([(12.5, EUROS), other])) == ("12.5\n2\n" if other[0] else "12.5\n", "")


@pytest.mark.parametrize(
    ("one", "other", "warned"),
    [
        ("[$$-409]0", "[$$-1009]0", True),
        ("[$¥-411]0", "[$¥-804]0", True),
        ("[$$-409]0", "[$$-409]0.00", False),
        ("[$$-409]0", DOLLARS, False),
        (EUROS, "[$€-40C]0", False),
    ],
)
def test_one_sign_for_several_countries_gives_a_warning(read, one, other, warned):
    text, warnings = read(formatted_workbook([(1, one), (2, other)]))
    assert text == "1\n2\n" and ("several countries" in warnings) == warned


def test_the_other_currency_may_be_on_another_sheet(read):
    book = formatted_workbook([(12.5, DOLLARS)], [(12.5, EUROS)])
    assert read(book)[0] == "# S1\n$12.5\n\n# S2\n€12.5\n"
    text, warnings = read(book, part="S1")
    assert text == "$12.5\n" and "more than one currency" in warnings
