"""What a client is told when a request fails. The rest goes to the log."""

import logging
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from cuegraph.runtime.errors import (
    ApprovalError,
    CuegraphError,
    InvalidInputError,
    LimitExceededError,
    StorageError,
    ThreadAccessError,
    TurnCancelledError,
)
from cuegraph.server.bodies import JsonRequest
from cuegraph.server.schemas import ErrorBody, ErrorDetail, json_response

logger = logging.getLogger("cuegraph.server")

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    413: {"model": ErrorBody, "description": "Too large", "content": {"text/plain": {}}},
    "4XX": {"model": ErrorBody, "description": "Refused"},
    "5XX": {"model": ErrorBody, "description": "Failed; the server's log says why"},
}


class HttpError(CuegraphError):
    """A failure whose message is fit for the client."""

    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.headers = dict(headers or {})

    @classmethod
    def of(cls, error: Exception) -> HttpError:
        match error:
            case HttpError():
                return error
            case RequestValidationError():
                return cls(400, "invalid_request", _describe(error))
            case InvalidInputError():
                return cls(400, "invalid_request", str(error))
            case ThreadAccessError():
                return cls(403, "not_your_thread", str(error))
            case ApprovalError():
                return cls(409, "cannot_decide", str(error))
            case ClientDisconnect():
                return cls(499, "client_left", "The client left.")
            case LimitExceededError():
                return cls(413, "limit_exceeded", str(error))
            case TurnCancelledError():  # it was still waiting for its thread
                return cls(503, "shutting_down", "The server is shutting down. Try again.")
            case StorageError():
                logger.error("%s", error)
                return cls(503, "storage_unavailable", "Conversations cannot be reached just now.")
        logger.error("A request failed", exc_info=error)
        return cls(500, "internal_error", "Something went wrong. The server's log says what.")

    @property
    def body(self) -> ErrorBody:
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        return ErrorBody(error=ErrorDetail(message=str(self), type=kind, code=self.code))

    def response(self) -> Response:
        return json_response(self.body, self.status, self.headers)


class ExplainingRoute(APIRoute):
    """Answers our own errors, and leaves those of a host's dependencies to the host's handlers."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explain(request: Request) -> Response:
            try:
                if self.body_field:  # FastAPI would hide why a body was refused
                    request = JsonRequest(request.scope, request.receive)
                    await request.body()
                return await handle(request)
            except (CuegraphError, RequestValidationError, ClientDisconnect) as error:
                return HttpError.of(error).response()

        return explain


def _describe(error: RequestValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "json_invalid" and problem["loc"][0] == "body":
        return f"The body is not valid JSON: {problem['ctx']['error']}."
    place = ".".join(map(str, problem["loc"][1:] or problem["loc"]))
    return f"{place:.200}: {problem['msg']}."
