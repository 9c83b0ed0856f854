"""The ingestion graph."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from cuegraph.graphs.drawing import drawing_itself
from cuegraph.knowledge import Document, Knowledge
from cuegraph.knowledge.metadata import Metadata, checked
from cuegraph.nodes.ingestion.embed import embed
from cuegraph.nodes.ingestion.extract import extract
from cuegraph.nodes.ingestion.pipeline import Pipeline
from cuegraph.nodes.ingestion.post_process import post_process
from cuegraph.nodes.ingestion.read import read, read_or_embed
from cuegraph.nodes.ingestion.scan import scan
from cuegraph.nodes.ingestion.split import split
from cuegraph.state.ingestion import (
    GivenDocument,
    IngestionInput,
    IngestionOutput,
    IngestionState,
    IngestReport,
    Progress,
)

if TYPE_CHECKING:
    from cuegraph.ai import Ai
    from cuegraph.tools import Plugin

type IngestionGraph = CompiledStateGraph[IngestionState, None, IngestionInput, IngestionOutput]

type Ingestible = str | os.PathLike[str] | Document

MAX_STEPS = 10_000_000  # in effect no limit: each wave of files takes two steps


def build_ingestion_graph(
    plugins: Sequence[Plugin], *, knowledge: Knowledge, ai: Ai | None = None
) -> IngestionGraph:
    """It needs no checkpointer: its progress is in the store, so running it again resumes."""
    return _build(Pipeline(plugins, knowledge, ai))


def _build(pipeline: Pipeline) -> IngestionGraph:
    graph = StateGraph(IngestionState, input_schema=IngestionInput, output_schema=IngestionOutput)
    graph.add_node("scan", partial(scan, pipeline))
    add_page_steps(graph, pipeline, after="scan")
    graph.add_node("post_process", partial(post_process, pipeline))

    graph.add_edge(START, "scan")
    graph.add_edge("extract", "post_process")
    graph.add_edge("post_process", END)
    return drawing_itself(graph.compile(name="ingestion")).with_config(recursion_limit=MAX_STEPS)


def add_page_steps(graph: StateGraph[Any, Any, Any, Any], pipeline: Pipeline, after: str) -> None:
    """The steps from a queue of documents to extracted pages. Spark's executors run just these."""
    graph.add_node("read", read)
    graph.add_node("split", partial(split, pipeline))
    graph.add_node("embed", partial(embed, pipeline))
    graph.add_node("extract", partial(extract, pipeline))

    graph.add_conditional_edges(after, read_or_embed)
    graph.add_edge("read", "split")
    graph.add_conditional_edges("split", read_or_embed)
    graph.add_edge("embed", "extract")


async def ingest(
    paths: Ingestible | Iterable[Ingestible],
    *,
    knowledge: Knowledge,
    plugins: Sequence[Plugin] = (),
    ai: Ai | None = None,
    domain: str | None = None,
    system: str | None = None,
    metadata: Metadata | Callable[[Path], Metadata] | None = None,
    extract: bool = True,
    embed: bool = True,
    prune: bool = False,
    spark: str | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> IngestReport:
    """Ingest files, folders and documents. Cancelling stops it, and running it again resumes.

    `domain` and `system` default to the plugins' own. `spark` is the URL of a Spark master.
    `metadata` is for every document, or a function of its path. Without it, files keep theirs.
    """
    given = [paths] if isinstance(paths, str | os.PathLike | Document) else list(paths)
    request = IngestionInput(
        paths=[os.fspath(path) for path in given if not isinstance(path, Document)],
        documents=[
            GivenDocument(id=d.id, text=d.text, data=d.data, metadata=checked(d.metadata))
            for d in given
            if isinstance(d, Document)
        ],
        extract=extract,
        embed=embed,
        prune=prune,
    )
    pipeline = Pipeline(plugins, knowledge, ai, metadata)
    if domain is not None:
        request["domain"] = domain
    if system is not None:
        request["system"] = system
    if spark:
        from cuegraph.graphs.spark import build_spark_graph

        graph = build_spark_graph(spark, pipeline)
    else:
        graph = _build(pipeline)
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
