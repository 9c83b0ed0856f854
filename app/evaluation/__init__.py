"""Runs a team's regression cases through an assistant, and reports how it did."""

from cuegraph.evaluation.cases import Case, ExpectedTurn, load_cases
from cuegraph.evaluation.judging import Verdict
from cuegraph.evaluation.report import Report
from cuegraph.evaluation.running import case_from_thread, evaluate

__all__ = [
    "Case",
    "ExpectedTurn",
    "Report",
    "Verdict",
    "case_from_thread",
    "evaluate",
    "load_cases",
]
