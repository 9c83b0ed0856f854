"""A plugin: tools and ingestion rules for one domain."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import entry_points
from typing import Any, Unpack, overload

from langchain_core.tools import BaseTool

from cuegraph.ai.calls import JsonSchema
from cuegraph.knowledge import Hook, Vocabulary
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.tools.graph_tool import choices_in_the_graph, query_graph
from cuegraph.tools.tool import Tool, ToolOptions, name_of, underlying

DEFAULT = "default"
BUILT_IN = "cuegraph"  # the plugin of the tools that every assistant has
ENTRY_POINT_GROUP = "cuegraph.plugins"


class Plugin:
    """A named set of tools. An assistant takes the plugins of its `domain` and `system`.

    `instructions` go to the model at every step: its persona, and the policy that it follows.
    """

    def __init__(
        self, name: str, *, domain: str = DEFAULT, system: str = DEFAULT, instructions: str = ""
    ) -> None:
        self.name = name
        self.domain = domain
        self.system = system
        self.instructions = instructions
        self.tools: list[Tool[..., Any]] = []
        self.guards: list[Callable[..., Any]] = []
        self.hooks: list[Hook] = []
        self.vocabulary: Vocabulary | None = None

    def __repr__(self) -> str:
        return f"<Plugin {self.name}: {', '.join(tool.name for tool in self.tools)}>"

    @overload
    def tool[**P, R](self, function: Callable[P, R], /) -> Tool[P, R]: ...
    @overload
    def tool[**P, R](
        self, /, **options: Unpack[ToolOptions]
    ) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
    def tool(
        self, function: Callable[..., Any] | None = None, /, **options: Unpack[ToolOptions]
    ) -> Any:
        """Register a sync or async function. Its docstring says when to run it."""

        def register(function: Callable[..., Any]) -> Tool[..., Any]:
            return self._register(function, None, options, _caller_names())

        if function is None:
            return register
        return self._register(function, None, options, _caller_names())

    def add(
        self,
        handler: Callable[..., Any] | BaseTool,
        *,
        schema: JsonSchema | None = None,
        bind: Mapping[str, Any] | None = None,
        **options: Unpack[ToolOptions],
    ) -> Tool[..., Any]:
        """Register a LangChain tool, a function, or a JSON Schema and a handler of one dict.

        A LangChain or MCP tool is a write, unless it has `readOnlyHint` or you pass `writes=False`.
        `bind` takes some of its fields from the model: each gets a value, or a function of `ctx`.
        """
        if isinstance(handler, BaseTool):
            from cuegraph.tools.langchain import adapt

            options = {
                "name": handler.name,
                "description": handler.description,
                "writes": (handler.metadata or {}).get("readOnlyHint") is not True,
                **options,
            }
            handler, schema = adapt(handler, schema, bind or {})
        elif bind:
            raise ConfigurationError(
                "bind= is for LangChain and MCP tools. A function of your own can take `ctx`."
            )
        return self._register(handler, schema, options, _caller_names())

    def graph_tool(self, **options: Unpack[ToolOptions]) -> Tool[..., Any]:
        """Register a tool for list, count and multi-hop questions over the domain's graph."""
        tool = self._register(query_graph, None, options, {})
        tool.field_details = choices_in_the_graph
        return tool

    def guard[F: Callable[..., Any]](self, function: F, /) -> F:
        """Register `(call, ctx)`, which refuses a call by raising `ToolError`.

        It runs before every tool of the assistant, and before that tool's questions.
        """
        self.guards.append(function)
        return function

    def extract(self, *, entities: Iterable[Any] = (), relations: Iterable[Any] = ()) -> None:
        """Declare the entity and relation types that the model may extract from documents."""
        self.vocabulary = Vocabulary.of(entities, relations)

    @overload
    def post_process[F: Callable[..., Any]](self, function: F, /) -> F: ...
    @overload
    def post_process[F: Callable[..., Any]](
        self, /, *, version: int | str = 1
    ) -> Callable[[F], F]: ...
    def post_process(self, function: Any = None, /, *, version: int | str = 1) -> Any:
        """Register a hook that runs once on each ingested batch. A new `version` runs it anew."""

        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            name = f"{self.name}.{name_of(function)}"
            self.hooks.append(Hook(name=name, version=version, function=function))
            return function

        return register if function is None else register(function)

    def _register(
        self,
        function: Callable[..., Any],
        schema: JsonSchema | None,
        options: ToolOptions,
        namespace: Mapping[str, Any],
    ) -> Tool[..., Any]:
        if not callable(function):
            raise ConfigurationError(
                f"Plugin {self.name!r} was given {function!r} as a tool. "
                "Give a function; options go by keyword, as in @plugin.tool(name=...)."
            )
        name = options.get("name", name_of(function))
        if unknown := options.keys() - ToolOptions.__annotations__.keys():
            raise ConfigurationError(
                f"Tool {name!r} has the unknown option {min(unknown)!r}. "
                f"The options are: {', '.join(ToolOptions.__annotations__)}."
            )
        if not name or any(mark in name for mark in ":|<"):
            raise ConfigurationError(
                f"{name!r} cannot name a tool. Give it a name= with no ':', '|' or '<' in it."
            )
        settings: dict[str, Any] = {
            "name": name,
            "title": name.replace("_", " "),
            "key": name,
            "description": inspect.getdoc(underlying(function)) or "",
            **options,
        }
        for several in ("examples", "roles", "tool_groups"):
            if isinstance(settings.get(several), str):  # a type checker passes it as a Sequence
                settings[several] = [settings[several]]
        tool: Tool[..., Any] = Tool(
            function=function,
            plugin=self.name,
            domain=self.domain,
            system=self.system,
            schema=schema,
            namespace=namespace,
            **settings,
        )
        self.tools.append(tool)
        return tool


def _caller_names() -> Mapping[str, Any]:
    """The names where the tool is being defined, which its annotations may refer to."""
    return sys._getframe(2).f_locals


def installed_plugins() -> list[Plugin]:
    """The plugins that installed packages list under the entry-point group `cuegraph.plugins`."""
    plugins = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        culprit = f"The entry point '{entry.name} = {entry.value}'"
        try:
            plugin = entry.load()
        except Exception as error:
            raise ConfigurationError(
                f"{culprit} failed to load: {error!r}. Fix or uninstall its package."
            ) from error
        if not isinstance(plugin, Plugin):
            raise ConfigurationError(f"{culprit} must name a Plugin, not {plugin!r}.")
        plugins.append(plugin)
    return plugins


def select_plugins(
    plugins: Iterable[Plugin] | Plugin | None, domain: str | None, system: str | None
) -> list[Plugin]:
    """The plugins for this domain and system. One that names neither serves them all."""
    given = installed_plugins() if plugins is None else plugins
    listed = [given] if isinstance(given, Plugin) else list(given)
    for plugin in listed:
        if not isinstance(plugin, Plugin):
            raise ConfigurationError(
                f"{plugin!r} is not a Plugin. Register tools on one, and pass that."
            )
    chosen = [
        plugin
        for plugin in dict.fromkeys(listed)
        if (domain is None or plugin.domain in (domain, DEFAULT))
        and (system is None or plugin.system in (system, DEFAULT))
    ]
    if plugins and not chosen and listed:
        places = ", ".join(sorted({f"{plugin.domain}/{plugin.system}" for plugin in listed}))
        raise ConfigurationError(
            f"None of the plugins is for the domain and system {domain or '*'}/{system or '*'}. "
            f"They are for: {places}."
        )
    return chosen
