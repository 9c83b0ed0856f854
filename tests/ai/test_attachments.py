import io
import json
from base64 import b64encode

import pytest

from cuegraph import AgentDocument, AgentImage, Ai, InvalidInputError, multimodal, user_message
from cuegraph.ai.document_text import UnreadableDocumentError, read_document
from cuegraph.testing import ScriptedModel
from support.openai_server import Failure
from support.pdf import pdf_of
from support.requirements import public_data

IMAGE_TYPES = {
    "jpg": "jpeg",
    "jpeg": "jpeg",
    "png": "png",
    "gif": "gif",
    "webp": "webp",
    "bmp": "bmp",
}
NO_FILES = Failure(400, "invalid message format")


def data_url(mime_type, data):
    return f"data:{mime_type};base64,{b64encode(data).decode()}"


@pytest.mark.parametrize(("extension", "subtype"), IMAGE_TYPES.items())
async def test_an_image_goes_with_the_prompt(either, server, tmp_path, extension, subtype):
    path = tmp_path / f"Photo.{extension.upper()}"
    path.write_bytes(b"pixels")
    server.add("A cat")
    await either.with_image(path).generate_text("What is it?")
    assert server.requests[0].messages[0]["content"] == [
        {"type": "image_url", "image_url": {"url": data_url(f"image/{subtype}", b"pixels")}},
        {"type": "text", "text": "What is it?"},
    ]


def test_every_way_to_load_gives_the_same(tmp_path):
    path = tmp_path / "image.png"
    path.write_bytes(b"pixels")
    with path.open("rb") as file:
        loaded = {AgentImage.from_file(file), AgentImage.from_file(str(path))}
    loaded |= {
        AgentImage.from_bytes("image.png", b"pixels"),
        AgentImage.create("Image/PNG", b"pixels"),
    }
    assert loaded == {AgentImage.from_path(path)}


async def test_messages_with_attachments_join_the_prompt_in_one_turn(runner, server):
    image = AgentImage.create("image/png", b"pixels")
    table = AgentDocument.create("text/csv", b"team,cups\nBlues,1\n", "export")
    server.add("a", "b")
    await runner.with_message(user_message().document(table).build()).generate_text("Sum it")
    await runner.with_images(image, image).generate_text(
        multimodal("Compare", image).document(table)
    )
    (first,), (second,) = (request.messages for request in server.requests)
    assert "| Blues | 1 |" in first["content"]
    assert first["content"].endswith("Sum it")
    kinds = ["image_url", "image_url", "text", "image_url", "text"]
    assert [part["type"] for part in second["content"]] == kinds


async def test_a_pdf_goes_as_a_file_and_else_as_its_text(either, server):
    data = pdf_of(["Quarterly figures"])
    runner = either.with_document(AgentDocument.from_bytes("Report.PDF", data))
    server.add("a", NO_FILES, "b", "c")
    assert [await runner.generate_text("Sum up") for _ in range(3)] == ["a", "b", "c"]
    file = {"filename": "Report.PDF", "file_data": data_url("application/pdf", data)}
    assert server.requests[0].messages[0]["content"][0] == {"type": "file", "file": file}
    assert ["Quarterly figures" in r.text for r in server.requests] == [False, False, True, True]


async def test_other_chat_models_get_a_pdf_as_a_standard_block():
    model = ScriptedModel("ok")
    document = AgentDocument.from_bytes("a.pdf", pdf_of(["Text"]))
    await Ai(model).with_default_llm().with_document(document).generate_text("Sum up")
    block = model.requests[0].messages[0].content_blocks[0]
    assert (block["type"], block["mime_type"]) == ("file", "application/pdf")


@pytest.mark.parametrize(
    ("kind", "name", "size", "cause"),
    [
        (AgentImage, "empty.png", 0, "is empty"),
        (AgentDocument, "empty.pdf", 0, "is empty"),
        (AgentImage, "huge.jpg", 20 * 2**20 + 1, "20 MiB"),
        (AgentDocument, "huge.docx", 2**33, "20 MiB"),
        (AgentImage, "drawing.svg", 5, "not a known image type"),
        (AgentDocument, "photo.png", 5, "not a known document type"),
        (AgentDocument, "absent.pdf", None, "No such file"),
    ],
)
def test_an_unusable_file_is_refused_by_name(tmp_path, kind, name, size, cause):
    if size is not None:
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    with pytest.raises(InvalidInputError, match=f"{name}.*{cause}"):
        kind.from_file(tmp_path / name)


def test_data_of_no_known_type_is_refused():
    with pytest.raises(InvalidInputError, match="from_bytes"):
        AgentImage.from_file(io.BytesIO(b"pixels"))
    with pytest.raises(InvalidInputError, match="image/tiff"):
        AgentImage.create("image/tiff", b"pixels")


async def test_pages_keep_their_numbers():
    pages = await read_document(pdf_of(["Owls hunt", "", "Bats fly"]), "a.pdf")
    assert [(number, text.strip()) for number, text in pages] == [(1, "Owls hunt"), (3, "Bats fly")]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("empty.odt", b"", "is empty"),
        ("scan.pdf", pdf_of([""]), "holds no text"),
        ("locked.pdf", pdf_of(["Text"], encrypted=True), "cannot be read.*(password|encrypt)"),
        ("corrupt.pdf", b"%PDF-1.4\n\x00\x01", "cannot be read"),
        ("corrupt.docx", b"PK\x03\x04\x00\x01", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_an_unreadable_document_is_named(name, data, cause):
    with pytest.raises(UnreadableDocumentError, match=f"{name} {cause}"):
        await read_document(data, name)


async def test_each_public_sample_goes_out_as_its_part_or_its_text(either, server):
    folder = public_data("documents")
    phrases = {
        e["file"]: e["phrase"] for e in json.loads(public_data("documents.json").read_bytes())
    }
    server.respond = lambda _: "ok"
    for name, phrase in phrases.items():
        path, extension = folder / name, name.rpartition(".")[2]
        if extension in ("md", "html", "pptx"):
            with pytest.raises(InvalidInputError, match=name):
                either.with_document(path)
        elif extension in IMAGE_TYPES:
            await either.with_image(path).generate_text("?")
            url = data_url(f"image/{IMAGE_TYPES[extension]}", path.read_bytes())
            assert server.requests[-1].messages[0]["content"][0]["image_url"]["url"] == url
        else:
            await either.with_document(path).generate_text("?")
            wanted = (
                data_url("application/pdf", path.read_bytes()) if extension == "pdf" else phrase
            )
            assert wanted in server.requests[-1].text
    assert server.requests
