"""Nothing is misread in silence, by one rule for files, pages, inputs and commands."""

import base64
import gzip
import io
import json
import os
import random
import re
import zipfile

import pytest
from support import documents
from support.loopback import serving
from support.workspace import Workspace

CONFIG = """
files { "d" }
web { addresses = { "127.0.0.1" } }
tool "cat" { params = { path = "string" }, effect = "read", command = function(a) return { "cat", a.path } end }
"""
RUSSIAN = "Счёт за воду нужно оплатить до конца месяца, иначе будет начислен штраф."
JAPANESE = "請求書をお送りします。今月末までにお支払いください。よろしくお願いいたします。"


@pytest.fixture
def space(tmp_path):
    (tmp_path / "my café/d").mkdir(parents=True)
    return Workspace(tmp_path, CONFIG)


def by_every_way(space, content):
    """The reports of reading the same bytes as a file, a page, a command's output and an input."""
    path = space.write("d/thing", content)
    with serving(
        lambda request: request.reply(200, content, {"Content-Type": "application/octet-stream"})
    ) as site:
        return [
            space.exec('return files.read{ path = "d/thing" }'),
            space.exec(f'return web.fetch{{ url = "{site.url}/" }}'),
            space.exec('return cat{ path = "d/thing" }'),
            space.exec("return input.thing", "--input", f"thing=@{path}"),
        ]


def zipped(**members):
    def save(out):
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return documents.saved(save)


TEXTS = {
    "windows-1252": ("Müller;12,50 €".encode("cp1252"), "Müller;12,50 €"),
    "utf-16": ("Müller 😀".encode("utf-16"), "Müller 😀"),
    "utf-16 without a mark": ("Müller paid".encode("utf-16-be"), "Müller paid"),
    "windows-1251": (RUSSIAN.encode("cp1251"), RUSSIAN),
    "windows-1252 after much ASCII": (("a" * 1535 + "ü").encode("cp1252"), "a" * 1535 + "ü"),
    "iso-2022-jp across a block's end": (("a" * 511 + JAPANESE).encode("iso2022_jp"), "a" * 511 + JAPANESE),
    "shift_jis": (JAPANESE.encode("cp932"), JAPANESE),
    "pdf": (documents.pdf(["Invoice 4711", "Müller"]), "Invoice 4711\nMüller"),
    "word": (documents.word(), "# Invoice 4711\nMüller owes $19^99\n\nItem | Sum\nWater | 12,50 €"),
    "old word": (
        documents.old_word("Invoice 4711", "Müller 😀 owes 12,50 €"),
        "Invoice 4711\nMüller 😀 owes 12,50 €",
    ),
    "excel": (
        documents.workbook(),
        '# Bills\nName,Due,Sum,Note\n"Müller, J.",2030-01-31,12.5\n\n# Other\n=1+1,TRUE',
    ),
    "old excel": (documents.old_workbook(), "Name,Sum\nMüller,12.5"),
    "mail": (
        documents.mail(bill_pdf=documents.pdf(["Invoice 4711"])),
        "From: Jörg <j@example.org>\nSubject: Rechnung für Mai\n\nGrüße, $19^99\n\n"
        "--- Attachment: bill.pdf (application/octet-stream) ---\nInvoice 4711",
    ),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_is_the_same_by_every_way_in_and_is_found(space, kind):
    content, text = TEXTS[kind]
    for report in by_every_way(space, content):
        assert report["status"] == "done", report["error"]
        assert report["result"].rstrip("\n") == text and report["label"]["trust"] == "untrusted"
    (space.folder / "d/thing").rename(space.folder / ("d/thing.docx" if content[:2] == b"PK" else "d/other"))
    lines = text.split("\n")
    found = space.result("return files.search{ text = input.line }", line=lines[-1])
    assert [(match["line"], match["text"]) for match in found] == [(len(lines), lines[-1])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"text"), "gzip archive, not text"),
        (zipped(a="text"), "ZIP archive, not text"),
        (bytes(range(256)), "not text"),
        (b"%PDF-1.3\n%\x93\x8c\n1 0 obj\n<< >>\nendobj\n%%EOF\n", "pdftotext could not read it"),
        (documents.pdf(["Secret"], password="key"), "password"),
        (documents.word()[:2000], "ZIP"),
        (documents.old_word("Secret", locked=True), "Encrypted documents are not supported"),
        (documents.old_word("Invoice")[:3000], "not a Word Document"),
        (documents.container(Pictures=b""), "older office file, not text"),
    ],
    ids=[
        "gzip",
        "zip",
        "bytes",
        "broken pdf",
        "locked pdf",
        "cut word",
        "locked old word",
        "cut old word",
        "other old file",
    ],
)
def test_what_is_not_text_is_refused(space, content, cause):
    for report in by_every_way(space, content):
        assert report["status"] != "done" and cause in report["error"]["message"]


@pytest.mark.parametrize(
    ("content", "media_type"),
    [(documents.picture(), "image/png"), (documents.pdf(None, None), "application/pdf")],
    ids=["image", "scan"],
)
def test_pictures_are_labelled_media_that_can_be_passed_on(space, content, media_type):
    for report in by_every_way(space, content):
        assert report["result"] == {"media_type": media_type, "base64": base64.b64encode(content).decode()}
        assert report["label"]["trust"] == "untrusted"
    space.result('files.write{ path = "d/copy", content = files.read{ path = "d/thing" } }')
    assert (space.folder / "d/copy").read_bytes() == content


def test_parts_of_mails_and_workbooks(space):
    scan = documents.pdf(None)
    space.write(
        "d/a.eml", documents.mail(book_xlsx=documents.workbook(), scan_pdf=scan, x_gz=gzip.compress(b""))
    )
    space.write("d/a.xlsx", documents.workbook())
    whole, part, sheet, source, missing = space.result("""return {
      files.read{ path = "d/a.eml" }, files.read{ path = "d/a.eml", part = "scan.pdf" },
      files.read{ path = "d/a.xlsx", part = "Other" }, files.read{ path = "d/a.eml", as = "source" },
      { pcall(files.read, { path = "d/a.eml", part = "none" }) } }""")
    assert (
        "2030-01-31" in whole
        and "[A picture, with no text.]" in whole
        and "[Not read: x.gz is a gzip" in whole
    )
    assert base64.b64decode(part["base64"]) == scan and sheet == "=1+1,TRUE\n"
    assert source == space.read("d/a.eml")
    assert "it has book.xlsx, scan.pdf, x.gz" in missing[1] and missing[2] == "not_found"


def damaged(text, chance):
    """Markup with some of its tags dropped or repeated, and some numbers and names made absurd."""
    pieces = re.split(rb'(<[^>]*>|"[^"<>]*"|\r?\n)', text)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(pieces))
        absurd = chance.choice([b'"-1"', b'"0"', b'"2147483648"', b'"1e400"', b'""', b'"ZZZZ9"', b'"../.."'])
        values = list(re.finditer(rb'"[^"]*"', pieces[at]))
        if values and chance.random() < 0.8:
            value = chance.choice(values)
            pieces[at] = pieces[at][: value.start()] + absurd + pieces[at][value.end() :]
        else:
            pieces[at] = chance.choice([b"", pieces[at] * 2, chance.choice(pieces)])
    return b"".join(pieces)


def damaged_package(content, chance):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = chance.choice(
        [name for name in members if re.search("document|sheet|workbook|xl/s|\\.rels", name)]
    )
    return zipped(**members | {name: damaged(members[name], chance)})


PAGE = b"""<ol start="3" type="a" reversed><li value="2">a<sup>1</sup><li><pre style="display: block">b</pre></ol>
<table><tr><td colspan="2" rowspan="2"><a href="/c">c</a><td><s>d</s><tr><td><input type="radio" value="e"></table>"""


@pytest.mark.parametrize("kind", ["word", "excel", "mail", "page"])
def test_no_damage_crashes_a_parser(space, kind):
    chance, count = random.Random(kind), int(os.environ.get("DAMAGED_DOCUMENTS", 25))
    content = PAGE if kind == "page" else TEXTS[kind][0]
    for number in range(count):
        broken = damaged_package(content, chance) if content[:2] == b"PK" else damaged(content, chance)
        space.write(f"d/{number}.{'eml' if kind == 'mail' else kind}", broken)
    outcomes = space.result("""local outcomes = {}
      for i, file in ipairs(files.list{}) do
        local ok, text = pcall(files.read, { path = file.path, as = "page" })
        outcomes[i] = ok and "read" or text
      end
      return outcomes""")
    assert len(outcomes) == count and "read" in outcomes
    assert not [outcome for outcome in outcomes if " parser " in outcome]


def test_a_guess_or_a_loss_gives_a_warning(space):
    space.write("d/guessed", "Müller".encode("cp1252"))
    space.write("d/lossy", "äöüäöü".encode() + b"\xff")
    space.write("d/half.pdf", documents.pdf(["Cover"], []))
    space.write("d/half.doc", documents.old_word("Half a pair: \ud83d"))
    space.write("d/plain", "Müller")
    for name, warning in [
        ("guessed", "windows-1252"),
        ("lossy", "1 place"),
        ("half.pdf", "1 of its 2 pages"),
        ("half.doc", "could not be read"),
    ]:
        assert warning in json.dumps(space.exec(f'files.read{{ path = "d/{name}" }}'))
    assert not space.exec('files.read{ path = "d/plain" }')["warnings"]
    assert space.result('return files.read{ path = "d/guessed", encoding = "koi8-r" }') == "MЭller"


def test_output_that_is_respelt_as_a_number_gives_a_warning(space):
    space.write("d/version", "3.10\n")
    space.write("d/count", "310\n")
    assert "read as a number" in space.exec('cat{ path = "d/version" }')["warnings"][0]
    assert not space.exec('cat{ path = "d/count" }')["warnings"]


@pytest.mark.parametrize(("kind", "package"), [("pdf", "poppler-utils"), ("old word", "antiword")])
def test_a_missing_parser_is_named(space, monkeypatch, kind, package):
    space.write("d/thing", TEXTS[kind][0])
    monkeypatch.setenv("PATH", str(space.folder))
    assert f"apt install {package}" in space.error('files.read{ path = "d/thing" }')


def test_a_parser_sees_only_its_document(space):
    secret = space.write("secret.txt", "SECRET")
    body = (
        f'<!DOCTYPE d [<!ENTITY e SYSTEM "{secret.as_uri()}">]><document><p><r><t>a&e;</t></r></p></document>'
    )
    space.write("d/a.docx", zipped(**{"word/document.xml": body}))
    assert "SECRET" not in json.dumps(space.exec('return files.read{ path = "d/a.docx" }'))


@pytest.mark.parametrize("codec", ["cp1252", "utf-8-sig", "utf-16", "cp1251", "cp932"])
def test_a_file_keeps_its_encoding(space, codec):
    line = {"cp1251": RUSSIAN, "cp932": JAPANESE}.get(codec, "Müller;12,50 €")
    path = space.write("d/a.csv", f"4711;{line}\r\n".encode(codec))
    space.result('files.write{ path = "d/a.csv", content = files.read{ path = "d/a.csv" } .. "4712" }')
    space.result('files.edit{ path = "d/a.csv", old = "\\n4712", new = "\\n" .. input.new }', new=line[:4])
    assert path.read_bytes() == f"4711;{line}\r\n{line[:4]}".encode(codec)


def test_what_cannot_be_kept_is_refused_or_told(space):
    kept = {
        "a.csv": "Müller".encode("cp1252"),
        "a.docx": documents.word(),
        "a.eml": documents.mail(bill_pdf=documents.pdf(["Invoice"])),
        "lossy": "äöüäöü".encode() + b"\xff",
    }
    for name, content in kept.items():
        space.write(f"d/{name}", content)
    copy_back = "files.write{{ path = 'd/{0}', content = files.read{{ path = 'd/{0}' }} }}".format
    assert "no character U+4E2D" in space.error('files.edit{ path = "d/a.csv", old = "M", new = "中" }')
    assert "not text" in space.error('files.edit{ path = "d/a.docx", old = "PK", new = "" }')
    assert "destroy" in space.error(copy_back("a.docx")) and "destroy" in space.error(copy_back("a.eml"))
    assert "U+FFFD" in space.error(copy_back("lossy"))
    assert all((space.folder / "d" / name).read_bytes() == content for name, content in kept.items())

    space.result('files.edit{ path = "d/lossy", old = "ü", new = "u", all = true }')
    assert (space.folder / "d/lossy").read_bytes() == "äöuäöu".encode() + b"\xff"
    assert "is now UTF-8" in json.dumps(space.exec('files.write{ path = "d/a.csv", content = "中" }'))
    assert space.read("d/a.csv") == "中"
    space.result('files.write{ path = "d/a.csv", content = "é", encoding = "latin1" }')
    assert (space.folder / "d/a.csv").read_bytes() == b"\xe9"


def test_a_command_says_how_it_failed(space):
    space.configure("""tool "get" { params = { say = "string" }, effect = "read", errors = { "gone", "busy" },
      command = function(a) return { "sh", "-c", 'printf "$0" >&2; exit 1', a.say } end }""")
    said = ["noise\\ngone: M\\374ller\\n", "busy", "gone wrong", "other: x"]
    calls = ", ".join(f"{{ pcall(get, {{ say = [[{say}]] }}) }}" for say in said)
    outcomes = space.result(f"return {{ {calls} }}")
    assert [outcome[2:] for outcome in outcomes] == [["gone"], ["busy"], [], []]
    assert "Müller" in outcomes[0][1]
