"""Real replies to slot questions, from the Schema-Guided Dialogue set.

python -m benchmarks.accuracy.slot_replies --data PATH [--part tuning] [--show]
"""

import argparse
import json
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from benchmarks.accuracy.gold_arguments import in_part, share
from cuegraph.ai.calls import JsonSchema, ToolSpec
from cuegraph.nodes.understanding.replies import Ambiguous, Parsed, parse_reply

TODAY = date(2019, 3, 1)  # The day on which every dialogue takes place.


@dataclass(frozen=True)
class SlotReply:
    """`expected` holds, for each slot that the reply fills, its canonical and its spoken form."""

    spec: ToolSpec
    asked: list[str]
    question: str
    reply: str
    known: dict[str, Any]
    expected: dict[str, list[str]]

    def is_right(self, values: dict[str, Any]) -> bool:
        """Every value of the reply, and nothing else that is new."""
        new = {name: value for name, value in values.items() if self.known.get(name) != value}
        needed = {name for name in self.expected if not self.fits(name, self.known.get(name))}
        return needed <= new.keys() and all(self.fits(name, value) for name, value in new.items())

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
            yield SlotReply(spec, asked, system["utterance"], user["utterance"], known, informed)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=("tuning", "held-out", "all"), default="held-out")
    parser.add_argument("--show", action="store_true", help="list what is not read rightly")
    options = parser.parse_args()
    report_code(list(slot_replies(options.data, options.part)), show=options.show)


if __name__ == "__main__":
    main()
