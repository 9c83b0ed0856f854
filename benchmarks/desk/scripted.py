"""What the scripted models share: the chat model's interface, second looks and token counts."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel, ModelProfile
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from pydantic_core import to_json

from cuegraph.ai import estimate_tokens
from cuegraph.understanding.judgements import Claim
from cuegraph.understanding.looks import claims_in


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]


class Scripted(BaseChatModel):
    """A model with a context of 128,000 tokens, whose steps a subclass decides."""

    profile: ModelProfile | None = ModelProfile(max_input_tokens=128_000)

    @abstractmethod
    def step(self, messages: list[BaseMessage], tools: str) -> tuple[str, list[Call]]:
        """Its words and its calls. `tools` are the offered tools' schemas, as JSON."""

    @abstractmethod
    def known_calls(self) -> list[Call]:
        """The calls whose values the customer means."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Runnable[Any, AIMessage]:
        return self.bind(tools=to_json(tools).decode())

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        tools, calls = options.get("tools", ""), list[Call]()
        if (claims := claims_in(messages[-1].text)) is not None:
            text = " ".join("meant" if self._is_true(claim) else "wrong" for claim in claims)
        else:
            text, calls = self.step(messages, tools)
        read = estimate_tokens(tools + "".join(message.text for message in messages))
        wrote = estimate_tokens(text + to_json(calls).decode())
        reply = AIMessage(
            text,
            tool_calls=[
                {"name": call.tool, "args": call.arguments, "id": f"call_{number}"}
                for number, call in enumerate(calls)
            ],
            usage_metadata={
                "input_tokens": read,
                "output_tokens": wrote,
                "total_tokens": read + wrote,
            },
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _is_true(self, claim: Claim) -> bool:
        return any(
            claim.value == (arguments.get(claim.field) if claim.field else arguments)
            for tool, arguments in self.known_calls()
            if tool == claim.tool
        )
