"""The embedded model: downloaded once, and served from this process."""

from cuegraph.ai.local.files import LocalModelError
from cuegraph.ai.local.server import LocalModel, serve

__all__ = ["LocalModel", "LocalModelError", "serve"]
