"""The check on arguments in both directions: right values accepted, invented values stopped.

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
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from benchmarks.accuracy.routing_cases import _rows as read_rows, _spec as spec_of
from cuegraph.ai.calls import ToolSpec
from cuegraph.understanding.check import Checked, Evidence, check_arguments

CATEGORIES = (
    "simple_python",
    "multiple",
    "parallel",
    "parallel_multiple",
    "live_simple",
    "live_multiple",
)
# The gold answers put a date that has no year in the spring of 2023.
TODAY = date(2023, 3, 1)


@dataclass(frozen=True)
class GoldCase:
    """`calls` holds each tool with the values that BFCL accepts; "" means "may be left out"."""

    id: str
    category: str
    texts: list[str]
    calls: list[tuple[ToolSpec, dict[str, list[Any]]]]

    def evidence(self, setting: dict[str, Any]) -> Evidence:
        return Evidence(message=self.texts[-1], earlier=self.texts[:-1], **setting)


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
                yield GoldCase(row["id"], category, texts, calls)


def check(spec: ToolSpec, arguments: dict[str, Any], evidence: Evidence) -> Checked:
    purpose = f"{spec.name} {spec.description}"
    return check_arguments(spec.parameters, arguments, evidence, purpose=purpose)


def written(accepted: dict[str, Any], *, sparing: bool) -> dict[str, Any]:
    """The first accepted value of each field. A `sparing` model leaves out what it may."""
    listed = {key: each if isinstance(each, list) else [each] for key, each in accepted.items()}
    return {
        name: plain(next(value for value in values if value != ""), sparing)
        for name, values in listed.items()
        if any(value != "" for value in values) and not (sparing and "" in values)
    }


def plain(value: Any, sparing: bool) -> Any:
    if isinstance(value, dict):
        return written(value, sparing=sparing)
    return [plain(item, sparing) for item in value] if isinstance(value, list) else value


def same(got: Any, gold: Any) -> bool:
    if isinstance(gold, dict) and isinstance(got, dict):
        listed = {key: each if isinstance(each, list) else [each] for key, each in gold.items()}
        return all(is_right(got, key, values) for key, values in listed.items())
    if isinstance(gold, list) and isinstance(got, list):
        return len(got) == len(gold) and all(map(same, got, gold))
    return bool(got == gold or got == [gold] or str(got).casefold() == str(gold).casefold())


def is_right(values: dict[str, Any], name: str, accepted: list[Any]) -> bool:
    if name not in values:
        return not accepted or "" in accepted or None in accepted
    return any(same(values[name], gold) for gold in accepted)


def held_back(case: GoldCase, setting: dict[str, Any], *, sparing: bool) -> list[str]:
    """The fields that the check loses, changes or asks about."""
    evidence, lost = case.evidence(setting), []
    for spec, accepted in case.calls:
        arguments = written(accepted, sparing=sparing)
        checked = check(spec, arguments, evidence)
        lost += [
            f"{name}={arguments.get(name)!r}{' (asked)' * (name in checked.unclear)}"
            for name, values in accepted.items()
            if name in spec.parameters["properties"]
            if name in checked.unclear or not is_right(checked.values, name, values)
        ]
    return lost


def passes_somehow(case: GoldCase, setting: dict[str, Any]) -> bool:
    """Whether each field passes in at least one of its accepted forms."""
    longest = max((len(values) for _, call in case.calls for values in call.values()), default=1)
    lost = []
    for turn in range(longest):
        calls = [
            (spec, {name: each[turn:] + each[:turn] for name, each in call.items()})
            for spec, call in case.calls
        ]
        fields = held_back(replace(case, calls=calls), setting, sparing=True)
        lost.append({field.split("=")[0] for field in fields})
    return not set.intersection(*lost)


def swapped(cases: list[GoldCase], setting: dict[str, Any]) -> Iterator[tuple[str, bool, str]]:
    """Put another case's value into each required field: its kind, and whether it is stopped."""
    pools = defaultdict(list)
    for case in cases:
        for _, accepted in case.calls:
            for value in written(accepted, sparing=True).values():
                pools[type(value)].append(value)
    for case in cases:
        spec, accepted = case.calls[0]
        arguments, evidence = written(accepted, sparing=True), case.evidence(setting)
        for name in set(spec.parameters.get("required", ())) & arguments.keys():
            field, kind = spec.parameters["properties"][name], type(arguments[name])
            value = random.Random(f"{case.id}{name}").choice(field.get("enum") or pools[kind])
            right = [gold for _, values in case.calls for gold in values.get(name, ())]
            if kind is not bool and not any(same(value, gold) for gold in right):
                stopped = name not in check(spec, arguments | {name: value}, evidence).values
                label = "choice" if "enum" in field else kind.__name__
                yield label, stopped, f"{case.texts[-1][:200]} => {name}={value!r}"


def incomplete(data: Path, part: str, setting: dict[str, Any]) -> Iterator[tuple[bool, str]]:
    """When2Call's requests with a required value cut out, and the call that still holds it."""
    for row in read_rows(data / "when2call/cases.jsonl"):
        if row["correct_answer"] == "request_for_info" and in_part(row["source_id"], part):
            call = json.loads(row["answers"]["tool_call"])
            tools = [json.loads(tool) for tool in row["tools"]]
            spec = spec_of(next(tool for tool in tools if tool["name"] == call["name"]))
            checked = check(spec, call["arguments"], Evidence(message=row["question"], **setting))
            asks = checked.unclear or set(spec.parameters["required"]) - checked.values.keys()
            yield bool(asks), f"{row['question'][:200]} => {call['arguments']}"


def microseconds(cases: list[GoldCase], setting: dict[str, Any]) -> list[float]:
    """CPU time of each case's first call, reading the message included."""
    times = []
    for case in cases:
        spec, accepted = case.calls[0]
        arguments, started = written(accepted, sparing=True), time.process_time()
        check(spec, arguments, case.evidence(setting))
        times.append((time.process_time() - started) * 1e6)
    return times


def milliseconds_at_scale(
    cases: list[GoldCase], today: date, characters: int
) -> tuple[float, float]:
    """CPU time to turn down three values against a message this long, and results 50 times that."""
    text = " ".join(case.texts[-1] for case in cases)
    fields = {"n": {"type": "integer"}, "s": {"type": "string"}, "d": {"format": "date"}}
    invented = {"n": 987654, "s": "Nowhere Town", "d": "2031-07-19"}
    times = []
    for message, returned in ((text[:characters], ""), ("", (text * 50)[: 50 * characters])):
        evidence, started = (
            Evidence(message=message, returned=[returned], today=today),
            time.process_time(),
        )
        assert not check_arguments({"properties": fields}, invented, evidence).values
        times.append((time.process_time() - started) * 1e3)
    return times[0], times[1]


def share(label: str, outcomes: list[bool]) -> None:
    print(f"{label:<58}{sum(outcomes):>5} / {len(outcomes):<5}{statistics.mean(outcomes):7.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=("tuning", "held-out", "all"), default="held-out")
    parser.add_argument("--today", type=date.fromisoformat, default=TODAY)
    parser.add_argument("--small-model", action="store_true", help="check as for the local model")
    parser.add_argument("--show", action="store_true", help="list the failures")
    options = parser.parse_args()
    cases = list(gold_cases(options.data, options.part))
    setting = {"today": options.today, "capable_model": not options.small_model}

    lost = [held_back(case, setting, sparing=True) for case in cases]
    eager = [held_back(case, setting, sparing=False) for case in cases]
    share("Gold cases accepted", [not fields for fields in lost])
    for category in CATEGORIES:
        share(
            f"  {category}",
            [not f for c, f in zip(cases, lost, strict=True) if c.category == category],
        )
    share("  in any of the accepted forms", [passes_somehow(case, setting) for case in cases])
    values = sum(len(written(its, sparing=True)) for case in cases for _, its in case.calls)
    share("  counted by value, not by case", [n >= sum(map(len, lost)) for n in range(values)])
    share("  with every optional value written too", [not fields for fields in eager])
    cut = list(incomplete(options.data, options.part, setting))
    share("Incomplete requests that become a question", [stopped for stopped, _ in cut])
    swaps = list(swapped(cases, setting))
    share("Swapped values stopped", [stopped for _, stopped, _ in swaps])
    for kind in sorted({kind for kind, _, _ in swaps}):
        share(f"  {kind}", [stopped for its, stopped, _ in swaps if its == kind])
    deciles = statistics.quantiles(microseconds(cases, setting), n=10)
    print(f"CPU a call: median {deciles[4]:.0f} µs, 90th percentile {deciles[8]:.0f} µs")
    for size in (2_000, 20_000):
        message, returned = milliseconds_at_scale(cases, options.today, size)
        print(f"{size:,}-character message: {message:.1f} ms", end="; ")
        print(f"{50 * size:,} characters of results: {returned:.1f} ms")

    if options.show:
        for case, fields, more in zip(cases, lost, eager, strict=True):
            if fields or more:
                print(
                    "HELD" if fields else "EAGER", repr(case.texts[-1][:300]), "=>", fields or more
                )
        for stopped, text in cut + [swap[1:] for swap in swaps]:
            if not stopped:
                print("PASSED", repr(text))


if __name__ == "__main__":
    main()
