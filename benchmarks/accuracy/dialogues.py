"""Schema-Guided Dialogue as tools, and as the user's turns up to the first service call."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from pathlib import Path
from typing import Any

from benchmarks.accuracy.bench import in_part, shuffled

Json = dict[str, Any]

TODAY = date(2019, 3, 1)
LAST_YES = "Yes."
_NO_PREFERENCE = "dontcare"


@dataclass(frozen=True)
class Intent:
    """One of a service's operations, as a tool."""

    name: str
    description: str
    schema: Json
    writes: bool


@dataclass(frozen=True)
class Dialogue:
    name: str
    service: str
    tools: tuple[Intent, ...]
    messages: tuple[str, ...]
    yeses: frozenset[str]  # the messages that agree, and change nothing
    wanted: Intent
    values: dict[str, str]  # the call's values in the data's canonical form, such as "New York"
    wordings: dict[str, str]  # the same values as the user last put them, such as "NYC"
    results: list[Json]


def dialogues(folder: Path, part: str) -> list[Dialogue]:
    """The fair dialogues in `part`, in an order whose every beginning is a mixed sample.

    The services take turns. Few dialogues open with a write, so those get every fourth place.
    """
    services = json.loads((folder / "schema.json").read_bytes())
    tools = {each["service_name"]: tuple(_intents(each)) for each in services}
    found = [
        dialogue
        for file in folder.glob("dialogues_*.json")
        for record in json.loads(file.read_bytes())
        if (dialogue := _opening(record, tools)) and in_part(dialogue.name, part)
    ]
    found.sort(key=lambda dialogue: shuffled(dialogue.name))
    writes = _services_in_turn(each for each in found if each.wanted.writes)
    lookups = _services_in_turn(each for each in found if not each.wanted.writes)
    return _in_turn([writes, lookups[0::3], lookups[1::3], lookups[2::3]])


def _opening(record: Json, tools: dict[str, tuple[Intent, ...]]) -> Dialogue | None:
    """The dialogue up to its first service call, or None if replaying it would be unfair.

    It is fair if it uses one service, and the annotations show that the user gave every value of
    the call. A value that only the original system proposed is not in the user's turns.
    """
    if len(record["services"]) > 1:
        return None
    [service] = record["services"]
    messages, yeses, given, wordings = [], set(), {}, {}
    for turn in record["turns"]:
        [frame] = turn["frames"]
        if turn["speaker"] == "USER":
            messages.append(turn["utterance"])
            acts = {action["act"] for action in frame["actions"]}
            if "AFFIRM" in acts and "INFORM" not in acts:
                yeses.add(turn["utterance"])
            for action in frame["actions"]:
                if action["act"] == "INFORM":
                    given[action["slot"]] = action["canonical_values"][0]
                    wordings[action["slot"]] = action["values"][0]
        elif call := frame.get("service_call"):
            values = call["parameters"]
            if not values.items() <= given.items():
                return None
            return Dialogue(
                name=f"{service}-{record['dialogue_id']}",
                service=service,
                tools=tools[service],
                messages=tuple(messages),
                yeses=frozenset(yeses),
                wanted=next(t for t in tools[service] if t.name == _snake_case(call["method"])),
                values=values,
                wordings={slot: wordings[slot] for slot in values},
                results=frame["service_results"],
            )
    return None


def _intents(service: Json) -> Iterator[Intent]:
    slots = {slot["name"]: slot for slot in service["slots"]}
    for intent in service["intents"]:
        required, optional = intent["required_slots"], intent["optional_slots"]
        fields = {name: _field(slots[name]) for name in (*required, *optional)}
        for name, default in optional.items():
            if default != _NO_PREFERENCE:
                fields[name]["default"] = _typed(default, fields[name]["type"])
        schema = {"type": "object", "properties": fields, "required": required}
        name = _snake_case(intent["name"])
        yield Intent(name, intent["description"], schema, intent["is_transactional"])


def _field(slot: Json) -> Json:
    """The data has only strings, so the type comes from a slot's choices or its name."""
    name, choices = slot["name"], slot["possible_values"]
    field = {"type": "string", "description": slot["description"]}
    if slot["is_categorical"]:
        if set(choices) == {"True", "False"}:
            return field | {"type": "boolean"}
        kind = "integer" if all(map(str.isdecimal, choices)) else "string"
        return field | {"type": kind, "enum": [_typed(choice, kind) for choice in choices]}
    if formats := {"date", "time"} & set(name.split("_")):
        return field | {"format": min(formats)}
    if name.startswith("number_of_") or name == "stay_length":
        return field | {"type": "integer"}
    return field


def _typed(text: str, kind: str) -> Any:
    return {"integer": int, "boolean": "True".__eq__, "string": str}[kind](text)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


def _services_in_turn(found: Iterable[Dialogue]) -> list[Dialogue]:
    by_service: dict[str, list[Dialogue]] = {}
    for dialogue in found:
        by_service.setdefault(dialogue.service, []).append(dialogue)
    return _in_turn(by_service.values())


def _in_turn(queues: Iterable[list[Dialogue]]) -> list[Dialogue]:
    return [each for row in zip_longest(*queues) for each in row if each]
