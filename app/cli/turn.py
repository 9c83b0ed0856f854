"""One turn on the terminal: its progress, its streamed text, and Ctrl-C."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager

from cuegraph import (
    Assistant,
    Event,
    Reply,
    TextDelta,
    ToolFinished,
    ToolProgress,
    ToolStarted,
    TurnFinished,
)
from cuegraph.cli import terminal
from cuegraph.state.preferences import Preferences

_RETRY_SECONDS = 0.05


class TurnView:
    """Prints a turn's events as they come."""

    def __init__(self) -> None:
        self._running: dict[str, str] = {}
        self._mid_line = False

    def __call__(self, event: Event) -> None:
        match event:
            case TextDelta(text) if text:
                self._status("")
                terminal.write(text)
                self._mid_line = not text.endswith("\n")
                return
            case TurnFinished(reply):
                self._finish(reply)
                return
            case ToolStarted(tool):
                self._running[tool] = tool
            case ToolProgress(tool, status):
                self._running[tool] = f"{tool}: {status}"
            case ToolFinished(step):
                self._running.pop(step.tool, None)
        self._status(f"{', '.join(self._running.values()) or 'thinking'}...")

    def _status(self, text: str) -> None:
        if not self._mid_line:
            terminal.status(text)

    def _finish(self, reply: Reply) -> None:
        self._status("")
        if self._mid_line:
            terminal.show()
        options = reply.question.options if reply.question else []
        # Beside labels that hold numbers, the reply "2" could mean a label or a place in the list.
        numbered = not any(map(str.isnumeric, "".join(options)))
        for number, option in enumerate(options, 1):
            terminal.show(f"  {number}. {option}" if numbered else f"  - {option}")
        if reply.sources:
            terminal.show()
        for source in reply.sources:
            terminal.show(f"Source: {terminal.place(source.source, source.page)}")
        if reply.status == "waiting":
            terminal.note("Waiting for staff.")


async def take_turn(
    assistant: Assistant,
    message: str,
    thread: str,
    preferences: Preferences,
    view: Callable[[Event], None],
) -> Reply:
    """Ctrl-C cancels the turn, whose reply then says what had been done by that time."""
    loop, interrupted = asyncio.get_running_loop(), asyncio.Event()

    async def cancel_when_interrupted() -> None:
        await interrupted.wait()
        while not await assistant.cancel(thread):  # noqa: ASYNC110  (it may not have begun yet)
            await asyncio.sleep(_RETRY_SECONDS)

    watcher = asyncio.create_task(cancel_when_interrupted())
    try:
        with on_interrupt(lambda *_: loop.call_soon_threadsafe(interrupted.set)):
            async with aclosing(assistant.stream(message, thread=thread, **preferences)) as events:
                async for event in events:
                    view(event)
    finally:
        watcher.cancel()
    assert isinstance(event, TurnFinished)
    if event.reply.error:
        terminal.error(event.reply.error)
    return event.reply


@contextmanager
def on_interrupt(handler: Callable[..., object]) -> Iterator[None]:
    previous = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
