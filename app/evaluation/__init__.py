"""Runs a team's regression cases through an assistant, and reports how it did."""

from cuegraph.evaluation.cases import Case, load_cases
from cuegraph.evaluation.judging import Verdict
from cuegraph.evaluation.report import Report
from cuegraph.evaluation.running import evaluate

__all__ = ["Case", "Report", "Verdict", "evaluate", "load_cases"]
