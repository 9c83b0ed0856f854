"""Routing for a model with no native tool calling, which is nearly always a small one."""

from cuegraph.understanding.routing.prompted.asking import request_by_prompt
from cuegraph.understanding.routing.prompted.vetting import Hints

__all__ = ["Hints", "request_by_prompt"]
