"""Images and documents that go to the model with a prompt."""

import os
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any, ClassVar, Self

from cuegraph.ai.document_text import read_document
from cuegraph.runtime.errors import InvalidInputError

MAX_BYTES = 20 * 1024 * 1024

type File = str | os.PathLike[str] | IO[bytes]


@dataclass(frozen=True)
class _Attachment:
    mime_type: str
    data: bytes = field(repr=False)
    name: str

    _KIND: ClassVar[str]
    _TYPES: ClassVar[Mapping[str, str]]

    def __post_init__(self) -> None:
        if not self.data:
            raise InvalidInputError(f"{self.name} is empty.")
        if len(self.data) > MAX_BYTES:
            raise InvalidInputError(f"{self.name} is larger than the limit of 20 MiB.")

    @classmethod
    def create(cls, mime_type: str, data: bytes, name: str | None = None) -> Self:
        """From bytes of a known MIME type."""
        mime_type = mime_type.partition(";")[0].strip().lower()
        if mime_type not in cls._TYPES.values():
            known = ", ".join(dict.fromkeys(cls._TYPES.values()))
            raise InvalidInputError(
                f"{name or 'The data'} has the type '{mime_type}', which is not one of: {known}."
            )
        return cls(mime_type, bytes(data), name or f"{cls._KIND}.{cls._extension(mime_type)}")

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> Self:
        """From bytes, typed by the extension of `name`."""
        return cls(cls._type_of(name), bytes(data), PurePath(name).name)

    @classmethod
    def from_file(cls, file: File) -> Self:
        """From a path, or a file opened in binary mode, typed by its extension."""
        if not isinstance(file, str | os.PathLike):
            return cls._from_open_file(file)
        cls._type_of(os.fspath(file))
        try:
            with Path(file).expanduser().open("rb") as opened:
                return cls._from_open_file(opened)
        except OSError as error:
            raise InvalidInputError(f"Cannot read {file}: {error.strerror}.") from error

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_file(path)

    @classmethod
    def _from_open_file(cls, file: IO[bytes]) -> Self:
        name = getattr(file, "name", None)
        if not isinstance(name, str):
            raise InvalidInputError(
                f"No file name tells the type. Use {cls.__name__}.from_bytes(name, data)."
            )
        if not isinstance(file.read(0), bytes):
            raise InvalidInputError(f"{name} is open as text. Open it with mode 'rb'.")
        return cls.from_bytes(name, file.read(MAX_BYTES + 1))

    @classmethod
    def _type_of(cls, name: str) -> str:
        if mime_type := cls._TYPES.get(PurePath(name).suffix[1:].lower()):
            return mime_type
        raise InvalidInputError(
            f"{name} is not a known {cls._KIND} type ({', '.join(cls._TYPES)}). "
            f"If only its name is wrong, use {cls.__name__}.create(mime_type, data)."
        )

    @classmethod
    def _extension(cls, mime_type: str) -> str:
        return next(extension for extension, known in cls._TYPES.items() if known == mime_type)

    @cached_property
    def _data_url(self) -> str:
        return f"data:{self.mime_type};base64,{b64encode(self.data).decode()}"


class AgentImage(_Attachment):
    """An image, for a model with vision."""

    _KIND = "image"
    _TYPES: ClassVar[Mapping[str, str]] = {
        "jpg": "image/jpeg",
        "jpeg": "image/jpeg",
        "png": "image/png",
        "gif": "image/gif",
        "webp": "image/webp",
        "bmp": "image/bmp",
    }

    def as_part(self) -> dict[str, Any]:
        return {"type": "image_url", "image_url": {"url": self._data_url}}


class AgentDocument(_Attachment):
    """A document. A PDF goes as a file where the endpoint takes one; all else goes as its text."""

    _KIND = "document"
    _TYPES: ClassVar[Mapping[str, str]] = {
        "pdf": "application/pdf",
        "csv": "text/csv",
        "doc": "application/msword",
        "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "odt": "application/vnd.oasis.opendocument.text",
        "ods": "application/vnd.oasis.opendocument.spreadsheet",
        "odp": "application/vnd.oasis.opendocument.presentation",
    }

    @property
    def is_pdf(self) -> bool:
        return self.mime_type == "application/pdf"

    def as_part(self) -> dict[str, Any]:
        return {"type": "file", "file": {"filename": self.name, "file_data": self._data_url}}

    async def as_text_part(self) -> dict[str, Any]:
        name, extension = self.name, f".{self._extension(self.mime_type)}"
        pages = await read_document(
            self.data, name if name.lower().endswith(extension) else name + extension
        )
        text = "\n\n".join(text for _, text in pages)
        return {"type": "text", "text": f"<document name={name!r}>\n{text}\n</document>"}
