"""Runs each conversation twice: through `Assistant`, and through the bare graph in a host's graph.

Both runs must visit the same nodes, and neither may block the event loop.
"""

from collections import defaultdict
from contextvars import ContextVar

import pytest
from blockbuster import BlockingError, blockbuster_ctx
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook

import cuegraph
from support.hosted import assistant_in


def pytest_configure(config):
    config.addinivalue_line("markers", "only(way): tests what `assistant` or `hosted` alone offers")
    config.addinivalue_line("markers", "racing: timing decides which nodes it visits")


def pytest_generate_tests(metafunc):
    if "way" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("only")
        metafunc.parametrize("way", only.args if only else ["assistant", "hosted"])


@pytest.fixture
def host(way, tmp_path):
    """Where the host keeps its checkpoints, or None for `Assistant`."""
    return tmp_path / "host.db" if way == "hosted" else None


@pytest.fixture
async def make_assistant(host):
    """Those that are given the same storage share their threads, as after a restart."""
    made = []

    def make(plugins, model=None, **options):
        is_stored = options.keys() & {"data", "database"}
        where = host if is_stored else host and ":memory:"
        made.append(assistant_in(where, plugins, model=model, **options))
        return made[-1]

    yield make
    for assistant in made:
        await assistant.aclose()


class Visits(BaseCallbackHandler):
    """For each run of the chat graph, the nodes of each of its steps."""

    run_inline = True

    def __init__(self):
        self._runs = {}

    def on_chain_start(self, *_, name, run_id, parent_run_id, metadata, **__):
        if name == "cuegraph":
            self._runs[run_id] = defaultdict(list)
        elif parent_run_id in self._runs:
            self._runs[parent_run_id][metadata["langgraph_step"]].append(name)

    @property
    def nodes(self):
        return [[sorted(step) for step in run.values()] for run in self._runs.values()]


_visits = ContextVar("visits", default=None)
register_configure_hook(_visits, inheritable=True)
_visited_the_first_way = {}


@pytest.fixture(autouse=True)
def visits():
    token = _visits.set(Visits())
    yield _visits.get()
    _visits.reset(token)


@pytest.fixture(autouse=True)
def blocking_calls(monkeypatch):
    """Those made below cuegraph's code. They are listed, since the code may catch the error."""
    calls = []

    def note(error, function):
        calls.append(error)
        Exception.__init__(error, f"Blocking call to {function}")

    monkeypatch.setattr(BlockingError, "__init__", note)
    with blockbuster_ctx(cuegraph) as detector:
        for function in detector.functions.values():
            function.can_block_in("logging/__init__.py", "emit")  # pytest logs to a file
            # Sync functions that the tests call from async code, and a host calls at start-up.
            function.can_block_in("cuegraph/building.py", "build_graph")
            function.can_block_in("cuegraph/assistant.py", {"__init__", "__exit__", "ask_sync"})
        yield calls


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        yield
    finally:
        for error in item.funcargs["blocking_calls"]:
            raise error
    is_compared = not any(map(item.get_closest_marker, ["only", "racing"]))
    if "way" in item.funcargs and is_compared:
        case = {name: at for name, at in item.callspec.params.items() if name != "way"}
        key, nodes = (item.function, repr(case)), item.funcargs["visits"].nodes
        assert nodes, "no run of the graph was seen"
        assert nodes == _visited_the_first_way.setdefault(key, nodes), "the two ways differ"
