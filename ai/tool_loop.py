"""Lets the model call tools, in parallel, until it answers or runs out of rounds."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from cuegraph.ai.calls import ToolCall
from cuegraph.ai.completion import Completion, Request
from cuegraph.ai.endpoint import Endpoint
from cuegraph.ai.errors import ToolLoopError, ToolsUnsupportedError
from cuegraph.ai.messages import Message, text_of
from cuegraph.ai.output_type import ANSWER_TOOL, OutputType
from cuegraph.ai.prompted_tools import calls_message, read_calls, results_message, tools_instruction
from cuegraph.ai.tokens import estimate_tokens
from cuegraph.ai.toolbox import BadArgumentsError, RunnerTool
from cuegraph.runtime.budget import current_budget
from cuegraph.runtime.errors import (
    ConfigurationError,
    CuegraphError,
    LimitExceededError,
    TurnCancelledError,
)
from cuegraph.runtime.limits import Limits
from cuegraph.runtime.tracing import span

DEFAULT_ROUNDS = 10

logger = logging.getLogger("cuegraph")

# No model can work around these, so they are not reported to it.
_FATAL = (TurnCancelledError, LimitExceededError, ConfigurationError, AssertionError)


class ToolLoop:
    def __init__(
        self,
        endpoint: Endpoint,
        tools: Sequence[RunnerTool],
        context: Mapping[str, Any],
        context_window: int,
    ) -> None:
        self._endpoint = endpoint
        self._tools = {tool.spec.name: tool for tool in tools}
        self._context = context
        self._context_window = context_window
        self._budget = current_budget()
        self._limits = self._budget.limits if self._budget else Limits()
        self._slots = asyncio.Semaphore(self._limits.parallel_tools)

    async def run(
        self, request: Request, output: OutputType | None = None
    ) -> tuple[Request, Completion | None]:
        """The conversation so far, and the model's answer if it has given one.

        A model without native tools gives none when it starts to repeat its calls, as small ones
        do, or when the answer must be typed. The caller then asks for it without the tools.
        """
        limit = request.options.max_tool_rounds or DEFAULT_ROUNDS
        made: list[ToolCall] = []
        for rounds_left in range(limit, -1, -1):
            completion, is_native = await self._ask(request, output)
            completion.raise_if_unfinished()
            names = {call.name for call in completion.calls}
            if not names or (output and names == {ANSWER_TOOL}):
                return request, None if output and not is_native else completion
            if not is_native and all(call in made for call in completion.calls):
                return request, None
            if rounds_left:
                made += completion.calls
                results = self._fitted(await self._run_all(completion), request)
                request = request.followed_by(*_exchange(completion, results, is_native))
        raise ToolLoopError(
            f"{self._endpoint.model} was still calling {', '.join(sorted(names))} "
            f"after {limit} rounds of tools (the max_tool_rounds option)."
        )

    async def _ask(self, request: Request, output: OutputType | None) -> tuple[Completion, bool]:
        specs = [tool.spec for tool in self._tools.values()]
        # The answer is a tool too: on most servers a response format would rule out tool calls.
        offered = [*specs, output.answer_tool] if output else specs
        try:
            native = replace(request, tools=offered, must_call=output is not None)
            return await self._endpoint.complete(native), True
        except ToolsUnsupportedError:
            prompted = replace(request, on_text=None).instructed(tools_instruction(specs))
        completion = await self._endpoint.complete(prompted)
        read_calls(completion, specs)
        if request.on_text and completion.text and not completion.calls:
            request.on_text(completion.text)
        return completion, False

    async def _run_all(self, completion: Completion) -> list[str]:
        tasks = [
            asyncio.create_task(self._report(call, call.id in completion.malformed))
            for call in completion.calls
        ]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _report(self, call: ToolCall, is_malformed: bool) -> str:
        """The tool's result, or what went wrong, as text for the model."""
        if is_malformed:
            return "Error: the call was not valid JSON, with an object of arguments."
        if call.name == ANSWER_TOOL and call.name not in self._tools:
            return "Error: give the answer alone, after the other tools have returned."
        if call.name not in self._tools:
            return f"Error: there is no such tool. There are: {', '.join(self._tools)}."
        try:
            return _as_text(await self._run(call))
        except _FATAL:
            raise
        except BadArgumentsError as error:
            return f"Error: invalid arguments. {error}"
        except TimeoutError:
            return "Error: the tool timed out, and its outcome is unknown."
        except CuegraphError as error:
            return f"Error: {error}"
        except Exception as error:
            # Its message stays in the log, since it may hold a connection string or a key.
            logger.warning("The tool %s failed.", call.name, exc_info=True)
            return f"Error: the tool failed with {type(error).__name__}."

    async def _run(self, call: ToolCall) -> Any:
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.name}
        async with self._slots, asyncio.timeout(self._limits.tool_seconds):
            if self._budget:
                self._budget.raise_if_cancelled()
            with span(f"execute_tool {call.name}", attributes):
                return await self._tools[call.name].run(call.arguments, self._context)

    def _fitted(self, results: list[str], request: Request) -> list[str]:
        """Cut the longest results, so that together they leave room for an answer."""
        used = sum(estimate_tokens(text_of(message)) for message in request.messages)
        room = max(0, self._context_window - used) * 3 // 4
        by_length = sorted(range(len(results)), key=lambda place: len(results[place]))
        for done, place in enumerate(by_length):
            result, share = results[place], max(100, room // (len(results) - done))
            if (tokens := estimate_tokens(result)) > share:
                kept = len(result) * share // tokens
                results[place] = f"{result[:kept]}\n[Cut: {len(result) - kept:,} more characters.]"
            room -= min(tokens, share)
        return results


def _exchange(completion: Completion, results: list[str], is_native: bool) -> list[Message]:
    if not is_native:
        return [calls_message(completion.calls), results_message(results)]
    answers = (
        {"role": "tool", "tool_call_id": call.id, "content": result}
        for call, result in zip(completion.calls, results, strict=True)
    )
    return [completion.message, *answers]


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return to_json(value, fallback=str, bytes_mode="base64").decode()
