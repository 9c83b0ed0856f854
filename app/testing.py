"""Test an assistant, or any use of `Ai`, without a model."""

import inspect
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr
from pydantic_core import to_json, to_jsonable_python

from cuegraph.ai.calls import ToolCall
from cuegraph.runtime.bridge import wait
from cuegraph.runtime.errors import ConfigurationError

__all__ = ["ScriptExhaustedError", "ScriptedModel", "ScriptedRequest", "call"]


class ScriptExhaustedError(AssertionError):
    """The code under test made more model calls than the script has replies."""


@dataclass(frozen=True)
class ScriptedRequest:
    """What one model call was given: messages, the names of the tools on offer, and options."""

    messages: list[BaseMessage]
    tools: list[str]
    options: dict[str, Any]

    @property
    def text(self) -> str:
        """The text of all the messages."""
        return "\n\n".join(message.text for message in self.messages)


def call(tool: Any, /, **arguments: Any) -> ToolCall:
    """A scripted call of a tool, which is given by name or as itself."""
    name = tool if isinstance(tool, str) else getattr(tool, "name", None) or tool.__name__
    return ToolCall(name, to_jsonable_python(arguments))


class ScriptedModel(BaseChatModel):
    """A chat model that answers each call with the next of its replies.

    A reply is a string, an object (sent as JSON), a `call(...)` or a list of them, an `AIMessage`,
    an exception to raise, or a function that takes the `ScriptedRequest` and returns any of these.
    """

    _replies: tuple[Any, ...] = PrivateAttr()
    _requests: list[ScriptedRequest] = PrivateAttr(default_factory=list)
    _places: "count[int]" = PrivateAttr(default_factory=count)

    def __init__(self, *replies: Any, context_window: int | None = None) -> None:
        for reply in replies:
            if isinstance(reply, list | tuple) and len({_is_call(it) for it in reply}) > 1:
                raise ConfigurationError(
                    "A list is one reply, so it cannot mix calls with other things. Give each "
                    'reply as an argument of its own: ScriptedModel([call(...)], "The answer").'
                )
        profile: Any = {"max_input_tokens": context_window} if context_window else None
        super().__init__(profile=profile, cache=False)
        self._replies = replies

    @property
    def requests(self) -> list[ScriptedRequest]:
        return self._requests

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[Any, AIMessage]:
        names = [convert_to_openai_tool(tool)["function"]["name"] for tool in tools]
        return self.bind(tools=names, **kwargs)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return wait(self._agenerate(messages, **kwargs))

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=await self._reply(messages, kwargs))])

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        reply = await self._reply(messages, kwargs)
        for word in re.findall(r"\S+\s*|\s+", reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk(content=word))
        ending = reply.model_dump(exclude={"content", "type"})
        yield ChatGenerationChunk(
            message=AIMessageChunk(content="", chunk_position="last", **ending)
        )

    async def _reply(self, messages: list[BaseMessage], options: dict[str, Any]) -> AIMessage:
        request = ScriptedRequest(list(messages), options.pop("tools", []), options)
        self._requests.append(request)
        place = next(self._places)
        if place >= len(self._replies):
            raise ScriptExhaustedError(
                f"ScriptedModel has no reply left for call {place + 1}. {_wanted(request)} "
                f"Its last message: {messages[-1].text[:300]!r}"
            )
        reply = self._replies[place]
        if callable(reply):
            reply = reply() if isinstance(reply, type) else reply(request)
            reply = await reply if inspect.isawaitable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        return _as_message(reply, place)


def _is_call(reply: Any) -> bool:
    return isinstance(reply, ToolCall)


def _wanted(request: ScriptedRequest) -> str:
    if request.tools:
        return f"It offers {', '.join(request.tools)}: add a call(...), or [] to call none."
    return "It offers no tools: add the text, or the object, that the model would give."


def _as_message(reply: Any, place: int) -> AIMessage:
    if isinstance(reply, AIMessage):
        return reply.model_copy()
    if isinstance(reply, str):
        return AIMessage(reply)
    calls = reply if isinstance(reply, list | tuple) else [reply]
    if not calls or not all(map(_is_call, calls)):
        return AIMessage(to_json(reply).decode())
    return AIMessage(
        "",
        tool_calls=[
            {"name": item.name, "args": item.arguments, "id": f"call_{place}_{number}"}
            for number, item in enumerate(calls)
        ],
    )
