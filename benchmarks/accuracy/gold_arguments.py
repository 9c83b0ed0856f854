"""The check on values in both directions: right values pass, and swapped ones are doubted.

python -m benchmarks.accuracy.gold_arguments --data PATH [--part tuning] [--show]
"""

import argparse
import hashlib
import json
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.accuracy.routing_cases import _rows as read_rows, _spec as spec_of
from cuegraph.ai.calls import JsonSchema, ToolSpec
from cuegraph.understanding.evidence import Conventions, Doubt, Evidence

CATEGORIES = (
    "simple_python",
    "multiple",
    "parallel",
    "parallel_multiple",
    "live_simple",
    "live_multiple",
)
# Each set has its own present.
BFCL = Conventions("en", None, datetime(2023, 3, 1, tzinfo=UTC))
SGD = Conventions("en", None, datetime(2019, 3, 1, tzinfo=UTC))
AIRLINE = Conventions("en", None, datetime(2024, 5, 15, 15, tzinfo=UTC))


@dataclass(frozen=True)
class GoldCall:
    """A right call, with what had been written and returned before it."""

    arguments: dict[str, Any]
    fields: dict[str, JsonSchema]
    written: list[str]
    data: list[Any]
    conventions: Conventions

    def doubts(self, arguments: dict[str, Any] | None = None) -> dict[str, list[Doubt]]:
        """The doubted fields, of these arguments or else of the right ones."""
        evidence = Evidence(self.written, self.data, self.conventions)
        return {
            name: doubts
            for name, value in (arguments or self.arguments).items()
            if (doubts := evidence.doubts(value, {"title": name} | self.fields.get(name, {})))
        }


@dataclass(frozen=True)
class GoldCase:
    """`calls` holds each tool with the values that BFCL accepts; "" means "may be left out"."""

    id: str
    texts: list[str]
    calls: list[tuple[ToolSpec, dict[str, list[Any]]]]

    def gold_calls(self) -> list[GoldCall]:
        return [
            GoldCall(written(accepted), spec.parameters["properties"], self.texts, [], BFCL)
            for spec, accepted in self.calls
        ]


def in_part(case_id: str, part: str) -> bool:
    # The first byte cannot split BFCL: it chose the half that the data folder holds.
    held_out = hashlib.sha256(case_id.encode()).digest()[1] % 2
    return part in ("all", "held-out" if held_out else "tuning")


def gold_cases(data: Path, part: str) -> Iterator[GoldCase]:
    for category in CATEGORIES:
        answers = {row["id"]: row for row in read_rows(data / f"bfcl/{category}.answers.jsonl")}
        for row in read_rows(data / f"bfcl/{category}.jsonl"):
            if in_part(row["id"], part):
                specs = {function["name"]: spec_of(function) for function in row["function"]}
                gold = answers[row["id"]]["ground_truth"]
                calls = [(specs[name], values) for call in gold for name, values in call.items()]
                texts = [message["content"] for message in row["question"][0]]
                yield GoldCase(row["id"], texts, calls)


def written(accepted: Any) -> Any:
    """The first accepted value of each field that may not be left out."""
    if isinstance(accepted, dict):
        listed = {key: each if isinstance(each, list) else [each] for key, each in accepted.items()}
        return {name: written(each[0]) for name, each in listed.items() if each and "" not in each}
    return [written(item) for item in accepted] if isinstance(accepted, list) else accepted


def same(got: Any, gold: Any) -> bool:
    if isinstance(gold, dict) and isinstance(got, dict):
        listed = {key: each if isinstance(each, list) else [each] for key, each in gold.items()}
        return all(is_right(got, key, values) for key, values in listed.items())
    if isinstance(gold, list) and isinstance(got, list):
        return len(got) == len(gold) and all(map(same, got, gold, strict=True))
    return bool(got == gold or got == [gold] or str(got).casefold() == str(gold).casefold())


def is_right(values: dict[str, Any], name: str, accepted: list[Any]) -> bool:
    if name not in values:
        return not accepted or "" in accepted or None in accepted
    return any(same(values[name], gold) for gold in accepted)


def swapped(cases: list[GoldCase]) -> Iterator[tuple[str, bool, str]]:
    """Put another case's value into each required field: its kind, and whether it is doubted."""
    pools = defaultdict(list)
    for case in cases:
        for call in case.gold_calls():
            for value in call.arguments.values():
                pools[type(value)].append(value)
    for case in cases:
        call, required = case.gold_calls()[0], case.calls[0][0].parameters.get("required", ())
        for name in set(required) & call.arguments.keys():
            field, kind = call.fields[name], type(call.arguments[name])
            value = random.Random(f"{case.id}{name}").choice(field.get("enum") or pools[kind])
            right = [gold for _, values in case.calls for gold in values.get(name, ())]
            if kind is not bool and not any(same(value, gold) for gold in right):
                label = "choice" if "enum" in field else kind.__name__
                text = f"{case.texts[-1][:200]} => {name}={value!r}"
                yield label, bool(call.doubts({name: value})), text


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


def dialogues(data: Path, part: str) -> Iterator[list[Any]]:
    for path in sorted(data.glob("sgd/dialogues_*.json")):
        for dialogue in json.loads(path.read_bytes()):
            if in_part(dialogue["dialogue_id"], part):
                yield dialogue["turns"]


def sgd_calls(data: Path, part: str) -> Iterator[GoldCall]:
    specs = specs_of(data)
    for turns in dialogues(data, part):
        said, results = [], []
        for turn in turns:
            frame = turn["frames"][0]
            if turn["speaker"] == "USER":
                said.append(turn["utterance"])
            elif call := frame.get("service_call"):
                fields = specs[frame["service"], call["method"]].parameters["properties"]
                values = {key: typed(each, fields[key]) for key, each in call["parameters"].items()}
                yield GoldCall(values, fields, said.copy(), results.copy(), SGD)
                results.append(frame["service_results"])


def airline_calls(data: Path, part: str) -> Iterator[GoldCall]:
    """The calls of the conversations that were solved. The set has no schemas."""
    policy = (data / "tau_airline/policy.md").read_text(encoding="utf-8")
    for row in read_rows(data / "tau_airline/conversations.jsonl"):
        said, results = [policy], []
        for message in row["messages"] if row["solved"] and in_part(str(row["task"]), part) else ():
            if message["role"] == "user":
                said.append(message["content"])
            elif message["role"] == "tool":
                results.append(message["content"])
                with suppress(ValueError):
                    results[-1] = json.loads(message["content"])
            for call in message.get("tool_calls") or ():
                values = json.loads(call["function"]["arguments"])
                # A tool's author would mark these as Inferred: the model is meant to write them.
                fields = {key: {"x-inferred": True} for key in ("thought", "summary", "expression")}
                yield GoldCall(values, fields, said.copy(), results.copy(), AIRLINE)


def milliseconds(call: GoldCall) -> float:
    started = time.process_time()
    call.doubts()
    return (time.process_time() - started) * 1e3


def report_scale(text: str) -> None:
    """CPU time to doubt three values, in a long message and in results 50 times as long."""
    invented = {"number": 987654, "string": "Nowhere Town", "date": "2031-07-19"}
    for size in (2_000, 20_000):
        message = milliseconds(GoldCall(invented, {}, [text[:size]], [], BFCL))
        results = milliseconds(GoldCall(invented, {}, [], [(text * 50)[: 50 * size]], BFCL))
        print(f"{size:,}-character message: {message:.0f} ms", end="; ")
        print(f"{50 * size:,} characters of results: {results:.0f} ms")


def share(label: str, outcomes: list[bool]) -> None:
    print(f"{label:<58}{sum(outcomes):>5} / {len(outcomes):<5}{statistics.mean(outcomes):7.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=("tuning", "held-out", "all"), default="held-out")
    parser.add_argument("--show", action="store_true", help="list the failures")
    options = parser.parse_args()
    cases = list(gold_cases(options.data, options.part))
    sets = {
        "BFCL": [call for case in cases for call in case.gold_calls()],
        "SGD": list(sgd_calls(options.data, options.part)),
        "Airline": list(airline_calls(options.data, options.part)),
    }
    for name, calls in sets.items():
        doubted = [(call, call.doubts()) for call in calls]
        share(f"{name}: gold calls that need the second look", [bool(its) for _, its in doubted])
        share("  by value", [key in its for call, its in doubted for key in call.arguments])
        near = [any(one.near_miss for each in its.values() for one in each) for _, its in doubted]
        share("  calls asked about as a near miss", near)
        print(f"  CPU a call: median {statistics.median(map(milliseconds, calls)):.2f} ms")
        for call, its in doubted if options.show else ():
            if its:
                print("DOUBTED", name, repr(call.written[-1][:200]), its)

    swaps = list(swapped(cases))
    share("Swapped values doubted", [doubted for _, doubted, _ in swaps])
    for kind in sorted({kind for kind, _, _ in swaps}):
        share(f"  {kind}", [doubted for its, doubted, _ in swaps if its == kind])
    for _, doubted, text in swaps if options.show else ():
        if not doubted:
            print("PASSED", repr(text))
    report_scale(" ".join(case.texts[-1] for case in cases))


if __name__ == "__main__":
    main()
