"""Sample documents, written by the libraries that people's programs use."""

import datetime
import io
from email.message import EmailMessage

import docx
import openpyxl
import xlwt
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas


def saved(save):
    out = io.BytesIO()
    save(out)
    return out.getvalue()


def picture(kind="PNG"):
    return saved(lambda out: Image.new("RGB", (8, 8), "red").save(out, kind))


def pdf(*pages, password=None):
    """A page is its lines of text, or None for a scan."""
    out = io.BytesIO()
    canvas = Canvas(out, encrypt=password)
    for lines in pages:
        if lines is None:
            canvas.drawImage(ImageReader(io.BytesIO(picture("JPEG"))), 0, 0, 500, 700)
        for number, line in enumerate(lines or []):
            canvas.drawString(72, 720 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def word():
    document = docx.Document()
    document.add_heading("Invoice 4711")
    price = document.add_paragraph("Müller owes $19")
    price.add_run("99").font.superscript = True
    price.add_run(" unseen").font.hidden = True
    for cell, text in zip(document.add_table(2, 2)._cells, ["Item", "Sum", "Water", "12,50 €"], strict=True):
        cell.text = text
    return saved(document.save)


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Bills"
    book.active.append(["Name", "Due", "Sum", "Note"])
    book.active.append(["Müller, J.", datetime.date(2030, 1, 31), 12.5, None])
    book.create_sheet("Other").append(["=1+1", True])
    return saved(book.save)


def old_workbook():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Bills")
    for row, values in enumerate([["Name", "Sum"], ["Müller", 12.5]]):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    return saved(book.save)


def mail(**attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "Jörg <j@example.org>", "Rechnung für Mai"
    message.set_content("<p>Grüße, $19<sup>99</sup>", subtype="html", charset="iso-8859-1", cte="base64")
    for name, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=name.replace("_", "."))
    return message.as_bytes()
