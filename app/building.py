"""From plugins and settings to a graph."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from cuegraph.ai import Ai, LlmOptions, ModelLike
from cuegraph.ai.embeddings import Embeddings
from cuegraph.graphs.chat import build_chat_graph
from cuegraph.graphs.running import ChatGraph
from cuegraph.knowledge import Knowledge, Neo4jSettings
from cuegraph.nodes.turn.setup import Setup
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.runtime.limits import Limits
from cuegraph.settings import Settings
from cuegraph.threads.database import Database
from cuegraph.threads.sqlite import SqliteDatabase
from cuegraph.threads.write_log import StoredWriteLog
from cuegraph.tools import Context, Plugin
from cuegraph.tools.calculator import calculate
from cuegraph.tools.documents import document_search
from cuegraph.tools.plugin import DEFAULT, select_plugins
from cuegraph.tools.registry import Registry
from cuegraph.understanding.looks import look_at_passages
from cuegraph.understanding.phrases import Phrases
from cuegraph.understanding.shortlist import Shortlist

Plugins = Iterable[Plugin] | Plugin | None


class Options(TypedDict, total=False):
    """What `Assistant` and `build_graph` take. None leaves a setting to the environment."""

    model: ModelLike | None
    roles: Mapping[str, ModelLike] | None
    embeddings: Embeddings | str | None
    data: str | Path | None
    database: str | None
    neo4j: Neo4jSettings | None
    knowledge: Knowledge | None
    domain: str | None
    system: str | None
    exclude: Iterable[Callable[..., Any] | str]
    services: Any
    access: Callable[[Context], Any] | None
    tool_groups: Mapping[str, Any] | None
    templates: str | Path | None
    language: str | None
    phrases: Phrases | None
    locale: str | None
    timezone: str | None
    instructions: str | None
    answer_from_memory: bool | None
    retention_days: float | None
    limits: Limits | Mapping[str, float] | None


def build_graph(plugins: Plugins = None, **options: Unpack[Options]) -> ChatGraph:
    """The compiled chat graph, with no checkpointer: for Studio, or as a node of a host's graph."""
    settings = settings_from(options)
    chosen = select_plugins(plugins, settings.domain, settings.system)
    return build_chat_graph(assemble(chosen, settings, options, open_database(settings)))


def settings_from(options: Options) -> Settings:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise ConfigurationError(
            f"There is no option {min(unknown)!r}. "
            f"The options are: {', '.join(Options.__annotations__)}."
        )
    plain = {name: value for name, value in options.items() if name in Settings.model_fields}
    plain.pop("roles", None)
    for name in ("model", "embeddings"):  # these may be live objects, which are no settings
        if not isinstance(plain.get(name), str | LlmOptions):
            plain.pop(name, None)
    return Settings.load(**plain)


def open_database(settings: Settings) -> Database:
    """The conversations' database. It connects on first use."""
    if settings.database is None:
        return SqliteDatabase(settings.data)
    from cuegraph.threads.postgres import PostgresDatabase

    return PostgresDatabase(settings.database.get_secret_value())


def assemble(
    plugins: list[Plugin], settings: Settings, options: Options, database: Database
) -> Setup:
    """Check the plugins and put the parts together. Nothing is opened or downloaded yet."""
    model = options.get("model") or settings.model
    ai = Ai(
        model,
        roles={**settings.roles, **(options.get("roles") or {})},
        tool_groups=options.get("tool_groups"),
        services=options.get("services"),
        templates=settings.templates,
    )
    knowledge = options.get("knowledge") or Knowledge.open(
        settings.data,
        neo4j=settings.neo4j,
        embeddings=_embeddings(options.get("embeddings") or settings.embeddings, ai),
    )
    domains = distinct(settings.domain, (plugin.domain for plugin in plugins))
    tools = [tool for plugin in plugins for tool in plugin.tools]
    own_names = {tool.name for tool in tools}  # a plugin may bring its own in place of ours
    built_in = (document_search(domains, look_at_passages), calculate)
    tools += [tool for tool in built_in if tool.name not in own_names]
    guards = [guard for plugin in plugins for guard in plugin.guards]
    registry = Registry(tools, ai=ai, exclude=options.get("exclude", ()), guards=guards)
    specs = [tool.spec for tool in registry.tools.values()]
    instructions = [settings.instructions, *(plugin.instructions for plugin in plugins)]

    async def aclose() -> None:
        await database.aclose()
        await ai.aclose()
        if options.get("knowledge") is None:  # or else it is the host's to close
            await knowledge.aclose()

    return Setup(
        aclose=aclose,
        registry=registry,
        shortlist=Shortlist(specs, knowledge.embeddings),
        ai=ai,
        knowledge=knowledge,
        domains=domains,
        services=options.get("services"),
        access=options.get("access"),
        limits=settings.limits,
        language=settings.language,
        phrases=Phrases.of(settings.language, options.get("phrases")),
        timezone=settings.timezone,
        locale=settings.locale,
        instructions="\n".join(filter(None, instructions)),
        answer_from_memory=settings.answer_from_memory,
        write_log=partial(StoredWriteLog.for_host, database) if database.shared else None,
    )


def _embeddings(given: Embeddings | str | None, ai: Ai) -> Embeddings | None:
    """A name means a model at the chat model's endpoint, so that documents go nowhere else."""
    if not isinstance(given, str):
        return given
    runner = ai.with_default_llm()
    if client := getattr(runner.chat_model, "root_async_client", None):
        return Embeddings(given, str(client.base_url), client.api_key)
    return Embeddings.beside(given, runner.options)


def distinct(chosen: str | None, declared: Iterable[str]) -> tuple[str, ...]:
    """The assistant's domains, or its systems: the one chosen, or else those of its plugins."""
    if chosen:
        return (chosen,)
    return tuple(dict.fromkeys(name for name in declared if name != DEFAULT)) or (DEFAULT,)
