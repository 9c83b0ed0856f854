"""Random plugins, task trees, replies, failures and restarts, against the standing rules."""

import asyncio
import inspect
import random
from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated

import pytest
from pydantic import PositiveInt

from cuegraph import Ask, Context, Needs, Plugin, Result, Subtask, ToolError
from cuegraph.testing import ScriptedModel, call, drop


@dataclass
class World:
    """A random plugin, and a log of what its tools did. A run is (task's prompt, tool, values)."""

    seeded: random.Random
    plugin: Plugin = field(default_factory=lambda: Plugin("random"))
    needs: dict = field(default_factory=dict)
    log: list = field(default_factory=list)
    splits: Counter = field(default_factory=Counter)

    def add_tool(self, name):
        seeded, earlier = self.seeded, list(self.plugin.tools)
        readers = [tool for tool in earlier if not tool.writes]
        needs = self.needs[name] = seeded.sample(readers, min(len(readers), seeded.randrange(3)))
        fields = [f"{name}_{letter}" for letter in "ab"[: seeded.randrange(3)]]
        ending = seeded.choice(["answer"] * 4 + ["value", "stream", "none", "error"])
        pauses = seeded.randrange(4)

        async def function(ctx, **values):
            run = (ctx.message, name, ctx.idempotency_key)
            self.log.append(("start", *run, values))
            for _ in range(pauses):
                await asyncio.sleep(0)
            self.log.append(("end", *run, values))
            if ending == "error":
                raise ToolError("broken.")
            if ending == "stream":
                ctx.emit(name)
            return {"answer": Result.answer(name), "value": name}.get(ending)

        kinds = {"ctx": Context}
        kinds |= {tool.name: Annotated[str, Needs(tool)] for tool in needs}
        kinds |= {field: Annotated[PositiveInt, Ask(f"{field}?")] for field in fields}
        function.__signature__ = inspect.Signature(
            [
                inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, annotation=k)
                for n, k in kinds.items()
            ]
        )
        priority = max((tool.priority for tool in needs), default=0) + seeded.randrange(1, 3)
        tool = self.plugin.tool(name=name, priority=priority, writes=seeded.random() < 0.25)(
            function
        )
        if earlier and seeded.random() < 0.3:
            self.add_subtasks(
                tool, [(seeded.choice(earlier), seeded.random() < 0.4) for _ in range(2)]
            )

    def add_subtasks(self, tool, children):
        @tool.decompose
        async def split(ctx):
            self.splits[ctx.message, tool.name] += 1
            return [
                Subtask(f"{ctx.message}/{tool.name}.{place}", [child], {}, conditional)
                for place, (child, conditional) in enumerate(children)
            ]

        @tool.decide
        async def wanted(subtask, ctx):
            self.log.append(("decide", subtask.prompt, None, None, {}))
            return len(ctx.subtasks) % 2 == 0 or ctx.subtasks[0].status == "ok"

    def needed_by(self, tools):
        needs = [need for tool in tools for need in self.needs[tool.name]]
        return {tool.name for tool in needs} | self.needed_by(needs) if needs else set()

    def first_runs(self):
        """The log without repeats. Only what a write needs may run again, at the yes."""
        rechecked = self.needed_by([tool for tool in self.plugin.tools if tool.writes])
        log = []
        for entry in self.log:
            event, _, name, *_ = entry
            if event == "decide" or entry not in log:
                log.append(entry)
            else:
                assert name in rechecked
        return log

    def model(self, request):
        message = request.messages[-1].text
        if "<results>" in message:
            return "Worded."
        if not message.startswith("request"):
            return drop() if message.startswith("never mind") else []
        tools = self.seeded.sample(self.plugin.tools, min(len(self.plugin.tools), 3))
        # 999 is in no message, and -7 is invalid, so neither may reach a tool.
        return [call(tool, **{f"{tool.name}_a": 999, f"{tool.name}_b": -7}) for tool in tools]


@pytest.mark.parametrize("seed", range(30))
async def test_order_run_once_and_termination(make_assistant, seed, tmp_path):
    seeded = random.Random(seed)
    world = World(seeded)
    for number in range(seeded.randrange(1, 8)):
        world.add_tool(f"t{number}")
    model = ScriptedModel(*[world.model] * 1000)
    answers, confirmations = {}, Counter()

    assistant = make_assistant([world.plugin], model, data=tmp_path)
    for prompt, first in (("request A, -7", 1000), ("request B, -7", 2000)):
        message = prompt
        for number in range(first, first + 300):
            if seeded.random() < 0.2:
                await assistant.aclose()
                assistant = make_assistant([world.plugin], model, data=tmp_path)
            events = [event async for event in assistant.stream(message, thread="t")]
            reply = events[-1].reply
            assert reply.text == "".join(e.text for e in events if e.type == "text") != ""
            if (question := reply.question) is None:
                break
            good = str(number) if question.field else seeded.choice(["yes", "yes", "yes", "no"])
            message = seeded.choices([good, "", "hmm, what?", "never mind"], [30, 3, 2, 1])[0]
            answers[number] = question.field
            confirmations[question.tool] += message == "yes"
        else:
            pytest.fail("the questions never ended")
    await assistant.aclose()

    log = world.first_runs()
    tools = {tool.name: tool for tool in world.plugin.tools}
    starts = [entry[1:] for entry in log if entry[0] == "start"]
    assert len({key for _, _, key, _ in starts}) == len(starts)
    assert set(world.splits.values()) <= {1}
    for name, count in Counter(name for _, name, _, _ in starts).items():
        assert not tools[name].writes or count <= confirmations[name]

    for place, (event, task, name, _, values) in enumerate(log):
        later = [(t, n) for _, t, n, _, _ in log[place + 1 :]]
        if event == "decide":  # after its earlier sibling, at any depth
            assert task.endswith("0") or not any(t.startswith(task[:-1] + "0") for t, _ in later)
        if event != "start":
            continue
        assert all(values[tool.name] == tool.name for tool in world.needs[name])
        assert all(answers[v] == k for k, v in values.items() if isinstance(v, int))
        assert not any(
            t == task and n and tools[n].priority < tools[name].priority for t, n in later
        )
        assert not any(t.startswith(f"{task}/{name}.") for t, _ in later)
