"""`PromptRunner`, through which every model call goes."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TYPE_CHECKING, Any, Self

from cuegraph.ai.abilities import OLLAMA_CONTEXT_WINDOW
from cuegraph.ai.attachments import AgentDocument, AgentImage, File
from cuegraph.ai.calls import ToolCall, ToolSpec
from cuegraph.ai.completion import Completion, OnText, Request
from cuegraph.ai.conditions import (
    ONE_TOKEN,
    Verdict,
    chance_of_yes,
    verdict_prompt,
    yes_or_no_prompt,
)
from cuegraph.ai.endpoint import Endpoint
from cuegraph.ai.errors import IncompleteReplyError, InvalidLlmReturnTypeError, MalformedCallError
from cuegraph.ai.messages import (
    Message,
    Prompt,
    UserMessage,
    user,
    with_one_system_message,
    with_prompt,
)
from cuegraph.ai.names import default_model, is_local, split_name
from cuegraph.ai.options import LlmOptions, ModelLike
from cuegraph.ai.output_type import ANSWER_TOOL, OutputType, output_type
from cuegraph.ai.structured import StructuredCall
from cuegraph.ai.tool_loop import ToolLoop
from cuegraph.ai.toolbox import RunnerTool, ToolLike, as_tool, tools_of
from cuegraph.runtime.bridge import in_thread, invoke
from cuegraph.runtime.errors import ConfigurationError

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from typing_extensions import TypeForm

    from cuegraph.ai.access import Ai

type Contributor = str | Callable[[], Any]

DEFAULT_CONTEXT_WINDOW = 32_768
LOCAL_CONTEXT_WINDOW = 8_192

_MAY_GIVE_UP = (
    'The input may not hold what is asked for. Decide that first: make "found" true only if the '
    'input itself states it. If it does not, make "found" false and "result" null. Invent nothing.'
)


@dataclass(frozen=True, eq=False)
class PromptRunner:
    """A model with its options, context and tools. Each `with_...` returns a changed copy."""

    _ai: Ai = field(repr=False)
    _chat: BaseChatModel | None = field(repr=False)
    options: LlmOptions
    _contributors: tuple[Contributor, ...] = field(default=(), repr=False)
    _messages: tuple[Message, ...] = field(default=(), repr=False)
    _attachments: UserMessage = field(default=UserMessage(), repr=False)
    _tools: tuple[RunnerTool, ...] = field(default=(), repr=False)
    _generate_examples: bool | None = field(default=None, repr=False)

    def with_llm(self, model: ModelLike) -> Self:
        chat, options = self._ai._choose(model)
        return replace(self, _chat=chat, options=options)

    def with_options(self, **changes: Any) -> Self:
        """Override fields of `LlmOptions`. To change the model or its address, use `with_llm`."""
        if moving := changes.keys() & {"model", "role", "base_url"}:
            raise ConfigurationError(f"Set {moving.pop()} through with_llm(LlmOptions(...)).")
        return replace(self, options=self.options.replace(**changes))

    def with_temperature(self, temperature: float) -> Self:
        return self.with_options(temperature=temperature)

    def with_max_tokens(self, max_tokens: int) -> Self:
        return self.with_options(max_tokens=max_tokens)

    def with_prompt_contributor(self, contributor: Contributor) -> Self:
        """Add to the system message: text, or a function that gives it anew for each prompt."""
        return replace(self, _contributors=(*self._contributors, contributor))

    def with_message(self, message: Message | str) -> Self:
        return self.with_messages([user(message) if isinstance(message, str) else message])

    def with_messages(self, messages: Iterable[Message]) -> Self:
        """Put earlier messages before the prompt."""
        return replace(self, _messages=(*self._messages, *messages))

    def with_image(self, image: AgentImage | File) -> Self:
        return replace(self, _attachments=self._attachments.image(image))

    def with_images(self, *images: AgentImage | File) -> Self:
        return reduce(type(self).with_image, images, self)

    def with_document(self, document: AgentDocument | File) -> Self:
        return replace(self, _attachments=self._attachments.document(document))

    def with_tool(self, tool: ToolLike) -> Self:
        """Offer a function, a LangChain tool or a subagent."""
        return self._with_tools([as_tool(tool)])

    def with_tool_object(self, owner: object) -> Self:
        """Offer the object's methods that are marked `@llm_tool`."""
        return self._with_tools(tools_of(owner))

    def with_tool_group(self, name: str) -> Self:
        return self._with_tools(map(as_tool, self._ai._tool_group(name)))

    def with_generate_examples(self, generate: bool) -> Self:
        """Show a made-up value of the type. By default, only where no schema is enforced."""
        return replace(self, _generate_examples=generate)

    def creating[T](self, kind: TypeForm[T]) -> Creating[T]:
        return Creating(self, output_type(kind))

    def rendering(self, template: str) -> Rendering:
        return Rendering(self, template)

    @property
    def chat_model(self) -> BaseChatModel | None:
        """The LangChain object that the model was given as, if it was."""
        return self._chat

    @property
    def context_window(self) -> int:
        """The option if set, else what is known of the model so far, else a default.

        A server is asked for its size before the first call, or at `has_native_tools()`.
        """
        known = self._ai._connections.known(self._chat, self.options)
        profile = getattr(self._chat, "profile", None) or {}
        own = getattr(self._chat, "num_ctx", None) or profile.get("max_input_tokens")
        if window := self.options.context_window or (known.context_window if known else own):
            return window
        name = self.options.model or default_model() if self._chat is None else None
        if split_name(name)[0] == "ollama" and not known:
            return OLLAMA_CONTEXT_WINDOW
        return LOCAL_CONTEXT_WINDOW if is_local(name) else DEFAULT_CONTEXT_WINDOW

    async def generate_text(self, prompt: Prompt) -> str:
        return await self._text(await self._request(prompt))

    async def stream_text(self, prompt: Prompt) -> AsyncGenerator[str]:
        """The reply in pieces. One that is cut short or refused ends in an error."""
        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        request = await self._request(prompt, on_text=pieces.put_nowait)
        # In a task of its own, the call's timeout and span do not reach into the reader's code.
        call = asyncio.create_task(self._text(request))
        call.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (piece := await pieces.get()) is not None:
                yield piece
            call.result()
        finally:
            if call.cancel():
                await asyncio.wait([call])
            if not call.cancelled():
                call.exception()  # a reader who left early does not want it logged

    async def create_object[T](self, prompt: Prompt, kind: TypeForm[T]) -> T:
        """A valid value of any type that Pydantic validates, after one correction at most."""
        return await self.creating(kind).from_prompt(prompt)

    async def create_object_if_possible[T](self, prompt: Prompt, kind: TypeForm[T]) -> T | None:
        """None when the input does not allow the value, or the model's stays invalid."""
        runner = self.with_prompt_contributor(_MAY_GIVE_UP)
        try:
            return await Creating[T](runner, output_type(kind, optional=True)).from_prompt(prompt)
        except InvalidLlmReturnTypeError:
            return None

    async def evaluate_condition(
        self, condition: str, context: str, threshold: float = 0.8
    ) -> bool:
        """True only if the model finds it true, with a confidence of `threshold` or more."""
        if not 0 <= threshold <= 1:
            raise ConfigurationError(f"threshold must be between 0 and 1, not {threshold}.")
        # What a small model says of its own confidence is noise; its token probabilities are not.
        if not self._tools and await self.gives_probabilities():
            answer = await self.complete(yes_or_no_prompt(condition, context), **ONE_TOKEN)
            if (chance := chance_of_yes(answer)) is not None:
                return chance > 0.5 and chance >= threshold
        verdict = await self.create_object(verdict_prompt(condition, context), Verdict)
        return verdict.result and verdict.confidence >= threshold

    async def has_native_tools(self) -> bool:
        """True until the endpoint has shown otherwise."""
        return (await self._endpoint()).has_native_tools(self.options)

    async def gives_probabilities(self) -> bool:
        """Whether the server is llama.cpp, which takes `logprobs` and `grammar` in `complete`."""
        return (await self._endpoint()).abilities.gives_probabilities

    async def request_calls(self, prompt: Prompt, specs: Sequence[ToolSpec]) -> list[ToolCall]:
        """The calls that the model wants, from one native tool call. Nothing is run or checked."""
        return (await self.offer_tools(prompt, specs)).calls

    async def offer_tools(
        self, prompt: Prompt, specs: Sequence[ToolSpec], *, on_text: OnText | None = None
    ) -> Completion:
        """`request_calls` with the rest of the reply. Its text is streamed to `on_text`."""
        endpoint = await self._endpoint()
        completion = await endpoint.complete(await self._request(prompt, specs, on_text))
        completion.raise_if_unfinished()
        for call in completion.calls:
            if call.id in completion.malformed:
                raise MalformedCallError(
                    f"The model's arguments for {call.name} are not valid JSON."
                )
        return completion

    async def complete(
        self, prompt: Prompt, *, on_text: OnText | None = None, **body: Any
    ) -> Completion:
        """One call, with more fields for its body. Judging the finish reason is up to you."""
        endpoint = await self._endpoint()
        return await endpoint.complete(
            replace(await self._request(prompt, (), on_text), extras=body)
        )

    def _with_tools(self, added: Iterable[RunnerTool]) -> Self:
        tools, names = (*self._tools, *added), {ANSWER_TOOL}
        for tool in tools:
            if tool.spec.name in names:
                raise ConfigurationError(f"The tool name '{tool.spec.name}' is taken. Rename one.")
            names.add(tool.spec.name)
        return replace(self, _tools=tools)

    async def _endpoint(self) -> Endpoint:
        return await self._ai._connections.endpoint(self._chat, self.options)

    async def _request(
        self, prompt: Prompt, tools: Sequence[ToolSpec] = (), on_text: OnText | None = None
    ) -> Request:
        context = [self.options.persona or ""]
        for contributor in self._contributors:
            text = contributor if isinstance(contributor, str) else await invoke(contributor)
            context.append("" if text is None else str(text))
        messages = with_prompt(self._messages, self._attachments, prompt)
        return Request(
            self.options, with_one_system_message(context, messages), tools, on_text=on_text
        )

    def _tool_loop(self, endpoint: Endpoint) -> ToolLoop | None:
        if not self._tools:
            return None
        return ToolLoop(endpoint, self._tools, self._ai.validation_context, self.context_window)

    async def _text(self, request: Request) -> str:
        endpoint = await self._endpoint()
        loop = self._tool_loop(endpoint)
        request, answer = await loop.run(request) if loop else (request, None)
        completion = answer or await endpoint.complete(request)
        completion.raise_if_unfinished()
        if not completion.text.strip():
            raise IncompleteReplyError(f"{endpoint.model} gave an empty reply.")
        return completion.text

    async def _create(self, prompt: Prompt, output: OutputType) -> Any:
        endpoint = await self._endpoint()
        call = StructuredCall(
            endpoint, output, self._ai.validation_context, with_sample=self._generate_examples
        )
        return await call.create(await self._request(prompt), self._tool_loop(endpoint))


@dataclass(frozen=True)
class Creating[T]:
    """Creates values of one type, guided by examples."""

    _runner: PromptRunner
    _output: OutputType

    def with_example(self, description: str, value: T) -> Self:
        runner = self._runner.with_prompt_contributor(
            f"Example ({description}):\n{self._output.dump(value)}"
        )
        return replace(self, _runner=runner.with_generate_examples(bool(runner._generate_examples)))

    async def from_prompt(self, prompt: Prompt) -> T:
        value: T = await self._runner._create(prompt, self._output)
        return value


@dataclass(frozen=True)
class Rendering:
    """Runs the prompt that a template gives for some values."""

    _runner: PromptRunner
    _template: str

    async def generate_text(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> str:
        return await self._runner.generate_text(await self._prompt(values, more))

    async def create_object[T](
        self, kind: TypeForm[T], values: Mapping[str, Any] | None = None, /, **more: Any
    ) -> T:
        return await self._runner.create_object(await self._prompt(values, more), kind)

    async def _prompt(self, values: Mapping[str, Any] | None, more: Mapping[str, Any]) -> str:
        templates = self._runner._ai._templates
        return await in_thread(templates.render, self._template, {**(values or {}), **more})
