"""What plugin authors write against, and the registry of their tools."""

from cuegraph.tools.context import Context
from cuegraph.tools.markers import Ask, Inferred, Needs
from cuegraph.tools.plugin import Plugin
from cuegraph.tools.results import Result, Subtask, SubtaskOutcome, ToolError
from cuegraph.tools.tool import GuardedCall, Tool

__all__ = [
    "Ask",
    "Context",
    "GuardedCall",
    "Inferred",
    "Needs",
    "Plugin",
    "Result",
    "Subtask",
    "SubtaskOutcome",
    "Tool",
    "ToolError",
]
