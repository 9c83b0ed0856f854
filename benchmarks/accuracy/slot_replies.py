"""Real replies to slot questions, from the Schema-Guided Dialogue set.

python -m benchmarks.accuracy.slot_replies --data PATH [--model local] [--part tuning] [--show]
"""

import argparse
import asyncio
import json
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time as time_of_day
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal
from unittest.mock import patch

from pydantic import Field, create_model

from benchmarks.accuracy.gold_arguments import in_part, share
from cuegraph import Ask, Assistant, LlmOptions, Plugin, Result
from cuegraph.ai.calls import JsonSchema, ToolSpec
from cuegraph.testing import ScriptedModel, call
from cuegraph.understanding.replies import Ambiguous, Parsed, parse_reply

TODAY = date(2019, 3, 1)  # The day on which every dialogue takes place.
KINDS = {"string": str, "integer": int, "boolean": bool, "date": date, "time": time_of_day}


@dataclass(frozen=True)
class SlotReply:
    """`expected` holds, for each slot that the reply fills, its canonical and its spoken form."""

    spec: ToolSpec
    others: list[ToolSpec]
    asked: list[str]
    question: str
    reply: str
    known: dict[str, Any]
    expected: dict[str, list[str]]

    def is_right(self, values: dict[str, Any]) -> bool:
        """Every value of the reply, and nothing else that is new."""
        return not self.has_wrong(values) and all(
            self.fits(name, values.get(name, self.known.get(name))) for name in self.expected
        )

    def has_wrong(self, values: dict[str, Any]) -> bool:
        return any(
            value not in self.as_known(name) and not self.fits(name, value)
            for name, value in values.items()
        )

    def as_known(self, name: str) -> tuple[Any, ...]:
        """The value so far. A time comes back from a tool with its seconds."""
        return (self.known[name], f"{self.known[name]}:00") if name in self.known else ()

    def fits(self, name: str, value: Any) -> bool:
        text = str(value).casefold()
        if self.spec.parameters["properties"][name].get("format") == "time":
            text = text[:5]
        return text in [form.casefold() for form in self.expected.get(name, ())]


def field_of(slot: dict[str, Any]) -> JsonSchema:
    """The set has strings only, so each slot gets the type that a tool's author would give it."""
    name, values = slot["name"], slot["possible_values"]
    field = {"title": name, "description": slot["description"], "type": "string"}
    if sorted(values) == ["False", "True"]:
        return field | {"type": "boolean"}
    if name.startswith("number_of") or name == "stay_length" or "".join(values).isdigit():
        return field | {"type": "integer"}
    if name.split("_")[-1] in ("date", "time"):
        return field | {"format": name.split("_")[-1]}
    return field | {"enum": values} if slot["is_categorical"] else field


def specs_of(data: Path) -> dict[tuple[str, str], ToolSpec]:
    specs = {}
    for service in json.loads((data / "sgd/schema.json").read_bytes()):
        fields = {slot["name"]: field_of(slot) for slot in service["slots"]}
        for intent in service["intents"]:
            names = [*intent["required_slots"], *intent["optional_slots"]]
            schema = {"type": "object", "properties": {name: fields[name] for name in names}}
            schema["required"] = intent["required_slots"]
            spec = ToolSpec(intent["name"], intent["description"], schema)
            specs[service["service_name"], intent["name"]] = spec
    return specs


def typed(text: str, field: JsonSchema) -> Any:
    if field["type"] == "boolean":
        return text == "True"
    return int(text) if field["type"] == "integer" else text


def slot_replies(data: Path, part: str) -> Iterator[SlotReply]:
    specs = specs_of(data)
    for path in sorted(data.glob("sgd/dialogues_*.json")):
        for dialogue in json.loads(path.read_bytes()):
            if in_part(dialogue["dialogue_id"], part):
                yield from _replies(dialogue["turns"], specs)


def _replies(turns: list[Any], specs: dict[tuple[str, str], ToolSpec]) -> Iterator[SlotReply]:
    said: dict[str, str] = {}
    for system, user in zip([None, *turns[1::2]], turns[::2], strict=False):
        frame = user["frames"][-1]
        informed = {
            action["slot"]: action["canonical_values"] + action["values"]
            for action in frame["actions"]
            if action["act"] == "INFORM" and action["values"] != ["dontcare"]
        }
        actions = system["frames"][0]["actions"] if system else []
        if asked := [action["slot"] for action in actions if action["act"] == "REQUEST"]:
            spec = specs[frame["service"], frame["state"]["active_intent"]]
            fields = spec.parameters["properties"]
            known = {name: typed(said[name], fields[name]) for name in fields if name in said}
            asked.sort(key=list(fields).index)
            others = [
                other
                for (service, _), other in specs.items()
                if service == frame["service"] and other is not spec
            ]
            question, reply = system["utterance"], user["utterance"]
            yield SlotReply(spec, others, asked, question, reply, known, informed)
        said |= {name: forms[0] for name, forms in informed.items()}


def by_code(case: SlotReply) -> Parsed | Ambiguous | None:
    return parse_reply(case.reply, case.spec.parameters["properties"][case.asked[0]], today=TODAY)


def report_code(cases: list[SlotReply], *, show: bool) -> None:
    parsed = [(case, by_code(case)) for case in cases]
    taken = [(case, found.value) for case, found in parsed if isinstance(found, Parsed)]
    share("Taken without a model", [isinstance(found, Parsed) for _, found in parsed])
    single = [isinstance(found, Parsed) for case, found in parsed if len(case.asked) == 1]
    share("  of replies to a question about one slot", single)
    share("  of those taken, wrong", [not c.is_right({c.asked[0]: value}) for c, value in taken])
    share("Asked again as ambiguous", [isinstance(found, Ambiguous) for _, found in parsed])
    times = []
    for case in cases:
        started = time.process_time()
        by_code(case)
        times.append((time.process_time() - started) * 1e6)
    print(f"CPU a reply: median {statistics.median(times):.0f} µs")
    for case, found in parsed if show else ():
        if not (isinstance(found, Parsed) and case.is_right({case.asked[0]: found.value})):
            print(case.asked, repr(case.reply), found, {k: v[0] for k, v in case.expected.items()})


def report_other_requests(data: Path) -> None:
    """CLINC150's requests, sent as if they were the reply to "Which city?"."""
    intents = json.loads((data / "clinc150/intents.json").read_bytes())
    city = {"type": "string", "title": "City"}
    found = [parse_reply(text, city, today=TODAY) for text, _ in intents["val"]]
    share("Other requests taken as a city", [one is not None for one in found])


def plugin_for(case: SlotReply, runs: list[dict[str, Any]]) -> Plugin:
    """The service's tools. The one in use asks the dialogue's question, then notes its values."""
    fields: dict[str, Any] = {}
    for name, field in case.spec.parameters["properties"].items():
        kind = (
            Literal[*field["enum"]]
            if "enum" in field
            else KINDS[field.get("format", field["type"])]
        )
        described = Annotated[kind, Field(description=field["description"])]
        asks = name == case.asked[0]
        fields[name] = (
            (Annotated[described, Ask(case.question)], ...) if asks else (described, None)
        )

    def handle(request: Any) -> Result:
        runs.append(request.model_dump(mode="json", exclude_none=True))
        return Result.answer("Done.")

    handle.__annotations__["request"] = create_model("Request", **fields)
    plugin = Plugin("service", domain="sgd")
    plugin.add(handle, name=case.spec.name, description=case.spec.description)
    for spec in case.others:
        details = {"name": spec.name, "description": spec.description, "schema": spec.parameters}
        plugin.add(lambda _: Result.answer("Something else."), **details)
    return plugin


async def through_assistant(case: SlotReply, model: str | LlmOptions) -> tuple[dict[str, Any], int]:
    """What the tool gets after the reply, and the model calls that it took."""
    runs: list[dict[str, Any]] = []
    plugins = [plugin_for(case, runs)]
    known = {name: value for name, value in case.known.items() if name != case.asked[0]}
    with TemporaryDirectory() as data, patch("cuegraph.nodes.turn.live.date") as clock:
        clock.today.return_value = TODAY
        # A script brings the conversation to the question, so the model reads only the reply.
        script = ScriptedModel(call(case.spec.name, **known))
        async with Assistant(plugins, model=script, data=data) as assistant:
            opening = ", ".join(
                f"{name.replace('_', ' ')} {value}" for name, value in known.items()
            )
            asking = await assistant.ask(f"Hello. {opening}", thread="t")
        assert asking.question and asking.question.field == case.asked[0], asking
        async with Assistant(plugins, model=model, data=data) as assistant:
            reply = await assistant.ask(case.reply, thread="t")
    return runs[0] if runs else {}, reply.usage.model_calls


async def report_assistant(cases: list[SlotReply], model: str | LlmOptions, *, show: bool) -> None:
    right, aided, unaided = [], [], []
    for case in cases:
        values, calls = await through_assistant(case, model)
        right.append(case.is_right(values))
        if calls:
            aided.append(right[-1])
        elif values:
            unaided.append((case.has_wrong(values), right[-1]))
        if show and not right[-1]:
            print(case.asked, repr(case.reply), values, calls, flush=True)
    share("Read rightly through Assistant", right)
    share("  of those that took a model call", aided)
    share("Taken with no model call, with a wrong value", [wrong for wrong, _ in unaided])
    share("  with a value missed", [not wrong and not ok for wrong, ok in unaided])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=("tuning", "held-out", "all"), default="held-out")
    parser.add_argument("--model", help="also read each reply through Assistant, e.g. on 'local'")
    parser.add_argument("--show", action="store_true", help="list what is not read rightly")
    options = parser.parse_args()
    cases = list(slot_replies(options.data, options.part))
    report_code(cases, show=options.show and not options.model)
    report_other_requests(options.data)
    if options.model:
        model = LlmOptions(model=options.model, native_tools=False, timeout=600)
        asyncio.run(report_assistant(cases, model, show=options.show))


if __name__ == "__main__":
    main()
