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
_OPEN = re.compile(r"^Open request: (\w+) (\{.*\})\.", re.MULTILINE)


class StrongModel(Scripted):
    plan: Plan

    def known_calls(self) -> list[Call]:
        return [call for stage in self.plan for call in stage]

    def step(self, messages: list[BaseMessage], tools: str) -> tuple[str, list[Call]]:
        """Makes the first stage's calls of which the request shows no sign."""
        request = "\n".join(message.text for message in messages)
        for stage in self.plan:
            if due := [call for call in stage if not _was_made(call, request)]:
                held = Text(request + tools)
                more = [] if self.known_calls()[-1] in stage else [Call(go_on().name, {})]
                return "", [*(_with_what_is_held(call, held) for call in due), *more]
        return "That is all of it.", []


def _with_what_is_held(call: Call, request: Text) -> Call:
    """The one way out for a call. A value that the request lacks is left for the desk to ask."""
    given = call.arguments.items()
    return Call(call.tool, {n: v for n, v in given if n == OWN_WORDS or request.holds(v)})


def _was_made(call: Call, request: str) -> bool:
    shown = [*_RESULT.findall(request), *_OPEN.findall(request)]
    return any((tool, json.loads(arguments or "{}")) == call for tool, arguments in shown)
