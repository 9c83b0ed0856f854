"""Markdown that can be pasted into the docs."""

from collections.abc import Iterable, Sequence


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"
