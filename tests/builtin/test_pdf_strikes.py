"""Text that a PDF strikes out does not pass for text that stands."""

import io
from pathlib import Path

import pytest
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

LINE, MARKED = "Pay $500 a month or $400", "Pay ~~$500 a month~~ or $400"
LEFT, BASE = 72, 400
THROUGH, UNDER, OVER = BASE + 3.3, BASE - 1.3, BASE + 10


def after(text):
    return LEFT + stringWidth(text, "Helvetica", 12)


START, END = after("Pay "), after("Pay $500 a month")


def pdf(*pages, **options):
    """Each page is drawn by a function."""
    out = io.BytesIO()
    canvas = Canvas(out, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def page(draw, text=LINE):
    return lambda canvas: (canvas.drawString(LEFT, BASE, text), draw(canvas))


def rule(start=START, end=END, level=THROUGH):
    return lambda canvas: canvas.line(start, level, end, level)


def bar(start, end, level=THROUGH, height=0.6):
    return lambda canvas: canvas.rect(start, level - height / 2, end - start, height, stroke=0, fill=1)


def both(*steps):
    return lambda canvas: [step(canvas) for step in steps]


def in_a_form(canvas):
    canvas.beginForm("rule")
    canvas.translate(START, THROUGH)
    canvas.scale(0.1, -0.1)
    canvas.setLineWidth(8)
    canvas.line(0, 0, 10 * (END - START), 0)
    canvas.endForm()
    canvas.doForm("rule")


def comment(kind, printed=True):
    top, bottom = BASE + 10, BASE - 3
    entries = {
        "Type": PDFName("Annot"),
        "Subtype": PDFName(kind),
        "F": 4 * printed,
        "C": PDFArray([1, 0, 0]),
        "Rect": PDFArray([START, bottom, END, top]),
        "QuadPoints": PDFArray([START, top, END, top, START, bottom, END, bottom]),
    }
    return lambda canvas: canvas._addAnnotation(PDFDictionary(entries))


STRIKES = {
    "a line": rule(),
    "a flat box": bar(START, END),
    "two lines": both(rule(level=THROUGH - 1), rule(level=THROUGH + 1)),
    "pieces": both(bar(START, START + 14), bar(START + 14, END)),
    "underlined too": both(rule(), rule(level=UNDER)),
    "scaled in a form": in_a_form,
}
OTHERS = {
    "an underline": rule(level=UNDER),
    "an overline": rule(level=OVER),
    "a table's cell": lambda canvas: canvas.grid([LEFT - 2, after(LINE) + 2], [BASE - 3, BASE + 10]),
    "a highlight": bar(START, END, height=11),
    "a broad pen": both(lambda canvas: canvas.setLineWidth(10), rule()),
    "a chart's grid": rule(10, 580),
    "a leader": rule(after(LINE), 300),
    "an underlining comment": comment("Underline"),
    "a highlighting comment": comment("Highlight"),
}


@pytest.mark.parametrize("kind", STRIKES)
def test_struck_words_are_marked(read, kind):
    assert read(pdf(page(STRIKES[kind]))) == (MARKED, "")


@pytest.mark.parametrize("kind", OTHERS)
def test_other_lines_strike_nothing(read, kind):
    assert read(pdf(page(OTHERS[kind]))) == (LINE, "")


def test_an_underline_does_not_strike_what_is_lowered(read):
    def lowered(canvas):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(after("CO"), BASE - 3, "2")

    assert read(pdf(page(both(lowered, rule(LEFT, after("CO") + 4.5, UNDER)), "CO"))) == ("CO2", "")


@pytest.mark.parametrize(("printed", "shown"), [(True, MARKED), (False, LINE)])
def test_a_comment_that_strikes_is_marked_if_it_is_printed(read, printed, shown):
    text, warnings = read(pdf(page(comment("StrikeOut", printed))))
    assert text == shown and "comment that strikes text out" in warnings


@pytest.mark.parametrize(
    ("text", "draw", "listed"),
    [("Pay $500$400", rule(START, after("Pay $500")), "$500$400"), ("R&D <5", rule(40, 140), "R&D <5")],
    ids=["part of a word", "far past the words"],
)
def test_what_cannot_be_marked_is_listed(read, text, draw, listed):
    shown, warnings = read(pdf(page(draw, text)))
    assert shown == f"{text}\n[On this page, a line runs through all or part of: {listed}]"
    assert "struck-out text that is not marked" in warnings


def test_only_the_struck_one_of_equal_lines_and_pages_is_marked(read):
    def neighbours(canvas):
        canvas.drawString(LEFT, BASE - 14, LINE)
        canvas.drawString(LEFT, BASE + 14, LINE)

    text, _ = read(pdf(page(both()), both(), page(both(rule(), neighbours)), page(both())))
    assert [line for line in text.splitlines() if "Pay" in line] == [LINE, LINE, MARKED, LINE, LINE]


def test_signs_that_xml_escapes_keep_their_marks_in_place(read):
    shown = read(pdf(page(rule(after("<a> & "), after('<a> & "b&"')), '<a> & "b&" c')))
    assert shown == ('<a> & ~~"b&"~~ c', "")


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_page_may_be_turned_cropped_and_moved(read, turn):
    def upright(canvas):
        canvas.translate(350, 350)
        canvas.rotate(turn)
        canvas.translate(-LEFT, -BASE)

    def turned(canvas):
        canvas.setPageSize((700.3, 900.4))
        canvas.setPageRotation(turn)
        canvas.setCropBox((50, 60, 650, 680))
        both(upright, page(rule()))(canvas)

    content = pdf(page(rule()), turned).replace(b"/MediaBox [ 0 0 ", b"/MediaBox [ 9 7 ")
    text, warnings = read(content)
    assert (text, warnings) == (f"{MARKED}\n\n{MARKED}", "")


def test_a_font_need_not_be_in_the_file(read):
    assert read(pdf(page(rule())).replace(b"/Helvetica", b"/Arial-XYZ"))[1] == ""


def test_a_page_with_too_many_rules_gives_a_warning(read):
    assert "too many words or rules" in read(pdf(page(both(*[rule(level=UNDER)] * 20001))))[1]


def test_many_crowded_pages_are_not_all_checked(read):
    def crowd(canvas):  # 18,000 words: three such pages are within the limit
        canvas.setFont("Helvetica", 4)
        for row in range(150):
            canvas.drawString(10, 10 + 5 * row, "x " * 120)

    assert "too many words or rules to check 1 of its pages" in read(pdf(*[crowd] * 4))[1]


def test_what_a_word_processor_prints(read):
    """LibreOffice 7.4 saved this. It also has underlines, and a table with rules."""
    text, warnings = read(Path(__file__).with_name("struck.pdf").read_bytes())
    assert " ".join(text.split()) == (
        "Invoice <4711> & co Pay ~~the old price of $500~~ the new price of $400 by 12 May, ~~twice~~ "
        "Item Sum Water ~~12,50~~ 11^95 Gas 27^45"
    )
    assert warnings == ""
