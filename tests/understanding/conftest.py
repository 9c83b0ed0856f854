from dataclasses import dataclass

import pytest

from cuegraph import Plugin, Reply, Result
from cuegraph.testing import ScriptedModel


@dataclass
class Talk:
    got: list  # the arguments of each run
    reply: Reply
    model: ScriptedModel


@pytest.fixture
def talk(make_assistant):
    """Sends messages to an assistant whose one tool, `note`, has the fields of `signature`."""

    async def run(signature, script, *messages, tool=None, **options):
        plugin, got = Plugin("desk"), []

        def note(**arguments):
            got.append(arguments)
            return Result.answer("Noted.")

        note.__wrapped__ = signature
        plugin.tool(name="note", **(tool or {}))(note)
        model = ScriptedModel(*script)
        assistant = make_assistant([plugin], model, **options)
        for message in messages:
            reply = await assistant.ask(message, thread="t")
        return Talk(got, reply, model)

    return run


@pytest.fixture
def one_field():
    def make(kind):
        def signature(value: kind): ...

        return signature

    return make
