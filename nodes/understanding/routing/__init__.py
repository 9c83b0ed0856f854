"""From a message to tool calls, in one model call."""

from cuegraph.nodes.understanding.routing.router import Router

__all__ = ["Router"]
