"""The figures as Markdown: the targets first, then every contender."""

from collections.abc import Callable, Iterator, Sequence

from benchmarks.cost.measure import CONVERSATIONS, ByScenario, Figures
from benchmarks.cost.scenarios import BY_NAME
from benchmarks.tables import table, verdict

Row = list[str]
Measure = Callable[[Figures], float]
MOST_CALLS = 9


def calls(figures: Figures) -> float:
    return sum(figures.calls.values())


def billed(figures: Figures) -> float:
    return sum(figures.billed_tokens.values())


def cpu_ms(figures: Figures) -> float:
    return sum(figures.cpu_seconds.values()) * 1000


# Each total, and how to pick the best.
_TOTALS: dict[str, tuple[Measure, Callable[..., float]]] = {
    "Model calls": (calls, min),
    "Billed tokens": (billed, min),
    "Client CPU": (cpu_ms, min),
    "Wall time": (lambda figures: sum(figures.wall_seconds.values()), min),
    "Turns a second": (lambda figures: figures.turns_a_second, max),
}


def markdown(results: Sequence[Figures], startup: dict[str, float] | None) -> str:
    parts = []
    if rows := list(_targets(results, startup)):
        heading = ["Summed over S1-S5", "Tools", "cuegraph", "Against", "Ratio", "Target", "Result"]
        parts += ["### Targets", table(heading, rows)]
    if rows := list(_against_variants(results)):
        heading = ["cuegraph as a multiple of the best", "Tools", *_TOTALS]
        parts += ["### Against the peers' variants", table(heading, rows)]
    for tools in sorted({figures.contender.tools for figures in results}):
        parts += [f"### Every contender at {tools} tools", _details(results, tools)]
    busiest = max(figures.server_busy for figures in results)
    parts.append(f"Under load, the model's process was busy for at most {busiest:.0%} of the time.")
    return "\n\n".join(parts)


def _targets(results: Sequence[Figures], startup: dict[str, float] | None) -> Iterator[Row]:
    ours = {f.contender.tools: f for f in results if f.contender.framework == "cuegraph"}
    by_size = [
        list(_against_peers(figures, peers))
        for tools, figures in ours.items()
        if (
            peers := [f for f in results if f.contender.is_reference and f.contender.tools == tools]
        )
    ]
    for rows in zip(*by_size, strict=True):
        yield from rows
    if startup:
        mine, theirs = startup["cuegraph"] * 1000, startup["langchain"] * 1000
        yield [
            *("`cuegraph --help`, ms", "", f"{mine:.0f}"),
            f"{theirs:.0f} (importing LangChain's agent)",
            *(f"{mine / theirs:.2f}", "at most 0.25", verdict(mine <= theirs / 4)),
        ]


def _against_peers(ours: Figures, peers: list[Figures]) -> Iterator[Row]:
    tools = ours.contender.tools

    def row(title: str, measure: Measure, digits: int, bound: float) -> Row:
        higher_wins = bound > 1
        best = (max if higher_wins else min)(peers, key=measure)
        ratio = measure(ours) / measure(best)
        return [
            *(title, str(tools), f"{measure(ours):.{digits}f}"),
            *(f"{measure(best):.{digits}f} ({best.contender.label})", f"{ratio:.2f}"),
            f"{'at least' if higher_wins else 'at most'} {bound:.2g}",
            verdict(ratio >= bound if higher_wins else ratio <= bound),
        ]

    def wall_row(name: str) -> Row:
        return row(f"Wall time on {name}, s", lambda f: f.wall_seconds[name], 2, 1)

    counted = row("Model calls", calls, 0, 1)
    yield [*counted[:-2], f"at most {MOST_CALLS} calls", verdict(calls(ours) <= MOST_CALLS)]
    yield row("Billed tokens", billed, 0, 0.5)
    yield row("Client CPU, ms", cpu_ms, 1, 0.7)
    yield row(f"Turns a second, {CONVERSATIONS} at once", lambda f: f.turns_a_second, 0, 1.4)
    for name in BY_NAME:
        yield wall_row(name)


def _against_variants(results: Sequence[Figures]) -> Iterator[Row]:
    for ours in (f for f in results if f.contender.framework == "cuegraph"):
        tools = ours.contender.tools
        others = [f for f in results if f is not ours and f.contender.tools == tools]
        variants = [f for f in others if not f.contender.is_reference]
        for title, glued in (("peer with tool search", False), ("hand-glued peer", True)):
            if group := [f for f in variants if f.contender.glued == glued]:
                ratios = (total(ours) / best(map(total, group)) for total, best in _TOTALS.values())
                yield [title, str(tools), *(f"{ratio:.2f}" for ratio in ratios)]


def _details(results: Sequence[Figures], tools: int) -> str:
    heading = ["Total (S1 / S2 / S3 / S4 / S5)", "Model calls", "Billed tokens", "Client CPU, ms"]
    rows = [
        [
            figures.contender.label,
            _summed(figures.calls, 1, 0),
            _summed(figures.billed_tokens, 1, 0),
            _summed(figures.cpu_seconds, 1000, 1),
            _summed(figures.wall_seconds, 1, 1),
            f"**{figures.turns_a_second:.0f}**",
        ]
        for figures in results
        if figures.contender.tools == tools
    ]
    return table([*heading, "Wall time, s", "Turns a second"], rows)


def _summed(values: ByScenario, scale: float, digits: int) -> str:
    each = " / ".join(f"{value * scale:.{digits}f}" for value in values.values())
    return f"**{sum(values.values()) * scale:.{digits}f}** ({each})"
