"""Compares what the assistant did with what a case expects."""

import json
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cuegraph.evaluation.cases import Case, ExpectedCall, ExpectedTurn
from cuegraph.state.reply import Reply
from cuegraph.state.steps import Step
from cuegraph.tools.documents import SEARCH_DOCUMENTS

_LAYOUT = re.compile(r"[\s,./\-_*^]")


@dataclass(frozen=True)
class Verdict:
    """How one case went. It is right when there are no `problems`."""

    case: Case
    judged: Sequence[tuple[ExpectedTurn, Reply]]
    problems: tuple[str, ...]
    wrong_run: bool

    @property
    def reply(self) -> Reply:
        """The last one."""
        return self.judged[-1][1]

    @property
    def right(self) -> bool:
        return not self.problems

    @property
    def complete_request(self) -> bool:
        return any(turn.calls and not turn.asks for turn, _ in self.judged)

    @property
    def needless_question(self) -> bool:
        return any(turn.calls and not turn.asks and it.question for turn, it in self.judged)


def judge(case: Case, replies: Sequence[Reply], write_tools: Collection[str]) -> Verdict:
    """The last of the `replies` is judged as the last turn's, also if a failure came early."""
    judged, problems, wrong_run = [], [], False
    turns = [*zip(case.earlier, replies[:-1], strict=False), (case, replies[-1])]
    for number, (turn, reply) in enumerate(turns, 1):
        if isinstance(turn, str):
            continue
        missing, unexpected = _unpaired(*_calls_and_runs(turn, reply))
        found = [*_run_problems(missing, unexpected), *_reply_problems(turn, reply)]
        problems += [f"turn {number}: {it}" if case.needs_earlier_replies else it for it in found]
        wrong_run |= bool(unexpected)
        judged.append((turn, reply))
    if case.writes is not None:
        missing, unexpected = _unpaired(case.writes, writes_in(replies, write_tools))
        problems += [f"writes: {it}" for it in _run_problems(missing, unexpected)]
        wrong_run |= bool(unexpected)
    return Verdict(case, judged, tuple(problems), wrong_run)


def runs_in(reply: Reply) -> list[Step]:
    return [step for step in reply.steps if step.outcome not in ("skipped", "asking", "waiting")]


def writes_in(replies: Sequence[Reply], write_tools: Collection[str]) -> list[Step]:
    """The writes that took effect, or may have."""
    steps = (step for reply in replies for step in reply.steps if step.tool in write_tools)
    return [step for step in steps if step.outcome in ("ok", "empty", "unknown")]


def _calls_and_runs(turn: ExpectedTurn, reply: Reply) -> tuple[Sequence[ExpectedCall], list[Step]]:
    if turn.calls is not None:
        return turn.calls, runs_in(reply)
    # A search, or a lookup that finds nothing, is how an assistant comes to decline.
    runs = runs_in(reply) if turn.declines else []
    return [], [it for it in runs if it.outcome != "empty" and it.tool != SEARCH_DOCUMENTS]


def _run_problems(missing: Sequence[ExpectedCall], unexpected: Sequence[Step]) -> list[str]:
    return [
        *(f"did not run {_shown(call.tool, call.arguments)}" for call in missing),
        *(f"ran {_shown(step.tool, step.arguments)}" for step in unexpected),
    ]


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
                and all(map(matches, expected, actual, strict=True))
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


def _reply_problems(turn: ExpectedTurn, reply: Reply) -> Iterator[str]:
    asked, wanted = reply.question, turn.asks
    if wanted is None:
        endings = {"declined": turn.declines, "waiting": turn.waits, "cancelled": turn.cancels}
        expected = next(filter(endings.get, endings), "answered")
        fits = reply.status == expected
    else:
        expected = f"asking for {wanted.tool}" + (f".{wanted.field}" if wanted.field else "")
        fits = bool(asked and asked.tool == wanted.tool and wanted.field in (None, asked.field))
    status: str = reply.status
    if asked:
        status = f"asking for {asked.tool}.{asked.field}" if asked.field else "asking to confirm"
    if not fits:
        yield f"ended {status}, not {expected}" + (f": {reply.error}" if reply.error else "")
    yield from (f"did not say {it!r}" for it in turn.contains if _fold(it) not in _fold(reply.text))


def _shown(tool: str, arguments: dict[str, Any] | None) -> str:
    if arguments is None:
        return tool
    return f"{tool}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"
