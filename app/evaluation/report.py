"""The figures of an evaluation, as a table and as JSON."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from cuegraph.evaluation.judging import Verdict

_Z_95 = 1.96
_HEADINGS = (
    *("Group", "Cases", "Right", "Wrong runs", "Needless questions"),
    *("Model calls", "Uncached tokens"),
)


@dataclass(frozen=True)
class Rate:
    """`count` out of `total`."""

    count: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval."""
        weight = self.total + _Z_95**2
        middle = (self.count + _Z_95**2 / 2) / weight
        variance = self.count * (self.total - self.count) / max(self.total, 1) + _Z_95**2 / 4
        margin = _Z_95 * math.sqrt(variance) / weight
        return max(0.0, middle - margin), min(1.0, middle + margin)

    def __str__(self) -> str:
        if not self.total:
            return "-"
        low, high = self.interval
        return f"{self.count / self.total:.0%} ({low * 100:.0f}-{high * 100:.0f})"


@dataclass(frozen=True)
class Figures:
    """What a set of cases came to. Calls and tokens are means for a judged turn."""

    right: Rate
    wrong_runs: Rate
    needless_questions: Rate
    model_calls: float
    uncached_tokens: float

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> Figures:
        complete = [verdict for verdict in verdicts if verdict.complete_request]
        usages = [reply.usage for verdict in verdicts for _, reply in verdict.judged]
        return cls(
            Rate(sum(verdict.right for verdict in verdicts), len(verdicts)),
            Rate(sum(verdict.wrong_run for verdict in verdicts), len(verdicts)),
            Rate(sum(verdict.needless_question for verdict in complete), len(complete)),
            fmean(usage.model_calls for usage in usages),
            fmean(usage.input_tokens - usage.cached_tokens for usage in usages),
        )


@dataclass(frozen=True)
class Report:
    """Every case's verdict, in the order of the cases. `print` it for the table and failures."""

    verdicts: Sequence[Verdict]

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.right]

    def passed(self, min_right: float = 1.0) -> bool:
        """Whether at least this share of the cases is right."""
        return (len(self.verdicts) - len(self.failures)) / len(self.verdicts) >= min_right

    def figures(self) -> dict[str, Figures]:
        """The figures of each group, then of "all"."""
        groups: dict[str, list[Verdict]] = {}
        for verdict in self.verdicts:
            if verdict.case.group:
                groups.setdefault(verdict.case.group, []).append(verdict)
        by_group = {name: Figures.of(verdicts) for name, verdicts in groups.items()}
        return by_group | {"all": Figures.of(self.verdicts)}

    def table(self) -> str:
        rows: list[Sequence[str]] = [_HEADINGS]
        for name, each in self.figures().items():
            rates = map(str, (each.right, each.wrong_runs, each.needless_questions))
            costs = (f"{each.model_calls:.2f}", f"{each.uncached_tokens:.0f}")
            rows.append((name, str(each.right.total), *rates, *costs))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "figures": {name: asdict(each) for name, each in self.figures().items()},
            "failures": [{"id": each.case.id, "problems": each.problems} for each in self.failures],
        }

    def __str__(self) -> str:
        failures = [
            "\n  ".join([f"FAILED {verdict.case.id}", *verdict.problems])
            for verdict in self.failures
        ]
        return "\n\n".join([*failures, self.table(), "In brackets: 95% confidence intervals."])
