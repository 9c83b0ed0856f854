"""One model call: what goes out, and what comes back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic_core import from_json

from cuegraph.ai.calls import ToolCall, ToolSpec
from cuegraph.ai.errors import IncompleteReplyError, RefusalError, TruncatedReplyError
from cuegraph.ai.messages import Json, Message, text_of
from cuegraph.ai.options import LlmOptions

type OnText = Callable[[str], None]

SAMPLING = ("temperature", "top_p", "top_k", "max_tokens")


@dataclass(frozen=True, slots=True)
class Request:
    """`extras` go into the body as they are. With `on_text`, the reply is streamed to it."""

    options: LlmOptions
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    must_call: bool = False
    extras: Json = field(default_factory=dict)
    on_text: OnText | None = None

    @property
    def sampling(self) -> Json:
        """The sampling parameters that are set, in `extras` or else in the options."""
        values = {name: self.extras.get(name, getattr(self.options, name)) for name in SAMPLING}
        return {name: value for name, value in values.items() if value is not None}

    def instructed(self, instruction: str) -> Self:
        """With more text at the end of the system message."""
        first, *rest = self.messages
        if isinstance(first, dict) and first.get("role") == "system":
            instruction = f"{text_of(first)}\n\n{instruction}"
        else:
            rest.insert(0, first)
        return replace(self, messages=[{"role": "system", "content": instruction}, *rest])

    def followed_by(self, *messages: Message) -> Self:
        return replace(self, messages=[*self.messages, *messages])


@dataclass(slots=True)
class Completion:
    """A model's reply. `text` is `raw_text` without the thinking.

    `malformed` holds the ids of calls whose arguments were not a JSON object, with what was sent.
    `message` is the reply as the provider wants it back in a tool loop.
    """

    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish_reason: str = "stop"
    logprobs: list[Json] = field(default_factory=list)
    refusal: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    malformed: dict[str, str] = field(default_factory=dict)
    raw_text: str = field(default="", repr=False)
    message: Message = field(default_factory=dict, repr=False)

    def add_call(self, name: str, arguments: Any, call_id: str | None = None) -> None:
        """Take a call whose arguments are an object, JSON text, or nothing."""
        if not call_id or any(call.id == call_id for call in self.calls):
            call_id = f"call{len(self.calls):05}"  # Mistral takes nine letters and digits only
        parsed = arguments
        if isinstance(arguments, str):
            try:
                parsed = from_json(arguments.strip() or "{}", allow_inf_nan=False)
            except ValueError:
                parsed = arguments
        if not isinstance(parsed, dict | None):
            self.malformed[call_id], parsed = str(arguments), None
        self.calls.append(ToolCall(name, parsed or {}, call_id))

    def raise_if_unfinished(self) -> None:
        if self.refusal or self.finish_reason == "content_filter":
            raise RefusalError(
                f"The model refused: {self.refusal or 'its content filter applied.'}"
            )
        if self.finish_reason == "length":
            raise TruncatedReplyError(
                "The model's reply reached the token limit. Raise max_tokens, or ask for less.",
                self.text,
            )
        if self.finish_reason == "error":
            raise IncompleteReplyError(
                "The endpoint gave up in the middle of the reply.", self.text
            )
