"""`ingest`, `search`, `connected` and `forget`."""

import textwrap
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from cuegraph.cli import terminal
from cuegraph.cli.loading import (
    build_assistant,
    mention_default_model,
    open_knowledge,
    refresh_demo,
)
from cuegraph.cli.progress import ingestion_bars
from cuegraph.runtime.errors import InvalidInputError

if TYPE_CHECKING:
    from cuegraph import Assistant


async def ingest(arguments: Namespace) -> int:
    async with build_assistant(arguments) as assistant:
        if not (arguments.app or assistant.plugins or assistant.settings.domain):
            await _refuse_a_stray_domain(assistant)
        if arguments.extract and any(plugin.vocabulary for plugin in assistant.plugins):
            mention_default_model(assistant, arguments)
        with ingestion_bars() as on_progress:
            report = await assistant.ingest(
                arguments.paths,
                extract=arguments.extract,
                embed=arguments.embed,
                prune=arguments.prune,
                spark=arguments.spark,
                on_progress=on_progress,
            )
        await refresh_demo(assistant, arguments)
    if arguments.json:
        terminal.show_json(asdict(report))
    else:
        terminal.show(str(report))
    if report.missing:
        terminal.note("To forget the documents whose file is gone, add --prune.")
    return 1 if report.failed else 0


async def _refuse_a_stray_domain(assistant: Assistant) -> None:
    """A forgotten `--app` would put the files where its plugins never look, and run no hook."""
    domains = await assistant.knowledge.domains()
    if domains and assistant.domain not in domains:
        raise InvalidInputError(
            f"The stored documents belong to {', '.join(domains)}. To add to them, give --app or "
            f"--domain as before. To keep these apart, give --domain {assistant.domain}."
        )


async def search(arguments: Namespace) -> int:
    async with open_knowledge(arguments) as (knowledge, domain):
        hits = await knowledge.search(domain, " ".join(arguments.query), arguments.limit)
    if arguments.json:
        terminal.show_json([asdict(hit) for hit in hits])
    elif hits:
        passages = [
            f"{terminal.place(hit.source, hit.page)}\n{textwrap.indent(hit.text, '    ')}"
            for hit in hits
        ]
        terminal.show("\n\n".join(passages))
    else:
        terminal.note(f"No passage in the domain {domain!r} matches.")
    return 0


async def connected(arguments: Namespace) -> int:
    label, relation = arguments.label, arguments.relation
    async with open_knowledge(arguments) as (knowledge, domain):
        concepts = await knowledge.find_connected_concepts(
            domain, label, relation, arguments.reverse, arguments.type
        )
        known = concepts or await knowledge.find_concepts(domain, label)
    if arguments.json:
        terminal.show_json([{k: v for k, v in asdict(c).items() if v} for c in concepts])
    elif concepts:
        terminal.show("\n".join(f"{concept.label}\t{concept.type}" for concept in concepts))
    if not known:
        terminal.note(f"The domain {domain!r} has no concept {label!r}.")
    elif not concepts:
        way, other = ("to", "without") if arguments.reverse else ("from", "with")
        terminal.note(
            f"No {relation} leads {way} {label!r}. Check its case, or try {other} --reverse."
        )
    return 0


async def forget(arguments: Namespace) -> int:
    if arguments.thread:
        async with build_assistant(arguments) as assistant:
            if not await assistant.forget(arguments.thread):
                raise InvalidInputError(f"There is no thread {arguments.thread!r}.")
        forgotten = [arguments.thread]
    else:
        async with open_knowledge(arguments) as (knowledge, domain):
            forgotten = await knowledge.forget(domain, arguments.path)
        if not forgotten:
            raise InvalidInputError(
                f"No document was ingested from {arguments.path}. For a conversation, use --thread."
            )
    if arguments.json:
        terminal.show_json(forgotten)
    else:
        terminal.show("\n".join(f"Forgot {terminal.place(name)}" for name in forgotten))
    return 0
