"""What a provider with a prefix cache would bill, in tokens at the price of an uncached one."""

from hashlib import blake2b
from typing import Any

from pydantic_core import to_json

BYTES_A_TOKEN = 4
CACHED_PRICE, OUTPUT_PRICE = 0.1, 4
BLOCK_BYTES = 16 * BYTES_A_TOKEN


class PrefixCache:
    """Holds each block of a prompt together with all before it, as vLLM's does."""

    def __init__(self) -> None:
        self._prefixes: set[bytes] = set()

    def read(self, request: dict[str, Any]) -> tuple[int, int]:
        """The prompt's tokens, and how many of them were cached. The tools come first."""
        tools = b"".join(to_json(tool["function"]) for tool in request.get("tools", ()))
        prompt = tools + "".join(map(as_read, request["messages"])).encode()
        prefix, cached = blake2b(), 0
        for end in range(BLOCK_BYTES, len(prompt) + 1, BLOCK_BYTES):
            prefix.update(prompt[end - BLOCK_BYTES : end])
            if (key := prefix.digest()) in self._prefixes:
                cached = end
            self._prefixes.add(key)
        return len(prompt) // BYTES_A_TOKEN, cached // BYTES_A_TOKEN


def billed(read: int, cached: int, written: int) -> float:
    return read - cached + CACHED_PRICE * cached + OUTPUT_PRICE * written


def as_read(message: dict[str, Any]) -> str:
    """A message as a chat template shows it: with no ids of calls, and no escapes."""
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(it.get("text", "") for it in content)
    calls = (call["function"] for call in message.get("tool_calls") or ())
    shown = "".join(f"\n[{call['name']} {call['arguments']}]" for call in calls)
    return f"<{message['role']}>\n{text}{shown}\n"
