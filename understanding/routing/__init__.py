"""From a message to tool calls, in one model call."""

from cuegraph.understanding.routing.router import Router

__all__ = ["Router"]
