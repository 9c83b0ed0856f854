"""Compares what the assistant did with what a case expects."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cuegraph.evaluation.cases import Case, ExpectedCall
from cuegraph.state.reply import Reply
from cuegraph.state.steps import Step

_LAYOUT = re.compile(r"[\s,./\-_*^]")


@dataclass(frozen=True)
class Verdict:
    """How one case went. It is right when there are no `problems`."""

    case: Case
    reply: Reply
    problems: tuple[str, ...]
    wrong_run: bool

    @property
    def right(self) -> bool:
        return not self.problems

    @property
    def complete_request(self) -> bool:
        return bool(self.case.calls) and self.case.asks is None

    @property
    def needless_question(self) -> bool:
        return self.complete_request and self.reply.status == "asking"


def judge(case: Case, reply: Reply) -> Verdict:
    runs = [step for step in reply.steps if step.outcome not in ("skipped", "asking")]
    missing, unexpected = ([], []) if case.calls is None else _unpaired(case.calls, runs)
    if case.declines and case.calls is None:
        # A fallback search that finds nothing is how an assistant comes to decline.
        unexpected = [step for step in runs if step.outcome != "empty"]
    problems = [
        *(f"did not run {_shown(call.tool, call.arguments)}" for call in missing),
        *(f"ran {_shown(step.tool, step.arguments)}" for step in unexpected),
        *_status_problems(case, reply),
        *(
            f"did not say {text!r}"
            for text in case.contains
            if _fold(text) not in _fold(reply.text)
        ),
    ]
    return Verdict(case, reply, tuple(problems), wrong_run=bool(unexpected))


def matches(expected: Any, actual: Any) -> bool:
    """Whether a value is the expected one. Case, spacing and 5 against "5" make no difference."""
    match expected:
        case {"$any": list(choices)}:
            return any(matches(choice, actual) for choice in choices)
        case {"$like": text}:
            return _LAYOUT.sub("", _fold(text)) == _LAYOUT.sub("", _fold(actual))
        case dict():
            return isinstance(actual, dict) and all(
                _entry_matches(expected.get(key), actual.get(key)) for key in {*expected, *actual}
            )
        case list():
            return (
                isinstance(actual, list | tuple)
                and len(expected) == len(actual)
                and all(map(matches, expected, actual))
            )
    if isinstance(actual, int | float) and not isinstance(actual, bool):
        return _same_number(_fold(expected), actual)
    return _fold(expected) == _fold(actual)


def _entry_matches(expected: Any, actual: Any) -> bool:
    if actual is None and isinstance(expected, dict) and matches(True, expected.get("$optional")):
        return True
    return matches(expected, actual)


def _same_number(text: str, number: float) -> bool:
    try:
        if isinstance(number, int) and text.lstrip("-").isdecimal():
            return int(text) == number
        return math.isclose(float(text), number, rel_tol=1e-12)
    except ValueError:
        return False


def _fold(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return " ".join(text.casefold().split())


def _unpaired(
    calls: Sequence[ExpectedCall], runs: Sequence[Step]
) -> tuple[list[ExpectedCall], list[Step]]:
    """What is left after pairing as many calls with runs as can be paired, in any order."""
    call_of_run: dict[int, int] = {}

    def pair(call: int, tried: set[int]) -> bool:
        for run, step in enumerate(runs):
            if run not in tried and _is_run_of(calls[call], step):
                tried.add(run)
                if run not in call_of_run or pair(call_of_run[run], tried):
                    call_of_run[run] = call
                    return True
        return False

    missing = [call for at, call in enumerate(calls) if not pair(at, set())]
    return missing, [step for at, step in enumerate(runs) if at not in call_of_run]


def _is_run_of(call: ExpectedCall, step: Step) -> bool:
    return call.tool == step.tool and (
        call.arguments is None or matches(call.arguments, step.arguments)
    )


def _status_problems(case: Case, reply: Reply) -> list[str]:
    asked, wanted = reply.question, case.asks
    if wanted is None:
        expected = "declined" if case.declines else "answered"
        fits = reply.status == expected
    else:
        expected = f"asking for {wanted.tool}" + (f".{wanted.field}" if wanted.field else "")
        fits = bool(asked and asked.tool == wanted.tool and wanted.field in (None, asked.field))
    if fits:
        return []
    status: str = reply.status
    if asked:
        status = f"asking for {asked.tool}.{asked.field}" if asked.field else "asking to confirm"
    return [f"ended {status}, not {expected}" + (f": {reply.error}" if reply.error else "")]


def _shown(tool: str, arguments: dict[str, Any] | None) -> str:
    if arguments is None:
        return tool
    return f"{tool}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"
