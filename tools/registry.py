"""An assistant's tools, checked and linked once at start-up."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cuegraph.ai import Ai
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.tools.documents import is_built_in
from cuegraph.tools.linking import LinkedTool
from cuegraph.tools.signature import read_signature
from cuegraph.tools.tool import Tool, name_of


class Registry:
    """Every tool by name. Anything wrong with one fails here, not in a user's turn."""

    def __init__(
        self,
        tools: Iterable[Tool[..., Any]],
        *,
        ai: Ai,
        exclude: Iterable[Callable[..., Any] | str] = (),
        guards: Iterable[Callable[..., Any]] = (),
    ) -> None:
        self.guards = list(guards)
        self._declared: dict[str, Tool[..., Any]] = {}
        for tool in tools:
            self._declare(tool, ai)
        self._linked: dict[str, LinkedTool] = {}
        self.tools = {name: self._link(name, ()) for name in self._declared}

        hidden = {name_of(tool) for tool in ([exclude] if isinstance(exclude, str) else exclude)}
        if unknown := hidden - self.tools.keys():
            raise ConfigurationError(
                f"exclude= names {min(unknown)!r}, but the tools are: {', '.join(self.tools)}."
            )
        hidden.update(name for name, tool in self._declared.items() if tool.exclude)

        linked = self.tools.values()
        self.always = {tool.name: tool for tool in linked if tool.declared.always}
        self.fallbacks = {t.name: t for t in linked if t.declared.fallback and t.name not in hidden}
        hidden.update(
            name for name, tool in self.fallbacks.items() if not is_built_in(tool.declared)
        )
        hidden.update(name for name, tool in self.always.items() if not tool.needs_arguments)
        self.offered = {tool.name: tool for tool in linked if tool.name not in hidden}
        self.priorities = sorted({tool.priority for tool in linked})
        self.has_writes = any(tool.declared.writes for tool in linked)

    def is_same_call(self, one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
        """Compares a `tool` and its `arguments`. Spelling out a default changes nothing."""
        if one["tool"] != other["tool"] or (tool := self.tools.get(one["tool"])) is None:
            return False
        return tool.with_defaults(one["arguments"]) == tool.with_defaults(other["arguments"])

    def title(self, name: str) -> str:
        """A tool's name for users, even if a deploy has removed the tool."""
        return self.tools[name].title if name in self.tools else name.replace("_", " ")

    def _declare(self, tool: Tool[..., Any], ai: Ai) -> None:
        if twin := self._declared.get(tool.name):
            raise ConfigurationError(
                f"Two tools are named {tool.name!r}, in the plugins {twin.plugin!r} and "
                f"{tool.plugin!r}. Rename one with name=."
            )
        if tool.always and tool.fallback:
            raise ConfigurationError(f"Tool {tool.name!r} is both always and fallback. Choose one.")
        if not tool.writes and (tool.approver or callable(tool.confirm)):
            raise ConfigurationError(
                f"Tool {tool.name!r} has confirm= or approver=, but only reads. Add writes=True."
            )
        if tool.approver and tool.decomposer:
            raise ConfigurationError(
                f"Tool {tool.name!r} has approver= and subtasks, which would run both before "
                "and after the approval. Give the approver to a tool without a decomposer."
            )
        if tool.writes and tool.remember:
            raise ConfigurationError(f"Tool {tool.name!r} writes, so it cannot have remember=True.")
        for option, wanted, known in (
            ("roles", tool.roles, ai.roles),
            ("tool_groups", tool.tool_groups, ai.tool_groups),
        ):
            if unknown := set(wanted) - set(known):
                raise ConfigurationError(
                    f"Tool {tool.name!r} uses {min(unknown)!r}, which is not among the assistant's "
                    f"{option} ({', '.join(known) or 'none'}). Add it to {option}=."
                )
        self._declared[tool.name] = tool

    def _link(self, name: str, dependants: tuple[str, ...]) -> LinkedTool:
        if name in dependants:
            cycle = " -> ".join([*dependants[dependants.index(name) :], name])
            raise ConfigurationError(f"Tools need each other in a cycle: {cycle}. Remove a Needs.")
        if name not in self._declared:
            raise ConfigurationError(
                f"Tool {dependants[-1]!r} needs {name!r}, which this assistant does not have. "
                "Register it, and pass its plugin too."
            )
        if name not in self._linked:
            tool = self._declared[name]
            signature = read_signature(tool)
            needed = [self._link(d.tool, (*dependants, name)) for d in signature.dependencies]
            self._linked[name] = LinkedTool(tool, signature, needed)
        return self._linked[name]
