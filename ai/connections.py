"""One pool of HTTP connections for each event loop, closed when the loop ends."""

import asyncio
import atexit
import concurrent.futures
import ssl
from collections.abc import AsyncGenerator
from functools import cache
from weakref import WeakSet

import aiohttp
import certifi


@cache
def tls_context() -> ssl.SSLContext:
    """Trusts the system's authorities and certifi's, since Python on macOS may know of none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


class _Pool:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        # No cap on connections: a capped pool would queue one user's stream behind the others.
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=30),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=10),
        )
        self.users: WeakSet[object] = WeakSet()
        self.lifetime = self._live(loop)

    async def _live(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None, None]:
        """A loop closes its open generators as it shuts down: the only hook that it offers."""
        try:
            yield
        finally:
            del _pools[loop]
            await self.session.close()


_pools: dict[asyncio.AbstractEventLoop, _Pool] = {}


async def session_for(user: object) -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if (pool := _pools.get(loop)) is None:
        pool = _pools[loop] = _Pool(loop)
        await anext(pool.lifetime)
    pool.users.add(user)
    return pool.session


async def release(user: object) -> None:
    """Close this loop's connections, unless somebody else uses them too."""
    if pool := _pools.get(asyncio.get_running_loop()):
        pool.users.discard(user)
        if not pool.users:
            await pool.lifetime.aclose()


@atexit.register
def _close_at_exit() -> None:
    """Background loops and notebook kernels are never shut down."""

    async def close(pool: _Pool) -> None:
        await pool.lifetime.aclose()

    for loop, pool in list(_pools.items()):
        if loop.is_running():
            concurrent.futures.wait(
                [asyncio.run_coroutine_threadsafe(close(pool), loop)], timeout=1
            )
        elif not loop.is_closed():
            loop.run_until_complete(close(pool))
