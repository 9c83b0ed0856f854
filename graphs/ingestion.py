"""The ingestion graph."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from cuegraph.graphs.drawing import drawing_itself
from cuegraph.knowledge import Knowledge
from cuegraph.nodes.ingestion.edges import read_or_embed
from cuegraph.nodes.ingestion.embed import embed
from cuegraph.nodes.ingestion.extract import extract
from cuegraph.nodes.ingestion.pipeline import Pipeline
from cuegraph.nodes.ingestion.post_process import post_process
from cuegraph.nodes.ingestion.read import read
from cuegraph.nodes.ingestion.scan import scan
from cuegraph.nodes.ingestion.split import split
from cuegraph.state.ingestion import (
    IngestionInput,
    IngestionOutput,
    IngestionState,
    IngestReport,
    Progress,
)

if TYPE_CHECKING:
    from cuegraph.ai import Ai
    from cuegraph.tools import Plugin

IngestionGraph: TypeAlias = (
    "CompiledStateGraph[IngestionState, None, IngestionInput, IngestionOutput]"
)

_STEPS = 10_000_000  # two for each wave of files, which ends by itself


def build_ingestion_graph(
    plugins: Sequence[Plugin], *, knowledge: Knowledge, ai: Ai | None = None
) -> IngestionGraph:
    """It needs no checkpointer: its progress is in the store, so running it again resumes."""
    pipeline = Pipeline(plugins, knowledge, ai)
    graph = StateGraph(IngestionState, input_schema=IngestionInput, output_schema=IngestionOutput)
    graph.add_node("scan", partial(scan, pipeline))
    graph.add_node("read", read)
    graph.add_node("split", partial(split, pipeline))
    graph.add_node("embed", partial(embed, pipeline))
    graph.add_node("extract", partial(extract, pipeline))
    graph.add_node("post_process", partial(post_process, pipeline))

    graph.add_edge(START, "scan")
    graph.add_conditional_edges("scan", read_or_embed)
    graph.add_edge("read", "split")
    graph.add_conditional_edges("split", read_or_embed)
    graph.add_edge("embed", "extract")
    graph.add_edge("extract", "post_process")
    graph.add_edge("post_process", END)
    return drawing_itself(graph.compile(name="ingestion")).with_config(recursion_limit=_STEPS)


async def ingest(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    knowledge: Knowledge,
    plugins: Sequence[Plugin] = (),
    ai: Ai | None = None,
    domain: str | None = None,
    system: str | None = None,
    extract: bool = True,
    embed: bool = True,
    prune: bool = False,
    spark: str | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> IngestReport:
    """Ingest files and folders. Cancelling stops it between pages, and running it again resumes.

    `domain` and `system` default to the plugins' own. `spark` is the URL of a Spark master.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    request = IngestionInput(
        paths=[os.fspath(path) for path in given], extract=extract, embed=embed, prune=prune
    )
    if domain is not None:
        request["domain"] = domain
    if system is not None:
        request["system"] = system
    if spark:
        from cuegraph.graphs.spark import build_spark_graph

        graph = build_spark_graph(spark, Pipeline(plugins, knowledge, ai))
    else:
        graph = build_ingestion_graph(plugins, knowledge=knowledge, ai=ai)
    graph.checkpointer = False  # inside a host's graph, it would inherit that one's
    events: Any = graph.astream(request, stream_mode=["custom", "values"])
    output: dict[str, Any] = {}
    async with aclosing(events):
        async for mode, event in events:
            if mode == "values":
                output = event
            elif on_progress and isinstance(event, Progress):
                on_progress(event)
    return IngestReport.from_output(output)
