"""The model step without native tool calling: the same prompt, answered in JSON.

Left free to answer in prose, a small model mostly does. So here a reply is one more call.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage
from pydantic_core import from_json, to_json

from cuegraph.ai import ModelHttpError, PromptRunner, ToolCall, ToolSpec
from cuegraph.ai.calls import JsonSchema
from cuegraph.ai.json_text import json_values
from cuegraph.runtime.bridge import in_thread
from cuegraph.tools.calculator import calculate
from cuegraph.understanding.odds import judge_change_told, judge_giving_up
from cuegraph.understanding.parsers.moments import readings_in
from cuegraph.understanding.prompt import Situation
from cuegraph.understanding.schemas import per_spec, slim
from cuegraph.understanding.steering import AGREE, DROP, FIND, GO_ON

FORMAT = """\
Write only JSON. Fill in each argument that the user has given anywhere in the conversation. Every \
other is null: never make one up. If a tool find_gym takes city, day, hour and sauna, then \
"Any gyms open at half past 7 in the evening?" gives
{"calls": [{"name": "find_gym", "arguments": {"city": null, "day": null, "hour": "19:30", \
"sauna": null}}]}"""
REPLY = ToolSpec(
    "reply_to_user",
    "Tell the user what the results say, or answer a greeting or thanks.",
    {"type": "object", "properties": {"text": {"type": "string"}}},
)
MOST_CALLS = 6
OWN_TOKENS = 500  # what this step adds to the prompt, beside the tools
# A small model would rather invent a value than write null, and indented JSON takes it twice as
# long. llama.cpp takes tokens as text.
BIAS = {"logit_bias": [[" null", 2.5], ['{"', 5]]}
# Without this, it makes the calls that gave the results again.
RESULTS_ARE_IN = (
    f"Those calls are done. Now call {REPLY.name} with a short answer from their results, "
    "unless another tool is needed."
)
A_CALL_FAILED = (
    "A call failed and changed nothing. Call again with the right values, looking them up first "
    "if need be. If that cannot help, tell the user why it failed."
)


async def step_by_schema(
    runner: PromptRunner,
    situation: Situation,
    room: int,
    specs: Sequence[ToolSpec],
    on_text: Callable[[str], None] | None,
) -> tuple[str, list[ToolCall]]:
    """The model's text and calls. A small one gets a look before it drops or claims anything."""
    specs = [spec for spec in specs if spec not in (FIND, GO_ON)]  # too much for a small model
    is_small = await runner.gives_probabilities()
    may_claim = is_small and bool(situation.open_requests)
    read = partial(_read, has_news=bool(situation.results or situation.is_a_reply))
    reader = _TextReader(on_text, read) if on_text else None
    prompt, schema = await _prompt(situation, room, specs), _schema(situation, specs)
    reply = await _complete(runner, prompt, schema, None if may_claim else reader)

    steps = [it for it in json_values(reply) if isinstance(it, dict) and "calls" in it]
    text, calls = read(steps[0]) if steps else (reply, [])
    only_drops = situation.is_a_reply and not text and [it.name for it in calls] == [DROP.name]
    if is_small and only_drops and not await judge_giving_up(runner, situation):
        without_dropping = replace(situation, is_a_reply=False)
        return await step_by_schema(runner, without_dropping, room, specs, on_text)
    if text and may_claim and await judge_change_told(runner, text):
        text = ""
    if reader:
        reader.catch_up(text)
    return text, calls


async def _prompt(situation: Situation, room: int, specs: Sequence[ToolSpec]) -> list[BaseMessage]:
    notes = list(situation.notes)
    if situation.has_findings:
        notes.append(A_CALL_FAILED if "failed" in situation.results[-1] else RESULTS_ARE_IN)
    elif any(map(_takes_a_date, specs)):
        notes += await in_thread(_dates_in, situation)
    # Shown the values so far, a small model copies them, and misses what the user has changed.
    system, *rest = replace(situation, open_requests=(), notes=notes).messages(room - OWN_TOKENS)
    listed = ["Tools:", *map(_listed, [*specs, REPLY])]
    parts = [FORMAT, _calendar(situation.now.date()), "\n".join(listed)]
    return [SystemMessage("\n\n".join([system.text, *parts])), *rest]


async def _complete(
    runner: PromptRunner, prompt: list[BaseMessage], schema: JsonSchema, reader: _TextReader | None
) -> str:
    """Where the server enforces no schema, the prompt alone asks."""
    bias = BIAS if await runner.gives_probabilities() else {}
    try:
        enforced = {"type": "json_schema", "json_schema": {"name": "step", "schema": schema}}
        reply = await runner.complete(
            prompt, on_text=reader, response_format=enforced, temperature=0, **bias
        )
    except ModelHttpError as error:
        if error.status not in (400, 422):
            raise
        reply = await runner.complete(prompt, on_text=reader)
    reply.raise_if_unfinished()
    return reply.text


def _read(step: Any, *, has_news: bool) -> tuple[str, list[ToolCall]]:
    """With no news to tell, words after a call could only claim what has not happened yet."""
    texts: list[str] = []
    calls: list[ToolCall] = []
    listed = step.get("calls") if isinstance(step, dict) else None
    for call in listed if isinstance(listed, list) else ():
        if not (isinstance(call, dict) and isinstance(call.get("name"), str)):
            continue
        arguments = call["arguments"] if isinstance(call.get("arguments"), dict) else {}
        given = {name: value for name, value in arguments.items() if value is not None}
        if call["name"] != REPLY.name:
            calls.append(ToolCall(call["name"], given))
        elif has_news or not calls:
            texts.append(str(given.get("text", "")))
    return "\n\n".join(texts), calls


class _TextReader:
    """Passes on the text of a JSON reply while that is still arriving."""

    def __init__(
        self, on_text: Callable[[str], None], read: Callable[[Any], tuple[str, Any]]
    ) -> None:
        self._on_text = on_text
        self._read = read
        self._received = ""
        self._sent = 0

    def __call__(self, piece: str) -> None:
        self._received += piece
        with suppress(ValueError):
            so_far = from_json(self._received, allow_partial="trailing-strings")
            self.catch_up(self._read(so_far)[0])

    def catch_up(self, text: str) -> None:
        if len(text) > self._sent:
            self._on_text(text[self._sent :])
            self._sent = len(text)


def _calendar(today: date) -> str:
    """A small model cannot count days, but it can look them up, to the end of next week."""
    near = ["today", "tomorrow", "the day after tomorrow", *["next"] * 5]
    lines = ["Dates:"]
    for ahead in range(14 - today.weekday()):
        day = today + timedelta(ahead)
        names = [f"{near[ahead]} {day:%A}"] if ahead < len(near) else []
        if today.weekday() + ahead >= 7:
            names.append(f"{day:%A} next week")
        lines.append(f"{', '.join(names)}: {day}")
    return "\n".join(lines)


def _dates_in(situation: Situation) -> list[str]:
    """Given a calendar, a small model picks one of its days even for a date that lies outside."""
    readings = readings_in(situation.message, situation.conventions)
    days = [it.values[0] for it in readings if len(it.values) == 1]
    today = situation.now.date()
    return [
        f"The message names {it:%B} {it.day}: {it}"
        for it in days
        if type(it) is date and it > today
    ]


@per_spec
def _takes_a_date(spec: ToolSpec) -> bool:
    return any(
        it.get("format") == "date" for it in slim(spec).parameters.get("properties", {}).values()
    )


@per_spec
def _listed(spec: ToolSpec) -> str:
    sent = slim(spec)
    fields = sent.parameters.get("properties", {})
    lines = [
        f"  {name} ({_kind(field)}) {field.get('description', '')}"
        for name, field in fields.items()
    ]
    return "\n".join([f"- {sent.name}: {sent.description}", *map(str.rstrip, lines)])


def _kind(field: JsonSchema) -> str:
    """A field's type in few tokens."""
    if "enum" in field:
        return " | ".join(str(value) for value in field["enum"] if value is not None)
    if field.keys() <= {"type", "format", "description"}:
        kind = field.get("format", field.get("type", "any"))
        return {"date": "YYYY-MM-DD", "time": "HH:MM, 24-hour"}.get(str(kind), str(kind))
    return to_json({key: value for key, value in field.items() if key != "description"}).decode()


def _schema(situation: Situation, specs: Sequence[ToolSpec]) -> JsonSchema:
    """A reply's form, which allows only the calls that make sense now."""
    ruled_out = {
        AGREE.name: not situation.may_agree,
        DROP.name: not situation.is_a_reply,
        calculate.name: not situation.results,
    }
    call = {"anyOf": [_call_schema(it) for it in (*specs, REPLY) if not ruled_out.get(it.name)]}
    return _record(
        {"calls": {"type": "array", "items": call, "minItems": 1, "maxItems": MOST_CALLS}}
    )


@per_spec
def _call_schema(spec: ToolSpec) -> JsonSchema:
    """Every field must be written, if only as null, which makes a small model consider each."""
    fields = slim(spec).parameters.get("properties", {})
    nullable = {name: {"anyOf": [_enforced(it), {"type": "null"}]} for name, it in fields.items()}
    return _record({"name": {"const": spec.name}, "arguments": _record(nullable)})


def _enforced(field: JsonSchema) -> JsonSchema:
    """The field less its limits, which would force the model to change a value that breaks them."""
    if field.get("format") == "time":  # JSON Schema's own form demands a time zone
        return {"type": "string", "pattern": "^[0-2][0-9]:[0-5][0-9]$"}
    kept: JsonSchema = {key: field[key] for key in ("type", "enum") if key in field}
    if field.get("format") == "date":
        kept["format"] = "date"
    if "items" in field:
        kept["items"] = _enforced(field["items"])
    if "properties" in field:
        kept["properties"] = {name: _enforced(it) for name, it in field["properties"].items()}
    return kept


def _record(properties: dict[str, JsonSchema]) -> JsonSchema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
