"""A PDF's figures read as they are shown, or else there is a warning."""

import io
import struct
import zlib

import pytest
from reportlab.pdfgen.canvas import Canvas
from support.workspace import Workspace

# A size and a rise, in points.
PLAIN, RAISED, LOWERED, SMALL = (12, 0), (7, 4), (8, -3), (8, 0)
PRICE = [("Pay $19", PLAIN), ("99", RAISED), (" each", PLAIN)]
YEAR = [("Since 1999", PLAIN)]


def pdf(*pages, ticked=False):
    """Each page is a list of lines, and each line a list of pieces."""
    out = io.BytesIO()
    canvas = Canvas(out)
    for lines in pages:
        for index, pieces in enumerate(lines):
            line = canvas.beginText(72, 720 - 40 * index)
            for text, (size, rise) in pieces:
                line.setFont("Helvetica", size)
                line.setRise(rise)
                line.textOut(text)
            line.setRise(0)
            canvas.drawText(line)
        if ticked:
            canvas.acroForm.checkbox(name="paid", x=50, y=718, checked=True)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        (PRICE, "Pay $19^99 each"),
        ([("€1.299", (30, 0)), ("95", (14, 12))], "€1.299^95"),
        ([("Owed: 500", PLAIN), ("1", RAISED)], "Owed: 500^1"),
        ([("1", RAISED), ("500 is owed", PLAIN)], "1 500 is owed"),
        ([("101", PLAIN), ("2", LOWERED), ("7", PLAIN)], "101_2 7"),
        ([("12", PLAIN), ("34", (11.5, 0))], "1234"),
        ([("$19", PLAIN), ("99", (12, 4))], "$19^99"),
        ([("101", PLAIN), ("2", (12, -3)), ("7", PLAIN)], "101_2 7"),
        ([("5 x 10", PLAIN), ("-3", RAISED)], "5 x 10^-3"),
        ([("CO", PLAIN), ("2", LOWERED), ("-free, 10", PLAIN), ("-3", (11.5, 0))], "CO2-free, 10-3"),
        ([("19 ", PLAIN), ("99", RAISED)], "19 99"),
        ([("<19", PLAIN), ("99", RAISED), ("&</page>", PLAIN)], "<19^99&</page>"),
    ],
)
def test_digits_that_are_set_apart_are_marked(read, pieces, shown):
    text, warnings = read(pdf([pieces]))
    assert (text.split(), warnings) == (shown.split(), "")


def test_digits_need_not_be_drawn_in_turn(read):
    out = io.BytesIO()
    canvas = Canvas(out)
    canvas.drawRightString(100, 720, "$19")
    canvas.drawString(72, 600, "Thanks")
    canvas.drawString(100, 724, "99")
    canvas.save()
    assert "$19^99" in read(out.getvalue())[0]


def test_each_page_is_marked_by_its_own_words(read):
    text, warnings = read(pdf([YEAR], [], [PRICE, PRICE], [YEAR]))
    assert text.count("Since 1999") == 2 and text.count("$19^99") == 2
    assert "styled apart" not in warnings


@pytest.mark.parametrize("lines", [[PRICE, YEAR], [YEAR, PRICE, PRICE], [[("$19", PLAIN), ("99", SMALL)]]])
def test_digits_that_cannot_be_marked_give_a_warning(read, lines):
    text, warnings = read(pdf(lines))
    assert "$1999" in text and "^" not in text
    assert "styled apart" in warnings


def test_search_finds_a_figure_as_it_is_read(tmp_path):
    space = Workspace(tmp_path, 'files { "." }')
    space.write("a.pdf", pdf([PRICE]))
    plan = 'return { #files.search{ text = "19^99", name = "*.pdf" }, #files.search{ text = "1999", name = "*.pdf" } }'
    assert space.exec(plan)["result"] == [1, 0]


def packed_pdf(catalogue):
    """Its dictionaries are in a compressed stream, as PDF 1.5 allows."""
    packed = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalogue,
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 5 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        b"<</FT/Btn/T(paid)/V/Yes>>",
    ]
    index = b"".join(b"%d %d " % (at + 1, len(b"".join(packed[:at]))) for at in range(len(packed)))
    rows = [(0, 0, 0)] + [(2, 6, at) for at in range(len(packed))]
    out = bytearray(b"%PDF-1.5\n")

    def add_stream(keys, content):
        content = zlib.compress(content)
        out.extend(b"%d 0 obj<<%s/Filter/FlateDecode/Length %d>>stream\n" % (len(rows), keys, len(content)))
        out.extend(content + b"\nendstream endobj\n")

    for keys, content in [
        (b"", b"BT /F 12 Tf 72 720 Td (Paid) Tj ET"),
        (b"/Type/ObjStm/N 4/First %d" % len(index), index + b"".join(packed)),
    ]:
        start = len(out)
        add_stream(keys, content)
        rows.append((1, start, 0))
    start = len(out)
    add_stream(b"/Type/XRef/Size 7/W[1 2 1]/Root 1 0 R", b"".join(struct.pack(">BHB", *row) for row in rows))
    return bytes(out) + b"startxref\n%d\n%%%%EOF\n" % start


def test_a_form_gives_a_warning(read):
    assert "which boxes are ticked" in read(pdf([YEAR], ticked=True))[1]
    assert "which boxes are ticked" in read(packed_pdf(b"/AcroForm<</Fields[4 0 R]>>"))[1]
    assert read(packed_pdf(b"")) == ("Paid", "")
