"""Sync code on worker threads, and async calls made from it."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextvars import ContextVar

import pytest
from blockbuster import blockbuster_ctx

from cuegraph import ConfigurationError
from cuegraph.runtime.bridge import in_thread, invoke, to_its_end, wait
from cuegraph.runtime.errors import TurnCancelledError

colour = ContextVar("colour")


async def where():
    return asyncio.get_running_loop(), colour.get(None)


async def test_context_and_loop_carry_to_a_worker_and_back_without_blocking():
    colour.set("red")
    with blockbuster_ctx():
        assert await in_thread(lambda: wait(where())) == await where()


async def test_invoke_takes_any_kind_of_function():
    assert await invoke(where) == await invoke(lambda: where()) == await where()
    assert await invoke(threading.get_ident) != threading.get_ident()


async def test_a_workers_error_reaches_its_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        await in_thread(int, "x")
    with pytest.raises(RuntimeError, match="StopIteration"):
        await in_thread(next, iter([]))


async def test_a_cancel_leaves_the_worker_and_cancels_what_it_waits_for():
    began, stopped, release, ended = asyncio.Event(), asyncio.Event(), threading.Event(), Future()

    async def forever():
        began.set()
        try:
            await asyncio.Future()
        finally:
            stopped.set()

    def work():
        with pytest.raises(TurnCancelledError):
            wait(forever())
        release.wait()
        with pytest.raises(TurnCancelledError):
            wait(where())
        ended.set_result(None)

    async with asyncio.timeout(10):
        task = asyncio.create_task(in_thread(work))
        await began.wait()
        task.cancel()
        await asyncio.wait([task])
        await stopped.wait()
        release.set()
        await asyncio.wrap_future(ended)
    assert task.cancelled()


async def test_workers_that_wait_for_workers_never_run_out():
    def descend(depth):
        return depth and 1 + wait(in_thread(descend, depth - 1))

    assert await asyncio.wait_for(in_thread(descend, 100), 30) == 100


async def test_a_cancel_takes_effect_after_what_must_reach_its_end():
    release = asyncio.Event()
    inner = asyncio.create_task(release.wait())
    outer = asyncio.create_task(to_its_end(inner))
    for _ in range(3):
        await asyncio.sleep(0)
        outer.cancel()
    assert not outer.done()
    release.set()
    await asyncio.wait([outer])
    assert outer.cancelled() and inner.result()


async def test_wait_works_under_a_running_loop_as_in_jupyter_but_never_freezes_its_own():
    async def nested():
        wait(where())

    assert wait(where())[0] is not asyncio.get_running_loop()
    with pytest.raises(ConfigurationError, match="Use `await`"):
        await in_thread(lambda: wait(nested()))


@pytest.mark.parametrize(
    "program",
    [
        "asyncio.run(asyncio.wait_for(hang(), 5))",
        "wait(in_thread(int)); fork()",
        "wait(in_thread(fork))",
    ],
    ids=["hung worker", "fork", "fork in a worker"],
)
def test_a_program_ends(program):
    start = """
import asyncio, os, signal, threading
from cuegraph.runtime.bridge import in_thread, wait

async def hang():
    await asyncio.wait([asyncio.create_task(in_thread(threading.Event().wait))], timeout=0.2)

def fork():
    if not os.fork():
        signal.alarm(20)
        os._exit(wait(in_thread(int, "7")))
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
"""
    subprocess.run([sys.executable, "-c", start + program], check=True, timeout=60)
