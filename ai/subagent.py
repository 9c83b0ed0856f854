"""A tool that hands a task to another LangGraph graph."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from pydantic import TypeAdapter

from cuegraph.ai.calls import ToolSpec
from cuegraph.ai.messages import Json, text_of, user
from cuegraph.ai.toolbox import RunnerTool, checked
from cuegraph.ai.validation import Validator
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.runtime.nesting import apart_from_the_calling_graph


@dataclass(frozen=True)
class Subagent:
    """`Subagent.of(agent).consuming(Input)` is a tool for `with_tool`.

    Each call is a fresh run, under the caller's budget and cancellation. Its text goes to the
    calling model alone. If it stops to ask something, that model is told the question.
    """

    graph: Any
    name: str | None = None
    description: str | None = None

    @classmethod
    def of(cls, agent: Any, *, name: str | None = None, description: str | None = None) -> Subagent:
        """`agent` is a compiled graph, or an `Assistant`."""
        graph = agent if hasattr(agent, "ainvoke") else getattr(agent, "graph", None)
        if not hasattr(graph, "ainvoke"):
            raise ConfigurationError(
                f"Subagent.of takes a compiled graph or an Assistant, not {type(agent).__name__}."
            )
        return cls(graph, name, description)

    def consuming(self, kind: Any) -> RunnerTool:
        """The tool, whose arguments are a Pydantic model, a dataclass, a TypedDict or `str`."""
        adapter: TypeAdapter[Any] = TypeAdapter(kind)
        validator, schema = Validator(adapter), adapter.json_schema()
        is_object = "properties" in schema
        if not is_object:
            definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
            schema = {"properties": {"request": schema}, "required": ["request"], **definitions}
        title = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()
        name = self.name or (title if is_object else "subagent")
        about = inspect.cleandoc(schema.pop("description", "Hand a task to another agent."))

        async def run(arguments: Json, context: Mapping[str, Any]) -> Any:
            given = arguments if is_object else arguments.get("request")
            value = await checked(validator, given, context)
            return _outcome(await self._run(self._input(value, adapter)))

        return RunnerTool(ToolSpec(name, self.description or about, schema), run)

    def _input(self, value: Any, adapter: TypeAdapter[Any]) -> Any:
        """The graph's own input fields where they match, else one user message."""
        channels = getattr(self.graph, "channels", {})
        data = adapter.dump_python(value, mode="json")
        if "messages" not in channels or (
            isinstance(data, dict) and data.keys() <= channels.keys()
        ):
            return vars(value) if isinstance(data, dict) and not isinstance(value, dict) else value
        return {"messages": [user(_as_message(data))]}

    async def _run(self, graph_input: Any) -> Any:
        config = {"configurable": {"thread_id": f"subagent-{uuid4().hex}"}}
        with apart_from_the_calling_graph():
            return await self.graph.ainvoke(graph_input, config)


def _as_message(data: Any) -> str:
    if not isinstance(data, dict):
        return str(data)
    values = list(data.values())
    if len(values) == 1 and isinstance(values[0], str):
        return values[0]
    return "\n".join(f"{name}: {value}" for name, value in data.items() if value is not None)


def _outcome(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    if interrupts := state.get("__interrupt__"):
        asked = interrupts[0].value
        question = asked.get("text", asked) if isinstance(asked, dict) else asked
        return (
            f"The agent stopped before finishing, to ask: {question}\n"
            "If the user has told you, call it again with that included. Otherwise ask the user."
        )
    return text_of(state["messages"][-1]) if state.get("messages") else state
