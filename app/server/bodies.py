"""Reading JSON without holding up other users, and refusing any that would take long to parse."""

import asyncio

from fastapi import Request

from cuegraph.runtime.errors import LimitExceededError

STRUCTURE_BYTES = 64 * 1024  # all but the text inside strings: enough for 3,000 chat messages
BYTES_PER_SECOND = 16 * 2**20  # a large body leaves the event loop to the others most of the time


class JsonRequest(Request):
    """Refuses a body with too many parts. Parsing 8 MB of `{},` would block for seconds."""

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            structure, chunks = _Structure(), list[bytes]()
            async for chunk in self.stream():
                if chunks and chunk:
                    await asyncio.sleep(len(chunk) / BYTES_PER_SECOND)
                chunks.append(chunk)
                if structure.add(chunk) > STRUCTURE_BYTES:
                    raise LimitExceededError(
                        f"The body has too many parts: apart from its strings, it may have "
                        f"{STRUCTURE_BYTES:,} bytes. Send fewer messages."
                    )
            self._body = b"".join(chunks)
        return self._body


class _Structure:
    def __init__(self) -> None:
        self._size = 0
        self._in_string = False
        self._escape = b""  # a backslash that ended the last chunk

    def add(self, chunk: bytes) -> int:
        """Returns how many bytes have stood outside strings so far, quotes included."""
        plain = (self._escape + chunk).replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self._escape = b"\\" if plain.endswith(b"\\") else b""
        pieces = plain.split(b'"')
        quotes = len(pieces) - 1
        self._size += quotes + sum(map(len, pieces[self._in_string :: 2]))
        self._in_string ^= bool(quotes % 2)
        return self._size
