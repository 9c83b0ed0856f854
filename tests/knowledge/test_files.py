"""Reading files as people save them, and splitting them into pages."""

import json
import os
import re
from pathlib import Path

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


def test_each_page_of_a_table_has_its_header():
    header, rows = "| id | city |\n| --- | --- |", [f"| {n} | Town {n} |" for n in range(200)]
    texts = [text for _, text in pages_of("\n".join(["Intro.", "", header, *rows]))]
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
