"""Takes each measurement, one contender at a time and in rounds, so that noise falls on all."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.cost.contenders import Contender, Setup
from benchmarks.cost.model import respond
from benchmarks.cost.scenarios import BY_NAME
from benchmarks.cost.server import Server, serving
from benchmarks.cost.worker import Worker, isolated_environment, working

CONVERSATIONS = 100
STARTUPS = {
    "cuegraph": ["-c", "from cuegraph.cli import main; main()", "--help"],
    "langchain": ["-c", "from langchain.agents import create_agent"],
}
ByScenario = dict[str, float]


@dataclass(frozen=True)
class Effort:
    cpu_rounds: int
    load_rounds: int
    startup_rounds: int


FULL, QUICK = Effort(9, 3, 7), Effort(3, 1, 3)


@dataclass
class Figures:
    contender: Contender
    calls: ByScenario = field(default_factory=dict)
    billed_tokens: ByScenario = field(default_factory=dict)
    cpu_seconds: ByScenario = field(default_factory=dict)
    wall_seconds: ByScenario = field(default_factory=dict)
    turns_a_second: float = 0
    server_busy: float = 0  # the share of that time in which the model's process was working


@contextmanager
def arena(contenders: Sequence[Contender], stream: bool) -> Iterator[tuple[Server, list[Worker]]]:
    """The model and the contenders, started and warmed up."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(serving(respond))
        workers = [
            stack.enter_context(working(Setup(who, server.url, folder / str(number), stream)))
            for number, who in enumerate(contenders)
        ]
        for worker in workers * 2:
            worker.order("each_once")
        yield server, workers


def measure(contenders: Sequence[Contender], effort: Effort, stream: bool) -> list[Figures]:
    _announce(f"Starting {len(contenders)} contenders")
    with arena(contenders, stream) as (server, workers):
        table = {worker: Figures(worker.setup.contender) for worker in workers}
        _count_requests(table, server)
        _time_cpu(table, effort.cpu_rounds)
        _load(table, server, effort.load_rounds)
        _time_wall(table, server)
    return list(table.values())


def startup_seconds(rounds: int) -> dict[str, float]:
    """Wall time for each of `STARTUPS` in a new interpreter. A first run fills the caches."""
    _announce("Start-up")
    runs: dict[str, list[float]] = {name: [] for name in STARTUPS}
    for _ in range(rounds + 1):
        for name, arguments in STARTUPS.items():
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, *arguments],
                env=isolated_environment(),
                stdout=subprocess.DEVNULL,
                check=True,
            )
            runs[name].append(time.perf_counter() - start)
    return {name: median(seconds[1:]) for name, seconds in runs.items()}


def _count_requests(table: dict[Worker, Figures], server: Server) -> None:
    """Each scenario finds the cache as the other four left it, so only what they share is there."""
    for worker, figures in table.items():
        for name in BY_NAME:
            server.empty_cache()
            for other in (it for it in BY_NAME if it != name):
                worker.order("converse", other)
            server.meter()
            worker.order("converse", name)
            reading = server.meter()
            figures.calls[name], figures.billed_tokens[name] = reading["calls"], reading["billed"]


def _time_cpu(table: dict[Worker, Figures], rounds: int) -> None:
    _announce("Client CPU")
    samples = [{worker: worker.order("cpu_seconds", 3) for worker in table} for _ in range(rounds)]
    for worker, figures in table.items():
        figures.cpu_seconds = {name: median(s[worker][name] for s in samples) for name in BY_NAME}


def _load(table: dict[Worker, Figures], server: Server, rounds: int) -> None:
    def one_wave(worker: Worker) -> tuple[float, float]:
        server.meter()
        start = time.perf_counter()
        rate = worker.order("turns_a_second", CONVERSATIONS)
        return rate, server.meter()["cpu"] / (time.perf_counter() - start)

    _announce(f"{CONVERSATIONS} conversations at once")
    samples = [{worker: one_wave(worker) for worker in table} for _ in range(rounds)]
    for worker, figures in table.items():
        figures.turns_a_second = median(sample[worker][0] for sample in samples)
        figures.server_busy = median(sample[worker][1] for sample in samples)


def _time_wall(table: dict[Worker, Figures], server: Server) -> None:
    """The contenders mostly wait here, so they run side by side, out of step."""

    def run(place: int, worker: Worker) -> None:
        time.sleep(0.15 * place)
        table[worker].wall_seconds = {n: worker.order("wall_seconds", n) for n in BY_NAME}

    _announce("Wall time with the simulated model")
    server.pace(simulated=True)
    with ThreadPoolExecutor(len(table)) as pool:
        list(pool.map(run, range(len(table)), table))


def _announce(step: str) -> None:
    print(f"{time.strftime('%X')} {step}", file=sys.stderr)
