"""Sample documents, written by the libraries that people's programs use, where there is one."""

import datetime
import io
import struct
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


SECTOR = 512
STREAM_SECTORS = 8  # a shorter stream would belong in the container's separate store for small ones


def container(**streams):
    """A compound file of up to three streams: a header, the table of sectors, the directory, and the streams."""
    none, end_of_chain, holds_table = -1, -2, -3

    def entry(name, kind, sibling, child, start, size):
        spelt = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBiii36xiQ", spelt, len(spelt), kind, 1, none, sibling, child, start, size)

    following, directory = [holds_table, end_of_chain], entry("Root Entry", 5, none, 1, end_of_chain, 0)
    for number, name in enumerate(streams, 1):
        start = len(following)
        following += [*range(start + 1, start + STREAM_SECTORS), end_of_chain]
        sibling = number + 1 if number < len(streams) else none
        directory += entry(name, 2, sibling, none, start, STREAM_SECTORS * SECTOR)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9i", 1, 1, 0, STREAM_SECTORS * SECTOR, end_of_chain, 0, end_of_chain, 0, 0)
    table = struct.pack(f"<{len(following)}i", *following)
    return b"".join(
        [header.ljust(SECTOR, b"\xff"), table.ljust(SECTOR, b"\xff"), directory.ljust(SECTOR, b"\0")]
        + [content.ljust(STREAM_SECTORS * SECTOR, b"\0") for content in streams.values()]
    )


def old_word(*paragraphs, locked=False):
    """A Word 97 document with no formatting. No Python library writes one, so this follows [MS-DOC]."""
    text = "".join(f"{each}\r" for each in paragraphs).encode("utf-16-le", "surrogatepass")
    text_at, length = 2 * SECTOR, len(text) // 2
    flags = 0x1200 | (0x100 if locked else 0)  # it has Unicode, and its table is the stream 1Table
    header, table = bytearray(text_at), b""
    struct.pack_into("<6H", header, 0, 0xA5EC, 0xC1, 0, 0x409, 0, flags)
    struct.pack_into("<II", header, 0x18, text_at, text_at + len(text))
    struct.pack_into("<I", header, 0x4C, length)
    # Each part of the table, by where the header points to it. Without the styles, antiword crashes at random.
    parts = {
        0xA2: struct.pack("<3H14x", 18, 0, 10),  # no styles
        0xCA: struct.pack("<II2xi6x", 0, length, -1),  # one section
        0x112: bytes(4),  # no fonts
        0x192: bytes(500),  # the document's properties
        0x1A2: struct.pack("<BIII2xI2x", 2, 16, 0, length, text_at),  # the text, in one piece
    }
    for pointer, part in parts.items():
        struct.pack_into("<II", header, pointer, len(table), len(part))
        table += part
    return container(**{"1Table": table, "WordDocument": bytes(header) + text})


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Bills"
    book.active.append(["Name", "Due", "Sum", "Note"])
    book.active.append(["Müller, J.", datetime.date(2030, 1, 31), 12.5, None])
    book.create_sheet("Other").append(["=1+1", True])
    return saved(book.save)


def formatted_workbook(*sheets):
    """Each sheet is a column of values with their formats."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, cells in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row, (value, code) in enumerate(cells, 1):
            sheet.cell(row, 1, value).number_format = code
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
