"""Reading files as people save them, and splitting them into pages."""

import datetime
import json
import os
import re
import unicodedata
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, strategies as st

from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Document, files
from cuegraph.knowledge.splitting import PAGE_CHARS, into_pages
from support.corpus import write
from support.pdf import pdf_of
from support.requirements import public_data

NOTE = "# Győr\n\n## Árak\n\nElső sor\nmásodik sor.\n\n## 价格\n\n十元。\n"
TABLE = "name,city,note\nKiss,Győr,\nNagy,,késő\nSzabó,Pécs,korán\n"
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "blank-lines": lambda text: f"{text}\n\n".encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "tabs": lambda text: text.replace(",", "\t").encode(),
}


def pages_of(text):
    pages = into_pages(Document("/docs/notes.md", text), [(None, text)])
    return [(page.heading, page.text) for page in pages]


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize(("suffix", "text"), [(".md", NOTE), (".csv", TABLE)], ids=["md", "csv"])
async def test_a_file_reads_the_same_however_it_was_saved(memory, folder, form, suffix, text):
    read = []
    for name, data in (
        (f"1/a{suffix}", text.encode()),
        (f"2/a{suffix.upper()}", SAVED_AS[form](text)),
    ):
        (folder / name).parent.mkdir()
        (folder / name).write_bytes(data)
        await ingest(folder / name, knowledge=memory)
        pages = await memory.find_pages_by_name_suffix("default", "default", name)
        read.append([(page.passage, page.document.text) for page in pages])
    assert read[0] == read[1]
    assert "Győr" in read[0][0][0]


async def test_a_title_and_gaps_do_not_displace_a_tables_header(memory, folder):
    rows = "".join(f"Town {n}, {n},\n,,\n" for n in range(99))
    write(folder, {"towns.csv": f"Yearly report,,\n,,\ntown, size,\n{rows}"})
    await ingest(folder, knowledge=memory)
    [hit] = await memory.search("default", "98")
    assert hit.text.startswith("towns\n| town | size |\n| --- | --- |\n| Town")
    assert await memory.search("default", "yearly report")


async def test_a_hit_in_a_pdf_names_its_page(memory, folder):
    (folder / "birds.pdf").write_bytes(pdf_of(["Herons wade.", "", "Swifts sleep on the wing."]))
    await ingest(folder, knowledge=memory)
    [hit] = await memory.search("default", "swift")
    assert (hit.source, hit.page) == (str(folder / "birds.pdf"), 3)


async def test_each_bad_file_is_reported_and_blocks_nothing(memory, folder, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    bad = {
        "scan.pdf": (pdf_of([""]), "no text"),
        "locked.pdf": (pdf_of(["secret"], encrypted=True), "(?i)password|encrypt"),
        "cut.docx": (b"PK\x03\x04 cut short", "cannot be read"),
        "blank.md": (b" \r\n", "no text"),
        "latin.txt": ("árvíz".encode("cp1250"), "Save it as UTF-8"),
        "binary.txt": (b"text\0\0more", "binary"),
        "huge.txt": (b"x" * (2**20 + 1), "larger than 1 MiB"),
    }
    for name, (data, _) in bad.items():
        (folder / name).write_bytes(data)
    write(folder, {"good.md": "Fine.", "photo.png": "", ".git/x.md": "x", "~$lock.docx": "x"})
    report = await ingest(folder, knowledge=memory)
    reasons = {Path(problem.source).name: problem.reason for problem in report.failed}
    assert reasons.keys() == bad.keys()
    for name, (_, reason) in bad.items():
        assert re.search(reason, reasons[name]), reasons[name]
    assert await memory.documents("default") == [str(folder / "good.md")]
    assert report.skipped == [str(folder / "photo.png")]


async def test_a_file_that_breaks_keeps_its_earlier_version(memory, folder):
    [file] = write(folder, {"a.md": "Otters swim."})
    await ingest(folder, knowledge=memory)
    file.write_bytes(b"")
    report = await ingest(folder, knowledge=memory, prune=True)
    assert "earlier version stays" in report.failed[0].reason
    assert await memory.search("default", "otter")


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
async def test_links_and_pipes_neither_loop_nor_hang(memory, folder):
    [file] = write(folder, {"a.md": "Otters swim."})
    (folder / "loop").symlink_to(folder)
    (folder / "broken.md").symlink_to(folder / "nowhere")
    os.mkfifo(folder / "pipe.txt")
    report = await ingest(folder / "loop", knowledge=memory)
    assert (report.added, len(report.failed)) == ([str(file)], 2)


async def test_every_public_document_is_found_by_its_phrase(memory):
    folder = public_data("documents")
    report = await ingest(folder, knowledge=memory)
    for case in json.loads(folder.with_suffix(".json").read_text("utf-8")):
        source = str(folder.resolve() / case["file"])
        if case["needs_ocr"]:
            assert source in report.skipped + [problem.source for problem in report.failed]
        else:
            hits = await memory.search("default", case["phrase"], relevant_only=True)
            assert source in [hit.source for hit in hits], case
    [slide] = await memory.search("default", "Second slide title", 1)
    assert slide.page == 2


def test_pages_carry_their_headings_and_code_is_not_one():
    text = "Lead.\n# Guide\n## Empty\n## Setup\n```sh\n# comment\n```\n### Linux\nRun.\n## Last"
    assert pages_of(text) == [
        ("notes", "Lead."),
        ("Guide > Empty", "Empty"),
        ("Guide > Setup", "```sh\n# comment\n```"),
        ("Guide > Setup > Linux", "Run."),
        ("Guide > Last", "Last"),
    ]


@pytest.mark.parametrize(("lead", "edge"), [("Intro.\n", "|"), ("Intro.", "|"), ("", "")])
def test_each_page_of_a_table_has_its_header(lead, edge):
    header = f"{edge}id | city{edge}\n{edge}--- | ---{edge}"
    rows = [f"{edge}{n} | St. Mary {n}{edge}" for n in range(200)]
    texts = [text for _, text in pages_of("\n".join([lead, header, *rows]))]
    tables = [text.partition(header + "\n")[2].splitlines() for text in texts]
    assert [row for table in tables for row in table] == rows


@given(
    st.lists(
        st.sampled_from(["word ", "End. ", "\n", "\n\n", "- ", "漢字。", "x" * 700, "a, " * 90])
    )
)
def test_splitting_loses_nothing_and_keeps_pages_short(parts):
    texts = [text for _, text in pages_of("".join(parts))]
    assert "".join("".join(texts).split()) == "".join("".join(parts).split())
    assert all(0 < len(text) <= PAGE_CHARS for text in texts)


async def read(memory, name, data):
    report = await ingest(Document(name, data=data), knowledge=memory)
    assert report.failed == []
    return await memory.find_pages_by_name_suffix("default", "default", name)


@pytest.mark.parametrize(
    ("name", "data", "passage"),
    [
        ("a.rst", b"Otters\n======\n\nThey swim.\n", "Otters\nThey swim."),
        ("a.json", b'{"otters": "swim"}', "a\notters: swim"),
        ("a.eml", b"Subject: Otters\n\nThey swim.\n", "a\n**Subject**: Otters\n\nThey swim."),
        ("a.txt", b"# a comment\nport = 80", "a\n# a comment\nport = 80"),
        ("a.html", '<meta charset="iso-8859-2"><p>Hűtő</p>'.encode("iso-8859-2"), "a\nHűtő"),
        ("a.html", '<meta charset="shift_jis"><p>保証</p>'.encode("shift_jis"), "a\n保証"),
        ("a.html", b"<head><title>T</title></head><p>10<sup>5</sup> cells</p>", "a\n10^5^ cells"),
        (
            "a.html",
            "<table><tr><th>a</th><th>b</th></tr><tr><td></td><td>e\u0301</td></tr></table>".encode(),
            "a\n| a | b |\n| --- | --- |\n|  | é |",
        ),
    ],
)
async def test_a_format_is_read_as_its_users_see_it(memory, name, data, passage):
    assert [page.passage for page in await read(memory, name, data)] == [passage]


async def test_a_workbook_is_read_as_excel_shows_it(memory, tmp_path):
    cells = [
        (0.35, "0%", "35%"),
        (6129, "00000", "06129"),
        (1234.5, "[$€]#,##0.00", "€1,234.50"),
        (4006381333931, "General", "4006381333931"),
        (datetime.date(2024, 2, 1), "mm-dd-yy", "2024-02-01"),
        (datetime.datetime(2024, 2, 1), "d mmm yyyy", "1 Feb 2024"),
        (datetime.time(9, 30), "h:mm", "9:30"),
        (datetime.timedelta(hours=30), "[h]:mm", "30:00"),
        (True, "General", "TRUE"),
        ("e\u0301|\nx", "General", "é\\| x"),
    ]
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["Terms"], ["Region", "Value"], *(["North", value] for value, *_ in cells)]:
        sheet.append(row)
    for row, (_, code, _) in enumerate(cells, 3):
        sheet.cell(row, 2).number_format = code
    sheet.merge_cells("A1:B1")
    sheet.merge_cells("A3:A12")
    sheet["XFD1048576"].number_format = "0%"
    book.create_sheet("Salaries").append(["secret"])
    book["Salaries"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    [page] = await read(memory, "a.xlsx", (tmp_path / "a.xlsx").read_bytes())
    rows = [f"| North | {shown} |" for *_, shown in cells]
    assert page.text.splitlines() == ["Terms", "", "| Region | Value |", "| --- | --- |", *rows]


async def test_a_table_of_over_100_000_cells_is_read(memory):
    rows = "".join(f"r{n},1,2,3,4,5,6\n" for n in range(15_000))
    pages = await read(memory, "big.csv", f"a,b,c,d,e,f,g\n{rows}".encode())
    assert "| r14999 |" in pages[-1].text


async def test_settings_archives_and_databases_are_not_read(memory, folder):
    write(folder, {"cuegraph.yaml": "api_key: x", "a.zip": "", "a.db": "", "a.yaml": "otters: 2"})
    report = await ingest(folder, knowledge=memory)
    assert (report.added, len(report.skipped)) == ([str(folder / "a.yaml")], 2)
