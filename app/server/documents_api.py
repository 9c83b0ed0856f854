"""What staff do with documents: add, see and remove them."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, Json

from cuegraph.assistant import Assistant
from cuegraph.knowledge import Document
from cuegraph.knowledge.documents import DocumentEntry, file_name
from cuegraph.runtime.errors import ConfigurationError, InvalidInputError
from cuegraph.server.errors import HttpError
from cuegraph.server.parameters import Limit, Offset
from cuegraph.server.schemas import json_response

MAX_DOCUMENT_BYTES = 8 * 2**20

DocumentId = Annotated[str, Query(min_length=1, max_length=4096)]


class StoredDocument(BaseModel):
    id: str = Field(description="The name that it was added under, or its file's path.")
    name: str
    metadata: dict[str, Any]


class Passage(BaseModel):
    page: int | None
    heading: str
    text: str


class Added(BaseModel):
    problems: list[str] = Field(description="What failed after it was stored, such as a hook.")


def add_documents_api(api: APIRouter, assistant: Assistant) -> None:
    worker = assistant.knowledge.worker

    def domain() -> str:
        try:
            return assistant.domain
        except ConfigurationError as error:
            raise HttpError(409, "several_domains", str(error)) from None

    async def entries() -> list[DocumentEntry]:
        name = domain()
        return await worker.run(lambda store: store.library.entries(name))

    async def keys_of(id_: str) -> list[str]:
        """Refuses any but a document's exact id, since `forget` also takes a folder."""
        if keys := [entry.key for entry in await entries() if entry.source == id_]:
            return keys
        raise HttpError(404, "no_such_document", f"There is no document {id_!r:.200}.")

    @api.get("/documents", response_model=list[StoredDocument])
    async def list_documents(
        containing: str = "", offset: Offset = 0, limit: Limit = 50
    ) -> Response:
        """The documents whose id holds these letters, in order of id."""
        found = [it for it in await entries() if containing.casefold() in it.source.casefold()]
        return json_response(
            [
                StoredDocument(id=it.source, name=file_name(it.source), metadata=dict(it.metadata))
                for it in found[offset : offset + limit]
            ]
        )

    @api.get("/documents/passages", response_model=list[Passage])
    async def read_document(id: DocumentId, offset: Offset = 0, limit: Limit = 50) -> Response:
        """A document as the assistant searches it."""
        name, keys = domain(), await keys_of(id)
        pages = await worker.run(lambda store: store.library.pages(name, keys))
        return json_response(
            [
                Passage(page=it.number, heading=it.heading, text=it.text)
                for it in pages[offset : offset + limit]
            ]
        )

    @api.put(
        "/documents",
        max_body_size=MAX_DOCUMENT_BYTES,
        openapi_extra={"requestBody": {"content": {"application/octet-stream": {"schema": {}}}}},
    )
    async def add_document(
        id: DocumentId,
        request: Request,
        metadata: Annotated[Json[Any] | None, Query(description="A JSON object.")] = None,
    ) -> Added:
        """Add or replace a document. The body is the file, and the id's ending tells its format."""
        domain()
        if not (data := await request.body()):
            raise InvalidInputError("The file is empty.")
        stored = {it.source: it.metadata for it in await entries()}
        namesakes = [source for source in stored if file_name(source) == id]
        if namesakes and id not in stored:  # the old text would go on being answered from
            raise InvalidInputError(
                f"A document of this name has the id {namesakes[0]}. Remove it, or give that id."
            )
        metadata = stored.get(id, {}) if metadata is None else metadata
        document = Document(id, data=data, metadata=metadata)
        report = await assistant.ingest(document)
        problems = [problem.reason for problem in report.failed]
        if problems and not (report.added or report.updated or report.unchanged):
            raise InvalidInputError(f"{file_name(id):.200} cannot be read. {problems[0]}")
        return Added(problems=problems)

    @api.delete("/documents", status_code=204)
    async def remove_document(id: DocumentId) -> None:
        """Remove a document and its facts. A file stays on its disk."""
        await keys_of(id)
        await assistant.knowledge.forget(domain(), id)
