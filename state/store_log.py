"""A thread's record of writes in a LangGraph store, for a graph with no database of its own."""

import asyncio
import random
from collections.abc import Collection
from hashlib import sha256
from typing import Any, cast
from uuid import uuid4

from langgraph.store.base import BaseStore

from cuegraph.state.writes import Write

CLAIM_TRIES = 8


class StoreWriteLog:
    def __init__(self, store: BaseStore, thread: str) -> None:
        self._store = store
        # A label may hold no dot, and some stores match a namespace by its prefix as text.
        self._root = ("cuegraph", sha256(thread.encode(errors="replace")).hexdigest())
        self._writes = (*self._root, "writes")

    async def untold(self) -> list[Write]:
        items = await self._store.asearch(self._writes, filter={"told": "no"}, limit=1_000)
        return [item.value["write"] for item in items]

    async def find(self, key: str) -> Write | None:
        item = await self._store.aget(self._writes, key)
        return cast(Write, item.value["write"]) if item else None

    async def claim(self, write: Write) -> Write | None:
        """A store has no "put if absent". So each rival signs in, and goes on only if alone."""
        rivals, me = (*self._root, "claims", write["key"]), uuid4().hex
        for attempt in range(CLAIM_TRIES):
            await self._put(rivals, me, {})
            try:
                is_alone = len(await self._store.asearch(rivals, limit=2)) == 1
                if earlier := await self.find(write["key"]):
                    return earlier
                if is_alone:
                    await self.finish(write)
                    return None
            finally:
                await self._store.adelete(rivals, me)
            await asyncio.sleep(random.uniform(0, 0.01 * 2**attempt))
        return write  # a rival died while it was signed in

    async def finish(self, write: Write) -> None:
        await self._put(self._writes, write["key"], {"write": dict(write), "told": "no"})

    async def withdraw(self, key: str) -> None:
        await self._store.adelete(self._writes, key)

    async def mark_told(self, keys: Collection[str]) -> None:
        for key in keys:
            # One with no outcome may be a rival's, which could finish between these two calls.
            # Its record would then say "unknown" again, which is safe.
            if write := await self.find(key):
                await self._put(self._writes, key, {"write": write, "told": "yes"})

    async def _put(self, namespace: tuple[str, ...], key: str, value: dict[str, Any]) -> None:
        await self._store.aput(namespace, key, value, index=False)
