"""Times one checked action."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

Timings = AsyncIterator[tuple[str, float]]  # each way of using a feature, and its seconds

IN_PROCESS, NEW_PROCESS = 5, 2
once = False  # set by --once


async def best_of(runs: int, action: Callable[[], Awaitable[Any]], expected: Any) -> float:
    """The shortest wall time, which leaves out a first run's imports and a busy moment."""
    times = []
    for _ in range(1 if once else runs):
        start = time.perf_counter()
        result = await action()
        times.append(time.perf_counter() - start)
        if isinstance(result, str):
            result, expected = result.strip(), expected.strip()
        if result != expected:
            raise AssertionError(f"Expected {expected!r:.200}, but got {result!r:.200}")
    return min(times)
