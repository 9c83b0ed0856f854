"""Asks for a typed value: by JSON Schema, by tool call or by prompt, with one correction."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from cuegraph.ai.completion import Completion, Request
from cuegraph.ai.endpoint import Endpoint, is_rejection
from cuegraph.ai.errors import InvalidLlmReturnTypeError, ModelError, ToolsUnsupportedError
from cuegraph.ai.messages import assistant, user
from cuegraph.ai.options import OutputMode
from cuegraph.ai.output_type import ANSWER_TOOL, OutputType
from cuegraph.ai.thinking import data_without_thinking
from cuegraph.ai.tool_loop import ToolLoop

_MODES: tuple[OutputMode, ...] = ("json_schema", "tool")  # the best first; a prompt always works
_BLAMES_MODE = re.compile(r"response.format|schema|grammar|structured|guided|tool|function", re.I)
_BLAMES_THIS_SCHEMA = re.compile(
    r"invalid schema|schema conversion|parse grammar|too (many|c)", re.I
)


class StructuredCall:
    def __init__(
        self,
        endpoint: Endpoint,
        output: OutputType,
        context: Mapping[str, Any],
        *,
        with_sample: bool | None,
    ) -> None:
        self._endpoint = endpoint
        self._output = output
        self._context = context
        self._with_sample = with_sample
        self._refused = endpoint.abilities.lacking

    async def create(self, request: Request, loop: ToolLoop | None) -> Any:
        if self._with_sample:
            request = request.instructed(self._sample_text)
        request, answer = await loop.run(request, self._output) if loop else (request, None)
        completion = answer or await self._ask(request)
        try:
            return await self._parse(completion)
        except InvalidLlmReturnTypeError as error:
            violations = "".join(f"\n- {violation}" for violation in error.violations)
            correction = f"That is not valid:{violations}\nGive the whole answer again, corrected."
            request = request.followed_by(assistant(error.output or "(nothing)"), user(correction))
        return await self._parse(await self._ask(request))

    async def _parse(self, completion: Completion) -> Any:
        completion.raise_if_unfinished()
        outputs = [
            completion.malformed.get(call.id) or to_json(call.arguments).decode()
            for call in completion.calls
            if call.name == ANSWER_TOOL
        ]
        output = "\n".join(outputs) or data_without_thinking(completion.raw_text)
        return await self._output.parse(output, self._context)

    async def _ask(self, request: Request) -> Completion:
        """Use the best mode that the endpoint takes, and remember for a while what it refused."""
        if chosen := request.options.structured_output:
            return await self._endpoint.complete(self._in_mode(chosen, request))
        to_remember = []
        for mode in (mode for mode in _MODES if mode not in self._refused):
            try:
                completion = await self._endpoint.complete(self._in_mode(mode, request))
                break
            except ModelError as error:
                if not _rejects_mode(error):
                    raise
                self._refused.add(mode)
                if not _BLAMES_THIS_SCHEMA.search(str(error)):
                    to_remember.append(mode)
        else:
            completion = await self._endpoint.complete(self._in_mode("prompt", request))
        self._endpoint.abilities.note_refused(to_remember)
        return completion

    def _in_mode(self, mode: OutputMode, request: Request) -> Request:
        output = self._output
        if mode == "tool":
            return replace(request, tools=[output.answer_tool], must_call=True)
        if mode == "prompt":
            request = request.instructed(output.instruction)
            return request.instructed(self._sample_text) if self._with_sample is None else request
        if not self._endpoint.abilities.is_openai:  # the others enforce a schema unseen
            request = request.instructed(output.strict_instruction)
        return replace(request, extras={"response_format": output.response_format})

    @property
    def _sample_text(self) -> str:
        return f"An example of the form only, with placeholder values:\n{self._output.sample}"


def _rejects_mode(error: ModelError) -> bool:
    if isinstance(error, ToolsUnsupportedError):
        return True
    return is_rejection(error) and bool(_BLAMES_MODE.search(str(error)))
