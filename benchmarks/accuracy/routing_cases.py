"""When2Call and BFCL as evaluation cases, each with its own tools."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cuegraph.ai import ToolSpec
from cuegraph.evaluation import Case
from cuegraph.evaluation.judging import matches

MAIN_GROUPS = ("call", "ask", "decline", "multiple")
OTHER_GROUPS = ("parallel", "parallel_multiple", "live_simple")

_WHEN2CALL_GROUPS = {"tool_call": "call", "request_for_info": "ask", "cannot_answer": "decline"}
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


@dataclass(frozen=True)
class Problem:
    case: Case
    tools: tuple[ToolSpec, ...]

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self.case.id.encode()).digest()

    @property
    def part(self) -> str:
        # The first byte cannot split BFCL: it chose the half that the data folder holds.
        byte = self.digest[0 if self.case.group in _WHEN2CALL_GROUPS.values() else 1]
        return "held-out" if byte % 2 else "tuning"


def problems(data: Path, group: str, part: str) -> list[Problem]:
    """The group's problems in `part` (tuning, held-out or all), in the order of their hashes."""
    found = _when2call(data) if group in _WHEN2CALL_GROUPS.values() else _bfcl(data, group)
    chosen = (each for each in found if each.case.group == group and part in ("all", each.part))
    return sorted(chosen, key=lambda problem: problem.digest)


def _when2call(data: Path) -> Iterator[Problem]:
    # Its calls come from BFCL, which lists more accepted values than the one that it kept.
    answers = _answers(data, "live_multiple") | _answers(data, "live_simple")
    for row in _rows(data / "when2call/cases.jsonl"):
        tools = tuple(_spec(json.loads(tool)) for tool in row["tools"])
        gold = json.loads(row["answers"]["tool_call"])
        group = _WHEN2CALL_GROUPS[row["correct_answer"]]
        expected: dict[str, Any] = {"declines": True, "calls": []}
        if group == "ask":
            expected = {"asks": {"tool": _name(gold["name"])}, "calls": []}
        elif group == "call":
            accepted = answers.get(row["source_id"]) or [{gold["name"]: _only(gold["arguments"])}]
            expected = {"calls": _calls(accepted, tools)}
        yield Problem(Case(id=row["uuid"], message=row["question"], group=group, **expected), tools)


def _bfcl(data: Path, group: str) -> Iterator[Problem]:
    answers = _answers(data, group)
    for row in _rows(data / f"bfcl/{group}.jsonl"):
        [turn] = row["question"]
        if len(turn) > 1:  # It brings a system prompt, which a user cannot send.
            continue
        tools = tuple(_spec(function) for function in row["function"])
        calls = _calls(answers[row["id"]], tools)
        yield Problem(
            Case(id=row["id"], message=turn[0]["content"], group=group, calls=calls), tools
        )


def _calls(accepted: list[dict[str, Any]], tools: tuple[ToolSpec, ...]) -> list[dict[str, Any]]:
    """BFCL's accepted values as expected calls. Passing a default equals leaving it out."""
    calls = []
    for call in accepted:
        [(name, arguments)] = call.items()
        schema = next(tool.parameters for tool in tools if tool.name == _name(name))
        expected = _expected(arguments)
        for key, field in schema["properties"].items():
            if key not in schema.get("required", ()) and "default" in field:
                value = expected.setdefault(key, {"$any": [], "$optional": True})
                if value["$optional"]:
                    value["$any"].append(field["default"])
                value["$optional"] |= matches(value, field["default"])
        calls.append({"tool": _name(name), "arguments": expected})
    return calls


def _expected(value: Any) -> Any:
    if isinstance(value, list):
        return [_expected(item) for item in value]
    if not isinstance(value, dict):
        return {"$like": value} if isinstance(value, str) else value
    listed = {key: each if isinstance(each, list) else [each] for key, each in value.items()}
    return {
        key: {"$any": _expected(choices), "$optional": "" in choices or not choices}
        for key, choices in listed.items()
    }


def _only(value: Any) -> Any:
    """A plain value in BFCL's notation, where each key of an object lists its accepted values."""
    if isinstance(value, dict):
        return {key: [_only(each)] for key, each in value.items()}
    return [_only(item) for item in value] if isinstance(value, list) else value


def _spec(function: dict[str, Any]) -> ToolSpec:
    return ToolSpec(
        _name(function["name"]), function["description"], _schema(function["parameters"])
    )


def _name(name: str) -> str:
    return name.replace(".", "_")  # OpenAI's function names have no dots.


def _schema(loose: dict[str, Any]) -> dict[str, Any]:
    schema = {key: value for key, value in loose.items() if key != "optional"}
    if schema.get("type") == "any":
        del schema["type"]
    elif "type" in schema:
        schema["type"] = _JSON_TYPES.get(schema["type"], schema["type"])
    if "properties" in schema:
        schema["properties"] = {key: _schema(each) for key, each in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _schema(schema["items"])
        if "enum" in schema:  # BFCL puts the items' choices on the array.
            schema["items"]["enum"] = schema.pop("enum")
    return schema


def _answers(data: Path, group: str) -> dict[str, list[dict[str, Any]]]:
    return {row["id"]: row["ground_truth"] for row in _rows(data / f"bfcl/{group}.answers.jsonl")}


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]
