"""From the shared flags to an assistant, or to just its knowledge store."""

import sys
import traceback
from annotationlib import Format
from argparse import Namespace
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial, reduce
from importlib import import_module
from importlib.util import find_spec
from inspect import isasyncgenfunction, isawaitable, isfunction, signature, unwrap
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from cuegraph.ai.connect import default_model, is_local
from cuegraph.ai.embeddings import Embeddings
from cuegraph.ai.options import LlmOptions
from cuegraph.cli import terminal
from cuegraph.cli.arguments import DATA
from cuegraph.knowledge import Knowledge
from cuegraph.runtime.errors import ConfigurationError, CuegraphError, InvalidInputError
from cuegraph.settings import Settings

if TYPE_CHECKING:
    from cuegraph import Assistant, Plugin


@asynccontextmanager
async def build_assistant(arguments: Namespace) -> AsyncIterator[Assistant]:
    """The assistant that the flags describe. It has not opened a store or loaded a model yet."""
    from cuegraph import Assistant

    async with AsyncExitStack() as stack:
        app: Any = _import_app(arguments.app) if arguments.app else None
        if isasyncgenfunction(unwrap(app)) and not _takes_options(app):
            app = await _entered(app(), stack)
        made = await _entered(_assistant_from(app, arguments), stack)
        if not isinstance(made, Assistant):
            raise ConfigurationError(f"--app needs {arguments.app} to return an Assistant.")
        yield await stack.enter_async_context(made)


async def _entered(made: Any, stack: AsyncExitStack) -> Any:
    """What an async function or context manager gives. An MCP server's tools need one."""
    from cuegraph import Assistant

    if isawaitable(made):
        return await made
    if isinstance(made, AbstractAsyncContextManager) and not isinstance(made, Assistant):
        return await stack.enter_async_context(made)
    return made


def _assistant_from(app: Any, arguments: Namespace) -> Any:
    from cuegraph import Assistant
    from cuegraph.tools.plugin import DEFAULT

    if isinstance(app, Assistant):
        for flag in ("demo", "model", "data", "domain"):
            if getattr(arguments, flag):
                raise ConfigurationError(
                    f"{arguments.app} is an Assistant with settings of its own, so --{flag} "
                    "cannot apply. Leave the flag out, or point --app at the plugins."
                )
        return app
    make = app if isfunction(app) else None
    if make and not _takes_options(make):
        raise ConfigurationError(
            f"--app needs {arguments.app} to take **options for its Assistant."
        )
    plugins = None if app is None or make else _as_plugins(app, arguments.app)
    if make and arguments.demo:
        raise ConfigurationError(
            f"{arguments.app} makes its own Assistant, so --demo cannot apply."
        )
    if arguments.demo:
        from cuegraph.demo import genetics

        plugins = [genetics, *(plugins or ())]
    settings = _settings(arguments)
    domains = {plugin.domain for plugin in plugins or ()} - {DEFAULT}
    if domains and settings.domain not in {None, *domains}:
        raise ConfigurationError(
            f"No plugin has the domain {settings.domain!r}. Use {' or '.join(sorted(domains))}."
        )
    model = settings.model or default_model() or "local"
    on_this_machine = is_local(model if isinstance(model, str) else model.model)
    return (make or partial(Assistant, plugins))(
        model=model,
        embeddings=settings.embeddings or (_local_embeddings() if on_this_machine else None),
        data=settings.data,
        domain=settings.domain,
    )


@asynccontextmanager
async def open_assistant(arguments: Namespace) -> AsyncIterator[Assistant]:
    """The assistant, with the demo's sheets and the `--docs` folder in its store."""
    async with build_assistant(arguments) as assistant:
        if arguments.docs:
            await _ingest_docs(assistant, arguments.docs)
        await refresh_demo(assistant, arguments)
        yield assistant


@asynccontextmanager
async def open_knowledge(arguments: Namespace) -> AsyncIterator[tuple[Knowledge, str]]:
    """The store, and the domain to use in it. With no plugins named, this spares their imports."""
    if arguments.demo or arguments.app:
        async with open_assistant(arguments) as assistant:
            yield assistant.knowledge, assistant.domain
        return
    settings = _settings(arguments)
    if not (settings.neo4j or (settings.data and settings.data.is_dir())):
        raise InvalidInputError(
            f"There is no data folder {settings.data}. Run `cuegraph ingest` first, or set --data."
        )
    embeddings = _query_embeddings(settings)
    async with Knowledge.open(settings.data, neo4j=settings.neo4j, embeddings=embeddings) as store:
        domains = [settings.domain] if settings.domain else await store.domains()
        if len(domains) > 1:
            raise InvalidInputError(f"Choose a domain with --domain: {', '.join(domains)}.")
        yield store, domains[0] if domains else "default"


async def refresh_demo(assistant: Assistant, arguments: Namespace) -> None:
    if arguments.demo:
        from cuegraph.demo import load_sheets

        await load_sheets(assistant)


def mention_default_model(assistant: Assistant, arguments: Namespace) -> None:
    """Say so when `local` stands in for a model that nobody has chosen."""
    if assistant.settings.model == "local" and not _settings(arguments).model:
        terminal.note(
            "No model is configured, so the small local one is used. "
            "To choose another, give --model, or set OPENAI_API_KEY or OPENAI_BASE_URL."
        )


def _settings(arguments: Namespace) -> Settings:
    settings = Settings.load(model=arguments.model, data=arguments.data, domain=arguments.domain)
    return settings if settings.data else settings.model_copy(update={"data": Path(DATA)})


def _query_embeddings(settings: Settings) -> Embeddings | str | None:
    """The model is loaded, or called, only if it has embedded the stored pages."""
    if settings.embeddings and isinstance(settings.model, LlmOptions):
        return Embeddings.beside(settings.embeddings, settings.model)
    return settings.embeddings or _local_embeddings()


def _local_embeddings() -> str | None:
    return "local" if find_spec("fastembed") else None


async def _ingest_docs(assistant: Assistant, folder: str) -> None:
    from cuegraph.cli.progress import ingestion_bars

    with ingestion_bars() as on_progress:
        report = await assistant.ingest(folder, extract=False, prune=True, on_progress=on_progress)
    terminal.note(f"{folder}: {report}")
    if not (report.added or report.updated or report.unchanged):
        raise InvalidInputError(f"{folder} holds no document that can be read.")


def _import_app(target: str) -> Any:
    from cuegraph import Assistant, Plugin

    module, _, name = target.partition(":")
    found = _import_module(module)
    apps = {key: it for key, it in vars(found).items() if isinstance(it, Assistant | Plugin)}
    if not name and len({id(app) for app in apps.values()}) == 1:
        name = next(iter(apps))
    app = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), cast(Any, found))
    if app is None:
        if name:
            problem = f"finds no {name!r} in the module {module}"
        else:
            problem = f"finds {'several' if apps else 'no'} plugins or assistants in {module}"
        choices = " or ".join(f"{module}:{key}" for key in apps) or "MODULE:NAME"
        raise ConfigurationError(f"--app {problem}. Use {choices}.")
    return app


def _import_module(module: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    try:
        return import_module(module.removesuffix(".py").removeprefix("./").replace("/", "."))
    except CuegraphError:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        imported = "importlib" not in frame.filename
        where = f" ({terminal.place(frame.filename)}, line {frame.lineno})" if imported else ""
        raise ConfigurationError(
            f"--app cannot import {module}: {type(error).__name__}: {error}{where}."
        ) from error


def _takes_options(make: Callable[..., Any]) -> bool:
    # Its annotations may name what is imported only for type checkers.
    parameters = signature(make, annotation_format=Format.FORWARDREF).parameters
    return any(it.kind is it.VAR_KEYWORD for it in parameters.values())


def _as_plugins(app: Any, target: str) -> list[Plugin]:
    from cuegraph import Plugin

    plugins = list(app) if isinstance(app, list | tuple) else [app]
    for plugin in plugins:
        if not isinstance(plugin, Plugin):
            raise ConfigurationError(
                f"--app needs a Plugin, a list of them, an Assistant or a function that makes one, "
                f"but {target} gives a {type(plugin).__name__}."
            )
    return plugins
