"""A model that knows which calls a task needs, and has no memory but its request."""

import json
import re

from langchain_core.messages import BaseMessage

from benchmarks.desk.plans import Plan
from benchmarks.desk.scripted import Call, Scripted
from benchmarks.desk.tasks import Text
from cuegraph.testing import go_on

OWN_WORDS = "summary"  # the one field that a model writes, and does not find
_RESULT = re.compile(r"^\[(\w+)(?: (\{.*?\}))?\](?: |$)", re.MULTILINE)
_OPEN = re.compile(r"^Open request: (\w+) (\{.*\})$", re.MULTILINE)


class StrongModel(Scripted):
    plan: Plan

    def known_calls(self) -> list[Call]:
        return [call for stage in self.plan for call in stage]

    def step(self, messages: list[BaseMessage], tools: str) -> tuple[str, list[Call]]:
        """Makes the first stage's calls of which the request shows no sign."""
        request = "\n".join(message.text for message in messages)
        held = Text(request + tools)
        for stage in self.plan:
            due = [call for call in stage if not _was_made(call, request)]
            if not (due and f'"{due[0].tool}"' in tools):
                continue
            calls = [_with_what_is_held(call, held) for call in due]
            if stage is not self.plan[-1]:  # a later read may find what another lacks
                calls = [call for call in calls if call in due] or calls
            if calls[0].tool == "account":
                calls = [Call(it.tool, calls[0].arguments | it.arguments) for it in calls]
            is_last = self.known_calls()[-1] in stage and len(calls) == len(due)
            more = [] if is_last or go_on().name not in tools else [Call(go_on().name, {})]
            return "", [*calls, *more]
        return "That is all of it.", []


def _with_what_is_held(call: Call, request: Text) -> Call:
    """The one way out for a call. A value that the request lacks is left for the desk to ask."""
    given = call.arguments.items()
    return Call(call.tool, {n: v for n, v in given if n == OWN_WORDS or request.holds(v)})


def _was_made(call: Call, request: str) -> bool:
    shown = [*_RESULT.findall(request), *_OPEN.findall(request)]
    made = [json.loads(arguments or "{}") for tool, arguments in shown if tool == call.tool]
    return any(arguments | call.arguments == arguments for arguments in made)
