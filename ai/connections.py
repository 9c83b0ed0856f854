"""Keeps chat models and their connections, apart for each event loop, until that loop ends."""

import asyncio
import atexit
import concurrent.futures
import os
import threading
import weakref
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cuegraph.ai.abilities import Abilities
from cuegraph.ai.connect import HTTP_SETTINGS, connect, disconnect
from cuegraph.ai.endpoint import Endpoint
from cuegraph.ai.options import LlmOptions
from cuegraph.ai.survey import survey_if_due
from cuegraph.runtime.bridge import in_thread

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

type _Address = tuple[Any, ...]


class Connections:
    """The models that one `Ai` has used. A model object is forgotten when its owner drops it."""

    def __init__(self) -> None:
        self._abilities: dict[_Address, Abilities] = {}

    def known(self, given: BaseChatModel | None, options: LlmOptions) -> Abilities | None:
        return self._abilities.get(_address(given, options))

    async def endpoint(self, given: BaseChatModel | None, options: LlmOptions) -> Endpoint:
        address, pool = _address(given, options), await _pool_of_this_loop()
        slot = pool.slots.setdefault(self, {}).setdefault(address, _Slot())
        async with slot.lock:
            if options.max_retries not in slot.chats:
                chat, abilities = await in_thread(connect, given, options, pool.http_client)
                if self._abilities.setdefault(address, abilities) is abilities and given:
                    weakref.finalize(given, _forget, weakref.ref(self), address)
                slot.chats[options.max_retries] = None if chat is given else chat
                if given is None and not getattr(chat, "http_async_client", None):
                    slot.closing.push_async_callback(disconnect, chat)
            endpoint = Endpoint(slot.chats[options.max_retries] or given, self._abilities[address])
            await survey_if_due(endpoint.chat, endpoint.abilities)
        return endpoint

    async def aclose(self) -> None:
        """Close this loop's connections, unless another `Ai` uses them too."""
        if pool := _pools.get(asyncio.get_running_loop()):
            await pool.release(self)
            if not pool.slots:
                await pool.aclose()


@dataclass
class _Slot:
    """A chat model for each setting of `max_retries`. None stands for the object that was given."""

    chats: dict[int | None, Any] = field(default_factory=dict)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    closing: AsyncExitStack = field(default_factory=AsyncExitStack)


class _Pool:
    """One event loop's HTTP client, and the chat models that use it."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.slots = weakref.WeakKeyDictionary[Connections, dict[_Address, _Slot]]()
        self.process = os.getpid()
        self.lifetime = self._live(loop)
        self._client: Any = None
        self._making_client = threading.Lock()

    def http_client(self) -> Any:
        from openai import DefaultAsyncHttpxClient

        with self._making_client:
            self._client = self._client or DefaultAsyncHttpxClient(**HTTP_SETTINGS)
        return self._client

    async def release(self, owner: Connections) -> None:
        for slot in self.slots.pop(owner, {}).values():
            await slot.closing.aclose()

    async def aclose(self) -> None:
        await self.lifetime.aclose()

    async def _live(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None]:
        """A loop closes its open generators as it shuts down, which is its only hook."""
        try:
            yield
        finally:
            del _pools[loop]
            for owner in list(self.slots):
                await self.release(owner)
            if self._client:
                await self._client.aclose()


_pools: dict[asyncio.AbstractEventLoop, _Pool] = {}


async def _pool_of_this_loop() -> _Pool:
    loop = asyncio.get_running_loop()
    if loop not in _pools:
        _pools[loop] = _Pool(loop)
        await anext(_pools[loop].lifetime)
    return _pools[loop]


@atexit.register
def _close_at_exit() -> None:
    """Background loops and notebook kernels are never shut down."""
    for loop, pool in list(_pools.items()):
        if pool.process != os.getpid():  # a fork leaves its parent's connections alone
            continue
        if loop.is_running():
            concurrent.futures.wait([asyncio.run_coroutine_threadsafe(pool.aclose(), loop)], 1)
        elif not loop.is_closed():
            loop.run_until_complete(pool.aclose())


def _forget(owner: weakref.ref[Connections], address: _Address) -> None:
    if connections := owner():
        connections._abilities.pop(address, None)
        for pool in list(_pools.values()):
            pool.slots.get(connections, {}).pop(address, None)


def _address(given: BaseChatModel | None, options: LlmOptions) -> _Address:
    return id(given), options.model, options.base_url, options.api_key
