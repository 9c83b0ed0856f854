"""An assistant over HTTP: a router for a host's FastAPI app, or a server of its own."""

from cuegraph.runtime.errors import needs_extra

with needs_extra("server", "Serving over HTTP"):
    from cuegraph.server.guards import Staff
    from cuegraph.server.router import create_router
    from cuegraph.server.standalone import create_app, serve

__all__ = ["Staff", "create_app", "create_router", "serve"]
