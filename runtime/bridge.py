"""Calling sync code from async code, and async code from sync code."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from anyio import CapacityLimiter, to_thread

from cuegraph.runtime.errors import ConfigurationError, TurnCancelledError


@dataclass
class _Caller:
    """The coroutine that awaits a worker thread, and the calls that the worker `wait`s for."""

    loop: asyncio.AbstractEventLoop
    requests: set[Future[Any]] = field(default_factory=set)
    gone: bool = False


_caller: ContextVar[_Caller | None] = ContextVar("cuegraph_caller", default=None)
_renewals: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()


async def in_thread[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run sync code on a worker thread, with the caller's context variables.

    A thread cannot be stopped, so a cancel leaves it running and cancels what it `wait`s for.
    """
    caller = _Caller(asyncio.get_running_loop())

    def work() -> T:
        if caller.gone:
            raise TurnCancelledError("The turn was cancelled.")
        _caller.set(caller)
        return function(*args, **kwargs)

    try:
        # A limiter of its own: workers that wait for other workers would exhaust a shared one.
        return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=CapacityLimiter(1))
    finally:
        caller.gone = True
        for request in list(caller.requests):
            request.cancel()


async def invoke(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function, sync or async, without blocking the loop."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    value = await in_thread(function, *args, **kwargs)
    return await value if inspect.isawaitable(value) else value


async def to_its_end[T](awaitable: Awaitable[T]) -> T:
    """Await something that must not be cut short. A cancellation takes effect after it."""
    task = asyncio.ensure_future(awaitable)
    try:
        return await asyncio.shield(task)
    finally:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])


def wait[T](awaitable: Awaitable[T]) -> T:
    """Block until `awaitable` is done, and return its result.

    In a worker thread it runs on the loop that started the worker; elsewhere, on a background loop.
    """
    caller = _caller.get() or _Caller(_background_loop())
    if caller.gone or caller.loop is asyncio._get_running_loop():
        if inspect.iscoroutine(awaitable):
            awaitable.close()
        if caller.gone:
            raise TurnCancelledError("The turn was cancelled.")
        raise ConfigurationError("This blocking call would freeze async code. Use `await` here.")

    async def run() -> T:
        return await awaitable

    request = asyncio.run_coroutine_threadsafe(run(), caller.loop)
    caller.requests.add(request)
    try:
        if caller.gone:
            request.cancel()
        return request.result()
    except CancelledError:
        raise TurnCancelledError("The turn was cancelled.") from None
    finally:
        request.cancel()  # on Ctrl-C, stop the work too
        caller.requests.discard(request)


def renew_after_fork[T](owner: T, renew: Callable[[T], None]) -> None:
    """Call `renew(owner)` in each forked child, which has none of its parent's threads."""
    _renewals[owner] = renew


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="cuegraph", daemon=True).start()
    return loop


def _after_fork() -> None:
    _background_loop.cache_clear()
    _caller.set(None)
    for owner, renew in list(_renewals.items()):
        renew(owner)


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_after_fork)
