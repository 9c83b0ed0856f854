"""Test an assistant, or any use of `Ai`, without a model."""

import inspect
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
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
from cuegraph.tools.calculator import calculate
from cuegraph.understanding.judgements import Claim, Judgement
from cuegraph.understanding.looks import AGREEMENT_QUESTION, claims_in
from cuegraph.understanding.prompt import RULES
from cuegraph.understanding.steering import AGREE, DECLINE, DROP, FIND, GO_ON, STEERING, WITHDRAW

__all__ = [
    "ScriptExhaustedError",
    "ScriptedModel",
    "ScriptedRequest",
    "agree",
    "answer_to_a_look",
    "call",
    "decline",
    "drop",
    "go_on",
    "said",
    "unsaid",
]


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


@dataclass(frozen=True)
class _Marked:
    value: Any
    judgement: Judgement


@dataclass(frozen=True, eq=False)
class _ScriptedCall(ToolCall):
    judgements: dict[str, Judgement] = field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        return ToolCall(self.name, self.arguments) == other


def call(tool: Any, /, **arguments: Any) -> ToolCall:
    """A scripted call of a tool, which is given by name or as itself."""
    name = tool if isinstance(tool, str) else getattr(tool, "name", None) or tool.__name__
    values: dict[str, Any] = {}
    judgements: dict[str, Judgement] = {}
    for field_name, argument in arguments.items():
        marks: list[Judgement] = []
        values[field_name] = _unmarked(argument, marks)
        judgements |= {field_name: marks[0]} if marks else {}
    return _ScriptedCall(name, values, judgements=judgements)


def said(value: Any) -> Any:
    """A value that the second look finds the user meant, though they used other words."""
    return _Marked(value, "meant")


def unsaid(value: Any) -> Any:
    """A value for which the second look finds that the user said nothing on its field."""
    return _Marked(value, "unsaid")


def agree() -> ToolCall:
    """The user's reply confirms the write."""
    return call(AGREE.name)


def drop() -> ToolCall:
    """The user gives up the open request, or the one that waits for approval."""
    return call(DROP.name)


def go_on() -> ToolCall:
    """Beside other calls: the model wants another step after them, even after a verbatim answer."""
    return call(GO_ON.name)


def decline() -> ToolCall:
    """The request is off topic, or the results do not answer it."""
    return call(DECLINE.name)


def _unmarked(value: Any, marks: list[Judgement]) -> Any:
    """The value as JSON. A mark may stand anywhere inside it, and counts for all of it."""
    if isinstance(value, _Marked):
        marks.append(value.judgement)
        return _unmarked(value.value, marks)
    if isinstance(value, dict):
        return to_jsonable_python({key: _unmarked(item, marks) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return [_unmarked(item, marks) for item in value]
    return to_jsonable_python(value)


def answer_to_a_look(prompt: str, calls: Sequence[ToolCall]) -> str | None:
    """What a model that made these `calls` says to a look at values. None for any other prompt."""
    claims = claims_in(prompt)
    return None if claims is None else " ".join(_judged(claim, calls) for claim in claims)


def _judged(claim: Claim, calls: Sequence[ToolCall]) -> Judgement:
    if claim.field is None:  # an unconfirmed write as a whole
        return "meant"
    name = claim.field
    having = [it for it in calls if name in it.arguments]
    having.sort(key=lambda it: (it.arguments[name] == claim.value, it.name == claim.tool))
    judgements = having[-1].judgements if having and isinstance(having[-1], _ScriptedCall) else {}
    return judgements.get(name, "wrong")


class ScriptedModel(BaseChatModel):
    """A chat model that answers each call with the next of its replies.

    A reply is a string, an object (sent as JSON), a `call(...)` or a list of them, an `AIMessage`,
    an exception to raise, or a function that takes the `ScriptedRequest` and returns any of these.

    It answers an assistant's second looks itself, and uses up no reply for them.
    """

    _replies: tuple[Any, ...] = PrivateAttr()
    _requests: list[ScriptedRequest] = PrivateAttr(default_factory=list)
    _looks: list[ScriptedRequest] = PrivateAttr(default_factory=list)
    _calls: list[ToolCall] = PrivateAttr(default_factory=list)
    _places: count[int] = PrivateAttr(default_factory=count)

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
    def looks(self) -> list[ScriptedRequest]:
        """The second looks, which are not among its `requests`."""
        return self._looks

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
        steering = {calculate.name, FIND.name, WITHDRAW.name, *(spec.name for spec in STEERING)}
        offered = [name for name in options.pop("tools", []) if name not in steering]
        request = ScriptedRequest(list(messages), offered, options)
        if (word := self._answer_to_a_look(messages)) is not None:
            self._looks.append(request)
            return AIMessage(word)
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
        self._calls += filter(_is_call, _listed(reply))
        is_a_step = messages[0].text.startswith(RULES)
        return AIMessage("") if is_a_step and reply == [] else _as_message(reply, place)

    def _answer_to_a_look(self, messages: list[BaseMessage]) -> str | None:
        if messages[0].text != AGREEMENT_QUESTION:
            return answer_to_a_look(messages[-1].text, self._calls)
        upcoming = self._replies[len(self._requests) :][:1]
        if not upcoming or _listed(upcoming[0]) != [agree()]:
            return "adds"  # which leaves the judgement to the next reply
        self._requests.append(ScriptedRequest(list(messages), [], {}))
        next(self._places)
        return "agrees"


def _listed(reply: Any) -> list[Any]:
    return list(reply) if isinstance(reply, list | tuple) else [reply]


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
    calls = _listed(reply)
    if not calls or not all(map(_is_call, calls)):
        return AIMessage(to_json(reply).decode())
    return AIMessage(
        "",
        tool_calls=[
            {"name": item.name, "args": item.arguments, "id": f"call_{place}_{number}"}
            for number, item in enumerate(calls)
        ],
    )
