"""The server that `cuegraph serve` runs."""

import asyncio
import gc
import os
import socket
import sys
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from http import HTTPStatus
from types import FrameType
from typing import TypedDict, Unpack

import uvicorn
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from cuegraph.assistant import Assistant
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.server.capacity import MAX_TURNS
from cuegraph.server.errors import HttpError
from cuegraph.server.guards import (
    KEYS_VARIABLE,
    AdmitFirst,
    KeyHolder,
    Keys,
    LocalUser,
    StaffKeyHolder,
    is_loopback,
)
from cuegraph.server.router import create_router, origins
from cuegraph.server.schemas import json_response

DRAIN_SECONDS = 10  # for running turns to finish at shutdown; then they are cancelled
SWITCH_SECONDS = 0.0005  # a busy worker thread keeps the GIL this long, dozens of times in a turn
BACKLOG = 2048
OPEN_PAGES = 4_096  # each keeps a connection, on which it asks for news
OPEN_FILES = 10_240  # each turn has a socket to its client and one to the model


class RouterOptions(TypedDict, total=False):
    """As for `create_router`."""

    max_turns: int
    max_turns_per_user: int | None
    allowed_origins: Collection[str]
    page: bool
    examples: Sequence[str] | None
    sign_out_url: str | None


def create_app(
    assistant: Assistant,
    *,
    api_keys: Keys = None,
    staff_keys: Keys = None,
    allowed_hosts: Collection[str] = (),
    **options: Unpack[RouterOptions],
) -> FastAPI:
    """The router as an app of its own. With no API keys, it answers only on this machine.

    `api_keys` maps users to keys, or lists `key` or `user:key`; None reads `CUEGRAPH_API_KEYS`.
    `staff_keys` are alike, with names like `kim/manager`, from `CUEGRAPH_STAFF_KEYS`.
    """
    app = FastAPI(
        title="cuegraph",
        version="1",  # of the API
        openapi_url=None,  # FastAPI's pages on it load their scripts from another site
        exception_handlers={HTTPException: _explain},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"logs": False},  # they would quote requests
    )

    @app.get("/openapi.json", include_in_schema=False)
    def schema(request: Request) -> Response:
        """Not async, since making it would hold up the streams."""
        root = request.scope.get("root_path")
        return json_response(app.openapi() | ({"servers": [{"url": root}]} if root else {}))

    customers = KeyHolder(api_keys)
    user, staff = customers or LocalUser(allowed_hosts), StaffKeyHolder(staff_keys, customers)
    if len({*customers.users.values()}) < 2 and options.get("max_turns_per_user") is None:
        options["max_turns_per_user"] = options.get("max_turns", MAX_TURNS)  # nobody to share with
    app.include_router(create_router(assistant, user=user, staff=staff or None, **options))
    app.add_middleware(AdmitFirst, user=user, staff=staff)
    if allowed := origins(options.get("allowed_origins", ())):
        app.add_middleware(
            CORSMiddleware, allow_origins=allowed, allow_methods=["*"], allow_headers=["*"]
        )
    return app


async def serve(
    assistant: Assistant,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    api_keys: Keys = None,
    staff_keys: Keys = None,
    allowed_hosts: Collection[str] = (),
    on_ready: Callable[[str], object] | None = None,
    **options: Unpack[RouterOptions],
) -> None:
    """Serve until SIGINT, SIGTERM or cancellation. `on_ready` gets the URL once it listens."""
    app = create_app(
        assistant, api_keys=api_keys, staff_keys=staff_keys, allowed_hosts=allowed_hosts, **options
    )
    connections = 4 * options.get("max_turns", MAX_TURNS) + OPEN_PAGES
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="off",
        log_config=None,
        server_header=False,
        backlog=BACKLOG,
        limit_concurrency=connections,
        timeout_keep_alive=75,  # longer than clients and proxies keep theirs
        timeout_graceful_shutdown=DRAIN_SECONDS + 5,
    )
    with _listen(host, port, anywhere=bool(KeyHolder(api_keys))) as listener:
        await assistant.check()
        _allow_open_files()
        await _Server(config, assistant, on_ready).serve([listener])


class _Server(uvicorn.Server):
    def __init__(
        self, config: uvicorn.Config, assistant: Assistant, on_ready: Callable[[str], object] | None
    ) -> None:
        super().__init__(config)
        self._assistant = assistant
        self._in_a_hurry = False
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if sockets and self._on_ready:
            host, port = sockets[0].getsockname()[:2]
            self._on_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")

    async def main_loop(self) -> None:
        gc.freeze()  # or each full collection stalls the streams to walk all the imports
        interval = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            await super().main_loop()
        except asyncio.CancelledError:  # Uvicorn would leave its connections open
            await self.shutdown()
            raise
        finally:
            sys.setswitchinterval(interval)
            gc.unfreeze()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Turns that outlast the wait end as cancelled, so their clients still get a reply."""
        draining = asyncio.create_task(super().shutdown(sockets))
        deadline = time.monotonic() + DRAIN_SECONDS
        while not (draining.done() or self._in_a_hurry or time.monotonic() > deadline):
            await asyncio.wait([draining], timeout=0.1)
        if not draining.done():
            await self._assistant.aclose()
        await draining

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Uvicorn would raise the signal again, before the caller has closed the assistant."""
        self._in_a_hurry = self.should_exit
        self.should_exit = True


def _listen(host: str, port: int, *, anywhere: bool) -> socket.socket:
    if not 0 <= port < 2**16:
        raise ConfigurationError(f"The port must be from 0 to 65535, not {port}.")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda candidate: candidate[0] != socket.AF_INET)
        if not (anywhere or is_loopback(str(address[0]))):
            raise ConfigurationError(
                f"Serving on {host} would let other machines in, so it needs API keys. "
                f"Set {KEYS_VARIABLE} to user:key pairs, separated by commas."
            )
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except socket.gaierror, UnicodeError:
        raise ConfigurationError(f"Cannot listen on {host!r}: there is no such host.") from None
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise ConfigurationError(f"Cannot listen on {host}, port {port}: {reason}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _allow_open_files() -> None:
    """The usual soft limits, 256 and 1,024, are too few for `MAX_TURNS`."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


async def _explain(request: Request, error: HTTPException) -> Response:
    code = HTTPStatus(error.status_code).name.lower()
    return HttpError(error.status_code, code, error.detail, error.headers).response()
