"""The router that a host mounts."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain, islice, zip_longest
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends

from cuegraph.assistant import Assistant
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.server.errors import DOCUMENTED, ExplainingRoute
from cuegraph.server.guards import SameOrigin
from cuegraph.server.openai_api import add_openai_api
from cuegraph.server.page import add_page
from cuegraph.server.schemas import About, Health
from cuegraph.server.threads_api import add_threads_api
from cuegraph.server.turns import Capacity

MAX_TURNS = 512
EXAMPLES = 4


def create_router(
    assistant: Assistant,
    *,
    user: Callable[..., Any],
    max_turns: int = MAX_TURNS,
    allowed_origins: Collection[str] = (),
    page: bool = True,
    examples: Sequence[str] | None = None,
) -> APIRouter:
    """The threads API, OpenAI's API and the chat page, for `app.include_router`.

    `user` is the host's dependency that gives the caller's id, or refuses the request. It guards
    all but `/health` and the page's files. `allowed_origins` are other sites whose pages may call.
    `examples` are the messages that the page suggests; by default, a few of the tools' own.
    """
    if max_turns < 1:
        raise ConfigurationError(f"max_turns must be at least 1, not {max_turns}.")

    async def user_id(found: Annotated[Any, Depends(user)]) -> str | None:
        if not isinstance(found, str | int | UUID | None):
            kind = type(found).__name__
            raise ConfigurationError(f"The `user` dependency must give an id, not a {kind}.")
        return None if found is None else str(found)

    caller, capacity = Depends(user_id), Capacity(max_turns)
    guards = [Depends(SameOrigin(origins(allowed_origins))), caller]
    api = APIRouter(route_class=ExplainingRoute, dependencies=guards)
    add_threads_api(api, assistant, caller, capacity)
    add_openai_api(api, assistant, caller, capacity)

    @api.get("/about")
    async def about() -> About:
        """What a chat page shows before the first message."""
        return _about(assistant, examples)

    router = APIRouter(route_class=ExplainingRoute, responses=DOCUMENTED, tags=["cuegraph"])
    router.include_router(api)

    @router.get("/health")
    async def health() -> Health:
        """Whether the conversations' database answers."""
        await assistant.check()
        return Health()

    if page:
        add_page(router)
    return router


def origins(allowed: Collection[str]) -> list[str]:
    """As browsers send them."""
    found = [origin.rstrip("/").lower() for origin in allowed]
    if wrong := [origin for origin in found if "://" not in origin or "*" in origin]:
        raise ConfigurationError(f"{wrong[0]!r} is no origin. List each, like https://app.example.")
    return found


def _about(assistant: Assistant, examples: Sequence[str] | None) -> About:
    names = [plugin.name for plugin in assistant.plugins]
    in_turns = chain.from_iterable(zip_longest(*(tool.examples for tool in assistant.tools)))
    return About(
        name=names[0] if len(names) == 1 else assistant.settings.domain or "assistant",
        examples=list(islice(filter(None, in_turns), EXAMPLES) if examples is None else examples),
        message_chars=assistant.settings.limits.message_chars,
    )
