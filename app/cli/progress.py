"""Progress bars. They are drawn on a terminal only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cuegraph.cli import terminal
from cuegraph.state.ingestion import Progress

_STAGES = {
    "read": "Reading files",
    "embed": "Embedding pages",
    "extract": "Extracting from pages",
    "post_process": "Running hooks",
}


@contextmanager
def bars() -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function of a bar's label, how much is done, and how much there is in all."""
    if not terminal.is_interactive():
        yield lambda label, done, total: None
        return
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        speed_estimate_period=600,  # a small model may take a minute for one step
    )
    tasks: dict[str, progress.TaskID] = {}

    def update(label: str, done: int, total: int) -> None:
        if label not in tasks:
            tasks[label] = display.add_task(label, total=total)
        display.update(tasks[label], completed=done, total=total)

    with display:
        yield update


@contextmanager
def ingestion_bars() -> Iterator[Callable[[Progress], None]]:
    with bars() as update:
        yield lambda progress: update(_STAGES[progress.stage], progress.done, progress.total)
