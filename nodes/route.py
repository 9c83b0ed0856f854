"""The `route` node: one model call turns a message into calls with checked arguments."""

from collections.abc import Mapping, Sequence
from typing import cast

from langgraph.types import Overwrite

from cuegraph.ai import ModelError, ToolCall
from cuegraph.nodes.turn.history import exchanges, for_prompt, last_message
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.calls import checked_calls, evidence_for, unrouted_call
from cuegraph.nodes.work.jobs import RouteJob
from cuegraph.runtime.errors import LimitExceededError
from cuegraph.state.chat import Call, ChatState, Exchange, Task, Update
from cuegraph.tools.linking import LinkedTool


async def route(state: ChatState | RouteJob, turn: LiveTurn) -> Update:
    """Route a new message, or a task that `plan` has sent back."""
    if "task" in state:
        job = cast(RouteJob, state)
        return {"tasks": {job["task_id"]: await _routed(job, turn)}}

    messages = state["messages"]
    job = RouteJob(
        turn=turn.id,
        task_id=turn.id,
        task=Task(prompt=last_message(messages), status="unrouted", calls=[], ancestors=[]),
        purpose="route",
        without=[],
        history=exchanges(messages, turn.setup.limits.history_turns),
    )
    # A new message inherits nothing from a run that was cancelled or left waiting.
    return {
        "turn": turn.id,
        "requests": [turn.id],
        "tasks": Overwrite({turn.id: await _routed(job, turn)}),
        "outcomes": Overwrite({}),
        "question": None,
        "notice": "",
    }


async def _routed(job: RouteJob, turn: LiveTurn) -> Task:
    task = job["task"].copy()
    routing = _Routing(task, job["history"], turn)
    try:
        turn.setup.limits.check_message(task["prompt"])
        if job["purpose"] == "route":
            task["status"], task["calls"] = "routed", await routing.first()
        elif job["purpose"] == "replan":
            task["replanned"], task["calls"] = True, await routing.again(job["without"])
        barren = not any(call["role"] == "routed" for call in task["calls"])
        if job["purpose"] == "fallback" or (barren and "forced" not in task):
            task["fallen_back"], task["calls"] = True, [*task["calls"], *await routing.fallbacks()]
    except (ModelError, LimitExceededError) as error:
        task["reason"] = turn.fail(error)
        if job["purpose"] == "route":
            task["status"], task["calls"] = "failed", []
        task["replanned"] = task["fallen_back"] = True
    return task


class _Routing:
    """The ways in which one task gets its calls."""

    def __init__(self, task: Task, history: list[Exchange], turn: LiveTurn) -> None:
        self.task, self.turn, self.registry = task, turn, turn.setup.registry
        self.prompt = task["prompt"]
        self.earlier = history
        self.runner = turn.setup.ai.with_default_llm()
        self.history = [] if task["ancestors"] else history  # a subtask's prompt stands alone

    async def first(self) -> list[Call]:
        if forced := self.task.get("forced"):
            tools = self.registry.tools
            return await self._fill([tools[name] for name in forced if name in tools])
        if not self.prompt.strip():
            return []
        calls = await self._choose(self.task["ancestors"])
        return await with_always(calls, self.task, self.turn)

    async def again(self, without: Sequence[str]) -> list[Call]:
        """Replace the calls that rest on these tools, if the model finds another way."""
        calls = self.task["calls"]
        chosen = await self._choose([*self.task["ancestors"], *without])
        if new := [call for call in chosen if call["tool"] not in {c["tool"] for c in calls}]:
            usable = _reaching_none_of(self.registry.tools, without)
            return [*(call for call in calls if call["tool"] in usable), *new]
        return calls

    async def fallbacks(self) -> list[Call]:
        tools = _reaching_none_of(self.registry.fallbacks, self.task["ancestors"])
        return await self._fill(list(tools.values())) if self.prompt.strip() else []

    async def _choose(self, without: Sequence[str]) -> list[Call]:
        offered = _reaching_none_of(self.registry.offered, without)
        if not offered:
            return []
        proposed = await self.turn.setup.router.route(
            self.runner,
            self.prompt,
            history=for_prompt(self.history, self.runner.context_window),
            among=offered if without else None,
            today=self.turn.today,
        )
        return await self._checked(proposed, offered)

    async def _fill(self, tools: Sequence[LinkedTool]) -> list[Call]:
        """A call for each of these tools. The model is asked only for their arguments."""
        calls = []
        if needy := {tool.name: tool for tool in tools if tool.needs_arguments}:
            proposed = await self.turn.setup.router.request(
                self.runner,
                [tool.spec for tool in needy.values()],
                self.prompt,
                history=for_prompt(self.history, self.runner.context_window),
                forced=True,
                today=self.turn.today,
            )
            calls = await self._checked(proposed, needy)
        left = [tool for tool in tools if tool.name not in {call["tool"] for call in calls}]
        return [*calls, *[await unrouted_call(tool, self.prompt, self.turn) for tool in left]]

    async def _checked(
        self, proposed: Sequence[ToolCall], offered: Mapping[str, LinkedTool]
    ) -> list[Call]:
        evidence = await evidence_for(self.prompt, self.earlier, self.turn)
        return await checked_calls(proposed, offered, evidence, self.turn)


async def with_always(calls: list[Call], task: Task, turn: LiveTurn) -> list[Call]:
    """These calls, and one for each `always` tool that they lack."""
    always = _reaching_none_of(turn.setup.registry.always, task["ancestors"])
    left = [tool for name, tool in always.items() if all(call["tool"] != name for call in calls)]
    return [*calls, *[await unrouted_call(tool, task["prompt"], turn) for tool in left]]


def _reaching_none_of(
    tools: Mapping[str, LinkedTool], names: Sequence[str]
) -> Mapping[str, LinkedTool]:
    if not names:
        return tools
    return {n: tool for n, tool in tools.items() if n not in names and tool.needs.isdisjoint(names)}
