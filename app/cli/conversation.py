"""`ask` and `chat`."""

import shlex
import signal
import sys
from argparse import Namespace
from collections.abc import AsyncIterator
from datetime import datetime
from itertools import takewhile
from uuid import uuid4

from cuegraph import Assistant, InvalidInputError, LimitExceededError, TextDelta, TurnFinished
from cuegraph.ai.connect import is_local
from cuegraph.cli import terminal
from cuegraph.cli.loading import mention_default_model, open_assistant
from cuegraph.cli.turn import TurnView, on_interrupt, take_turn
from cuegraph.state.preferences import Preferences, checked_preferences

_EXIT_STATUS = {"failed": 1, "cancelled": terminal.INTERRUPTED}
_KEYS = "Ctrl-C stops an answer, /new starts afresh, and Ctrl-D or /quit leaves."


async def ask(arguments: Namespace) -> int:
    thread = arguments.thread or _new_thread()
    preferences = await checked_preferences(vars(arguments))
    async with open_assistant(arguments) as assistant:
        mention_default_model(assistant, arguments)
        if not arguments.json:
            await _show_staff_turns(assistant, thread, set())
        view = (lambda event: None) if arguments.json else TurnView()
        reply = await take_turn(assistant, " ".join(arguments.text), thread, preferences, view)
    if arguments.json:
        terminal.show_json(reply.model_dump(mode="json"))
    elif reply.question and not arguments.thread:
        terminal.note(f"To answer, run this command with your reply and --thread {thread}")
    elif reply.status == "waiting" and not arguments.thread:
        terminal.note(f"To see their answer, run chat with --thread {thread}")
    return _EXIT_STATUS.get(reply.status, 0)


async def chat(arguments: Namespace) -> int:
    preferences = await checked_preferences(vars(arguments))
    async with open_assistant(arguments) as assistant:
        mention_default_model(assistant, arguments)
        await _load_models(assistant)
        if arguments.demo:
            from cuegraph.demo import EXAMPLES, NOTICE

            terminal.note("\n  ".join([f"A genetics helpdesk. {NOTICE} Try:", *EXAMPLES]))
        return await _converse(assistant, arguments.thread or _new_thread(), preferences)


async def _load_models(assistant: Assistant) -> None:
    """Loads them now, so that a download or a missing key shows before the first prompt."""
    await assistant.ai.with_default_llm().has_native_tools()
    embeddings, has_tools = assistant.knowledge.embeddings, any(p.tools for p in assistant.plugins)
    if has_tools and embeddings and is_local(embeddings.model):
        await embeddings.embed(["Hello"])


async def _converse(assistant: Assistant, thread: str, preferences: Preferences) -> int:
    """At a keyboard the chat goes on after a failed or stopped turn. Piped input ends there."""
    at_keyboard, spoken, shown = sys.stdin.isatty(), False, set[datetime]()
    await _show_staff_turns(assistant, thread, shown)
    async for line in _typed_lines() if at_keyboard else _piped_lines():
        await _show_staff_turns(assistant, thread, shown)
        if line in ("/quit", "/exit"):
            break
        if line == "/new":
            thread, spoken = _new_thread(), False
        elif line:
            status = await _respond(assistant, line, thread, preferences)
            spoken = True
            if status and not at_keyboard:
                return status
            terminal.show()
    if spoken and at_keyboard:
        terminal.note(f"To continue this conversation, add --thread {shlex.quote(thread)}")
    return 0


async def _show_staff_turns(assistant: Assistant, thread: str, shown: set[datetime]) -> None:
    """Prints what staff have done since the user last wrote, apart from what was `shown`."""
    latest = takewhile(lambda turn: turn.by is not None, reversed(await assistant.history(thread)))
    for turn in reversed([turn for turn in latest if turn.at not in shown]):
        shown.add(turn.at)
        terminal.show(f"Staff: {turn.by}" if turn.by else "Staff")
        view = TurnView()
        view(TextDelta(turn.reply.text))
        view(TurnFinished(turn.reply))
        terminal.show()


async def _respond(
    assistant: Assistant, message: str, thread: str, preferences: Preferences
) -> int:
    try:
        reply = await take_turn(assistant, message, thread, preferences, TurnView())
    except (InvalidInputError, LimitExceededError) as error:
        terminal.error(str(error))
        return 1
    return _EXIT_STATUS.get(reply.status, 0)


async def _typed_lines() -> AsyncIterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    terminal.note(f"{_KEYS}\n")
    session: PromptSession[str] = PromptSession(output=create_output(always_prefer_tty=True))
    while True:
        try:
            yield (await session.prompt_async([("bold", "> ")])).strip()
        except KeyboardInterrupt:
            terminal.note(_KEYS)
        except EOFError:
            return


async def _piped_lines() -> AsyncIterator[str]:
    while True:
        # Nothing else runs between turns, so the read may block, as long as Ctrl-C can end it.
        with on_interrupt(signal.default_int_handler):
            line = sys.stdin.readline()
        if not line:
            return
        yield line.lstrip("\ufeff").strip()


def _new_thread() -> str:
    return uuid4().hex[:12]
