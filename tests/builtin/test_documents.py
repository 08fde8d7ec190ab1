"""What a document shows is what a plan reads, or else there is a warning."""

import io

import docx
import openpyxl
import pytest
import xlwt
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from support import documents


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{kind}</w:ffData></w:fldChar></w:r>'


def test_word_marks_symbols_and_forms(read):
    raised = '<w:vertAlign w:val="superscript"/>'
    entries = '<w:listEntry w:val="EUR"/><w:listEntry w:val="USD"/>'
    shown = [
        (run("$19") + run("9", raised) + run("9", raised) + run("5"), "$19^99 5"),
        (run("$19") + run("99", '<w:rStyle w:val="Cents"/>'), "$19^99"),
        (run("$19") + run("99", '<w:position w:val="8"/>'), "$19^99"),
        (run("$19") + run("99", '<w:position w:val="1"/>'), "$1999"),
        (run("5", "<w:strike/>") + run("0", "<w:strike/>") + run("40"), "~~50~~40"),
        (
            run("a") + "<w:r><w:rPr>" + raised + '</w:rPr><w:footnoteReference w:id="1"/></w:r>',
            "a[footnote 1]",
        ),
        (run("5") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g"), "5µg"),
        ('<w:r><w:sym w:font="Webdings" w:char="F06D"/></w:r>', "[symbol]"),
        (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "[x]"),
        (field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'), "[ ]"),
        (field(f'<w:ddList><w:result w:val="1"/>{entries}</w:ddList>'), "USD"),
    ]
    document = docx.Document()
    base = document.styles.add_style("Raised", WD_STYLE_TYPE.CHARACTER)
    base.font.superscript = True
    document.styles.add_style("Cents", WD_STYLE_TYPE.CHARACTER).base_style = base
    for runs, _ in shown:
        document.element.body.append(parse_xml(f"<w:p {nsdecls('w')}>{runs}</w:p>"))
    assert read(documents.saved(document.save))[0].split("\n") == [text for _, text in shown]


def test_a_paragraphs_style_may_strike_it_out(read):
    document = docx.Document()
    document.styles.add_style("Gone", WD_STYLE_TYPE.PARAGRAPH).font.strike = True
    document.styles.add_style("Clause", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Gone"]
    document.add_paragraph("Pay 500", "Clause").add_run(" or 400").font.strike = False
    document.add_paragraph("Thanks")
    assert read(documents.saved(document.save)) == ("~~Pay 500~~ or 400\nThanks", "")


def test_a_word_row_that_starts_late_keeps_its_columns(read):
    document = docx.Document()
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in "bc")
    row = f'<w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>{cells}</w:tr>'
    document.element.body.append(parse_xml(f"<w:tbl {nsdecls('w')}>{row}</w:tbl>"))
    assert read(documents.saved(document.save))[0] == "| b | c"


def test_a_cell_is_read_by_its_format(read):
    shown = [
        (1.5, "[HH]:MM:SS", "36:00:00"),
        (12.5, "#,##0.00 USD", "12.5"),
        (12.5, "USD 0.00", "12.5"),
        (12, "0 days", "12"),
        (0.5, "hh:mm:ss.000", "12:00:00"),
        (0.5, "h:00", "12:00:00"),
        (12345678, "00000\\-0000", "012345678"),
    ]
    book = documents.formatted_workbook([cell[:2] for cell in shown])
    assert read(book)[0].split() == [text for *_, text in shown]


def test_a_workbook_marks_struck_and_raised_text(read):
    def styled(text, **font):
        return TextBlock(InlineFont(**font), text)

    two = styled("2", vertAlign="superscript")
    shown = [
        (500, True, "~~500~~"),
        (400, False, "400"),
        ("paid", True, "~~paid~~"),
        (CellRichText("12", styled(" 15", b=True)), True, "~~12~~ 15"),
        (
            CellRichText("was ", styled("1", strike=True), styled("2", strike=True), "15"),
            False,
            "was ~~12~~15",
        ),
        (CellRichText("15", two, two, "7"), False, "15^22 7"),
    ]
    book = openpyxl.Workbook()
    for row, (value, struck, _) in enumerate(shown, 1):
        book.active.cell(row, 1, value).font = Font(strike=struck)
    assert read(documents.saved(book.save))[0].splitlines() == [text for *_, text in shown]


def test_an_old_word_file_warns_that_its_marks_are_lost(read):
    text, warnings = read(documents.old_word("Pay $1999"))
    assert text.strip() == "Pay $1999" and "struck-out and hidden text is read as plain text" in warnings


def test_an_old_workbook_warns_that_its_formulas_are_lost(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Bills")
    sheet.write(0, 0, "Total")
    sheet.write(0, 1, xlwt.Formula("1+2"))
    text, warnings = read(documents.saved(book.save))
    assert text == "Total\n" and "formulas are read as empty cells" in warnings


@pytest.mark.parametrize(
    ("page", "warned"),
    [
        ('$19<span class="cents">99</span>', True),
        ('<span class="whole">19</span>99', True),
        ("$19<small>99</small>", True),
        ('$19<b style="position: relative; top: -4px">99</b>', True),
        ('$19<sup class="cents">99</sup>', False),
        ('$<span class="whole">19</span>.99 <b>1</b>234', False),
        ('<p class="a">19<p class="b">99', False),
    ],
)
def test_digits_that_are_styled_apart_give_a_warning(read, page, warned):
    assert ("styled apart" in read(page, **{"as": "page"})[1]) == warned


def stamped_scan(*cover):
    """A picture that is stored without loss, under a scanner's stamp."""
    out = io.BytesIO()
    canvas = Canvas(out)
    for line in cover:
        canvas.drawString(72, 720, line)
        canvas.showPage()
    canvas.drawImage(ImageReader(io.BytesIO(documents.picture())), 0, 0, 500, 700)
    canvas.drawString(10, 10, "Scanned with a telephone")
    canvas.save()
    return out.getvalue()


def test_a_scanners_stamp_does_not_pass_for_the_text(read):
    assert read(stamped_scan())[0]["media_type"] == "application/pdf"
    text, warnings = read(stamped_scan("Please find attached the invoice for the month of March."))
    assert "Please find" in text and "1 of its 2 pages, which may be scans" in warnings


def test_a_header_is_decoded_as_a_body_is(read):
    words = ["=?ISO-8859-1?Q?=8012?=", "=?ks_c_5601-1987?B?jGM=?=", "=?shift_jis?B?h0A=?="]
    mail = "Subject: " + "\r\n ".join(words) + "\r\n\r\nText"
    assert read(mail, "a.eml")[0].startswith("Subject: €12똠①\n")


def test_a_mail_that_is_cut_short_gives_a_warning(read):
    mail = documents.mail(sums_csv=b"1;2345\n" * 50)
    assert read(mail, "a.eml")[1] == ""
    assert "cut short" in read(mail[:-100], "a.eml")[1]
