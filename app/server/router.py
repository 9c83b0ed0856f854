"""The router that a host mounts."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain, islice, zip_longest
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Response

from cuegraph.assistant import Assistant
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.server.ag_ui_api import add_ag_ui_api
from cuegraph.server.capacity import MAX_TURNS, Capacity
from cuegraph.server.documents_api import add_documents_api
from cuegraph.server.errors import DOCUMENTED, ExplainingRoute, HttpError
from cuegraph.server.guards import SameOrigin, Staff
from cuegraph.server.openai_api import add_openai_api
from cuegraph.server.page import add_pages
from cuegraph.server.schemas import About, Health, json_response
from cuegraph.server.staff_api import add_approvals_api, add_conversations_api
from cuegraph.server.threads_api import add_threads_api

EXAMPLES = 4


def create_router(
    assistant: Assistant,
    *,
    user: Callable[..., Any],
    staff: Callable[..., Any] | None = None,
    max_turns: int = MAX_TURNS,
    max_turns_per_user: int | None = None,
    allowed_origins: Collection[str] = (),
    page: bool = True,
    examples: Sequence[str] | None = None,
    sign_out_url: str | None = None,
) -> APIRouter:
    """The APIs, the chat page and the console, for `app.include_router`.

    `user` is the host's dependency that gives the caller's id, or refuses the request. `staff` is
    one that gives a `Staff`, or None for anyone else; without it there is no console.
    `max_turns_per_user` is an eighth of `max_turns` by default. `allowed_origins` are other sites
    whose pages may call. `examples` are the messages that the page suggests; by default, a few of
    the tools' own. `sign_out_url` is where the page's "Sign out" leads.
    """
    same_origin = Depends(SameOrigin(origins(allowed_origins)))
    router = APIRouter(route_class=ExplainingRoute, responses=DOCUMENTED, tags=["cuegraph"])

    caller, capacity = _user_id(user), Capacity(max_turns, max_turns_per_user)
    api = APIRouter(route_class=ExplainingRoute, dependencies=[same_origin, caller])
    for add_api in (add_threads_api, add_openai_api, add_ag_ui_api):
        add_api(api, assistant, caller, capacity)

    @api.get("/about", response_model=About)
    async def about(user: str | None = caller) -> Response:
        """What a chat page shows before the first message."""
        return json_response(_about(assistant, examples, user))

    router.include_router(api)

    if staff:
        member = _staff_member(staff)
        desk = APIRouter(route_class=ExplainingRoute, dependencies=[same_origin, member])
        add_approvals_api(desk, assistant, member)
        add_conversations_api(desk, assistant, member)
        add_documents_api(desk, assistant)
        router.include_router(desk, prefix="/staff")

    @router.get("/health")
    async def health() -> Health:
        """Whether the conversations' database takes a write."""
        await assistant.check()
        return Health()

    if page:
        add_pages(router, assistant, console=bool(staff), sign_out_url=sign_out_url)
    return router


def origins(allowed: Collection[str]) -> list[str]:
    """The allowed origins, checked, and spelt as browsers send them."""
    found = [origin.rstrip("/").lower() for origin in allowed]
    if wrong := [origin for origin in found if "://" not in origin or "*" in origin]:
        raise ConfigurationError(f"{wrong[0]!r} is no origin. List each, like https://app.example.")
    return found


def _user_id(user: Callable[..., Any]) -> Any:
    async def user_id(found: Annotated[Any, Depends(user)]) -> str | None:
        if not isinstance(found, str | int | UUID | None):
            kind = type(found).__name__
            raise ConfigurationError(f"The `user` dependency must give an id, not a {kind}.")
        return None if found is None else str(found)

    return Depends(user_id)


def _staff_member(staff: Callable[..., Any]) -> Any:
    async def staff_member(found: Annotated[Any, Depends(staff)]) -> Staff:
        if found is None:
            raise HttpError(403, "not_staff", "This is for staff only.")
        if not isinstance(found, Staff):  # a customer's id, or False, must not pass for staff
            kind = type(found).__name__
            raise ConfigurationError(f"The `staff` dependency must give a Staff, not a {kind}.")
        return Staff(str(found.id), found.roles)

    return Depends(staff_member)


def _about(assistant: Assistant, examples: Sequence[str] | None, user: str | None) -> About:
    names = [plugin.name for plugin in assistant.plugins]
    interleaved = chain.from_iterable(zip_longest(*(tool.examples for tool in assistant.tools)))
    return About(
        name=names[0] if len(names) == 1 else assistant.settings.domain or "assistant",
        examples=list(
            islice(filter(None, interleaved), EXAMPLES) if examples is None else examples
        ),
        message_chars=assistant.settings.limits.message_chars,
        user=user,
    )
