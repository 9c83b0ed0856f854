"""Ingestion on Spark: each executor runs the ingestion graph on its share of the files."""

import asyncio
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph

from cuegraph.ai import Ai, LlmOptions
from cuegraph.ai.embeddings import Embeddings
from cuegraph.graphs.ingestion import MAX_STEPS, IngestionGraph, add_page_steps
from cuegraph.knowledge import Knowledge, Neo4jSettings, Vocabulary
from cuegraph.nodes.ingestion.pipeline import Pipeline, announce
from cuegraph.nodes.ingestion.post_process import post_process
from cuegraph.nodes.ingestion.scan import scan
from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import ConfigurationError, CuegraphError, needs_extra
from cuegraph.state.ingestion import (
    IngestionInput,
    IngestionOutput,
    IngestionState,
    Progress,
    Queued,
)
from cuegraph.tools import Plugin

with needs_extra("spark", "Ingesting on Spark"):
    from pyspark import SparkConf, SparkContext

_SHARES_PER_CORE = 4

_Work = Queued | str
"""A document to read, or the key of a stored one that may have unfinished pages."""


class SparkError(CuegraphError):
    """Spark cannot start, or its job failed."""


def build_spark_graph(master: str, pipeline: Pipeline) -> IngestionGraph:
    if pipeline.knowledge.neo4j is None:
        raise ConfigurationError("Spark's executors write to Neo4j. Set NEO4J_URI.")
    graph = StateGraph(IngestionState, input_schema=IngestionInput, output_schema=IngestionOutput)
    graph.add_node("scan", partial(scan, pipeline))
    graph.add_node("distribute", partial(_distribute, master, pipeline.knowledge.neo4j, pipeline))
    graph.add_node("post_process", partial(post_process, pipeline))
    graph.add_edge(START, "scan")
    graph.add_edge("scan", "distribute")
    graph.add_edge("distribute", "post_process")
    graph.add_edge("post_process", END)
    return graph.compile(name="spark_ingestion")


@dataclass(frozen=True)
class _Task:
    """All that an executor needs. It is plain data, so plugins need not be installed there."""

    neo4j: Neo4jSettings
    domain: str
    system: str
    embeddings: Embeddings | None
    vocabulary: Vocabulary | None
    model: LlmOptions | None

    async def ingest(self, share: list[_Work]) -> dict[str, Any]:
        plugin = Plugin("spark", domain=self.domain, system=self.system)
        plugin.vocabulary = self.vocabulary
        opened = Knowledge.open(neo4j=self.neo4j, embeddings=self.embeddings)
        async with opened as knowledge, Ai(self.model) as ai:
            graph = StateGraph(IngestionState, output_schema=IngestionOutput)
            add_page_steps(graph, Pipeline([plugin], knowledge, ai), after=START)
            start: Any = {
                "domain": self.domain,
                "system": self.system,
                "queue": [work for work in share if not isinstance(work, str)],
                "keys": [work for work in share if isinstance(work, str)],
                "position": 0,
                "pages": 0,
                "added": [],
                "updated": [],
                "failed": [],
            }
            return await graph.compile().ainvoke(start, {"recursion_limit": MAX_STEPS})


async def _distribute(
    master: str, neo4j: Neo4jSettings, pipeline: Pipeline, state: IngestionState
) -> dict[str, Any]:
    vocabulary = pipeline.vocabulary(state) if state.get("extract", True) else None
    embeddings = pipeline.knowledge.embeddings if state.get("embed", True) else None
    model = _portable_model(pipeline) if vocabulary else None
    task = _Task(neo4j, state["domain"], state["system"], embeddings, vocabulary, model)
    work: list[_Work] = [*state["queue"], *(state["keys"] if vocabulary or embeddings else ())]
    outputs = await _Job(master, task, work).run() if work else []
    lists = ("added", "updated", "failed", "discarded")
    counts = ("pages", "embedded", "extracted")
    return {
        **{name: [item for output in outputs for item in output[name]] for name in lists},
        **{name: sum(output[name] for output in outputs) for name in counts},
    }


def _portable_model(pipeline: Pipeline) -> LlmOptions:
    runner = pipeline.runner()
    if runner.chat_model is not None:
        raise ConfigurationError(
            "A LangChain model object cannot be sent to Spark's executors. "
            "Give the model by name or as LlmOptions."
        )
    return runner.options


class _Job:
    def __init__(self, master: str, task: _Task, work: Sequence[_Work]) -> None:
        self._master, self._task, self._work = master, task, work
        self._group = f"cuegraph-{uuid.uuid4().hex}"
        self._context: SparkContext | None = None
        self._done: Any = None
        self._cancelled = False

    async def run(self) -> list[dict[str, Any]]:
        work = asyncio.ensure_future(in_thread(self._collect))
        try:
            while not work.done():
                await asyncio.wait([work], timeout=0.5)
                done = min(self._done.value, len(self._work)) if self._done else 0
                announce(Progress("read", done, len(self._work)))
        except asyncio.CancelledError:
            self._cancelled = True
            while not work.done():
                await in_thread(self._cancel)
                await asyncio.wait([work], timeout=0.5)
            work.exception()
            raise
        return work.result()

    def _cancel(self) -> None:
        if context := self._context:
            with suppress(Exception):  # the job may have ended, and stopped its context
                context.cancelJobGroup(self._group)

    def _collect(self) -> list[dict[str, Any]]:
        try:
            with _connected(self._master) as context:
                self._context, self._done = context, context.accumulator(0)
                context.setJobGroup(self._group, "cuegraph ingest", interruptOnCancel=True)
                shares = min(len(self._work), context.defaultParallelism * _SHARES_PER_CORE)
                files = context.parallelize(self._work, shares)
                share = partial(_on_executor, self._task, self._done)
                outputs = [] if self._cancelled else files.mapPartitions(share).collect()
        except Exception as error:
            raise SparkError(f"Spark at {self._master} failed: {_cause(error)}") from error
        if faults := [output for output in outputs if isinstance(output, CuegraphError)]:
            raise faults[0]
        return outputs


def _on_executor(task: _Task, done: Any, share: Iterable[_Work]) -> Iterator[Any]:
    work = list(share)
    try:
        yield asyncio.run(task.ingest(work))
    except CuegraphError as error:  # handed back, since Spark would retry it and bury its message
        yield error
    done.add(len(work))


@contextmanager
def _connected(master: str) -> Iterator[SparkContext]:
    """The host's own context if it has one, or else one for this job."""
    if SparkContext._active_spark_context:
        yield SparkContext._active_spark_context
        return
    conf = SparkConf().setMaster(master).setAppName("cuegraph")
    conf.setAll([("spark.ui.enabled", "false"), ("spark.log.level", "ERROR")])
    local = master.startswith("local")
    if local:
        conf.setAll([("spark.driver.host", "127.0.0.1"), ("spark.driver.bindAddress", "127.0.0.1")])
    with SparkContext(conf=conf) as context:
        if local and "PYSPARK_PYTHON" not in os.environ:
            context.pythonExec = sys.executable
        yield context


def _cause(error: Exception) -> str:
    """The last line that names an error, out of a trace that runs through Java and Python."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
    return lines[-1].lstrip(": ") if lines else type(error).__name__
