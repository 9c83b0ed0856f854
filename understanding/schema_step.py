"""The model step for an endpoint without native tool calling: the same prompt, answered in JSON."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage
from pydantic_core import from_json, to_json

from cuegraph.ai import ModelHttpError, PromptRunner, ToolCall, ToolSpec
from cuegraph.ai.calls import JsonSchema
from cuegraph.ai.json_text import json_values
from cuegraph.understanding.schemas import per_spec, slim

FORMAT = """\
Reply in JSON: {"calls": [{"tool": NAME, "arguments": {...}}], "say": TEXT}. Either may be empty. \
An argument that was not given is null. The tools:"""


async def step_by_schema(
    runner: PromptRunner,
    messages: Sequence[BaseMessage],
    specs: Sequence[ToolSpec],
    on_text: Callable[[str], None] | None,
) -> tuple[str, list[ToolCall]]:
    """The model's text and calls. Where the server enforces no schema, the prompt alone asks."""
    system, *rest = messages
    prompt = [SystemMessage("\n".join([system.text, "", FORMAT, *map(_listed, specs)])), *rest]
    reader = _TextReader(on_text) if on_text else None
    schema = {"name": "step", "schema": _reply_schema(specs)}
    try:
        enforced = {"type": "json_schema", "json_schema": schema}
        reply = await runner.complete(prompt, on_text=reader, response_format=enforced)
    except ModelHttpError as error:
        if error.status not in (400, 422):
            raise
        reply = await runner.complete(prompt, on_text=reader)
    reply.raise_if_unfinished()

    step = next((it for it in json_values(reply.text) if _is_step(it)), {"say": reply.text})
    calls = [
        ToolCall(call["tool"], _given(call.get("arguments")))
        for call in step.get("calls") or ()
        if isinstance(call, dict) and isinstance(call.get("tool"), str)
    ]
    text = str(step.get("say") or "")
    if reader:
        reader.catch_up(text)
    return text, calls


class _TextReader:
    """Passes on the `say` of a JSON reply while that is still arriving."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._received = ""
        self._sent = 0

    def __call__(self, piece: str) -> None:
        self._received += piece
        with suppress(ValueError):
            step = from_json(self._received, allow_partial="trailing-strings")
            if isinstance(step, dict) and isinstance(step.get("say"), str):
                self.catch_up(step["say"])

    def catch_up(self, text: str) -> None:
        if len(text) > self._sent:
            self._on_text(text[self._sent :])
            self._sent = len(text)


def _is_step(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(("calls", "say"))


def _given(arguments: Any) -> dict[str, Any]:
    named = arguments if isinstance(arguments, dict) else {}
    return {name: value for name, value in named.items() if value is not None}


@per_spec
def _listed(spec: ToolSpec) -> str:
    sent = slim(spec)
    fields = to_json(sent.parameters.get("properties", {})).decode()
    return f"- {sent.name}: {sent.description} {fields}"


def _reply_schema(specs: Sequence[ToolSpec]) -> JsonSchema:
    calls = {"type": "array", "items": {"anyOf": list(map(_call_schema, specs))}, "maxItems": 8}
    return _record({"calls": calls, "say": {"type": "string"}})


@per_spec
def _call_schema(spec: ToolSpec) -> JsonSchema:
    """Every field must be written, if only as null, which makes a small model consider each."""
    fields = slim(spec).parameters.get("properties", {})
    nullable = {name: {"anyOf": [field, {"type": "null"}]} for name, field in fields.items()}
    return _record({"tool": {"const": spec.name}, "arguments": _record(nullable)})


def _record(properties: dict[str, JsonSchema]) -> JsonSchema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
