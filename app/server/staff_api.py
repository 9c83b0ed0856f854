"""What staff do with conversations: decide approvals, answer hand-overs, and look into mishaps."""

from typing import Any, Self

from fastapi import APIRouter, Depends, Response
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from cuegraph.assistant import Assistant
from cuegraph.evaluation import case_from_thread
from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import ApprovalError
from cuegraph.server import schemas
from cuegraph.server.errors import HttpError
from cuegraph.server.guards import Staff, require_json
from cuegraph.server.parameters import After, AfterTurn, Id, Limit
from cuegraph.server.schemas import json_response, longest_body
from cuegraph.server.turns import IdempotencyKey
from cuegraph.threads import records
from cuegraph.threads.listing import Having
from cuegraph.threads.records import Approval, ThreadSummary

_THREAD = "/threads/{thread:path}"  # an id that came from Python or AG-UI may hold a slash


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Decision(_Body):
    at: AwareDatetime | None = Field(None, description="The approval's, to refuse a changed one.")


class Rejection(Decision):
    reason: str = Field("", description="The user sees it.")


class Post(_Body):
    text: str = Field(pattern=r"\S")


class Member(BaseModel):
    id: str
    roles: list[str]


class StaffTurn(schemas.Turn):
    errors: list[str] = Field(description="Why the model or a tool failed. Users never see these.")

    @classmethod
    def of(cls, turn: records.Turn) -> Self:
        errors = [*filter(None, [turn.reply.error]), *turn.exceptions]
        return cls(**vars(schemas.Turn.of(turn)), errors=errors)


class StaffUpdate(schemas.ThreadUpdate):
    turns: list[StaffTurn]  # type: ignore[assignment]
    handover: str | None = Field(description="The summary, while a person has the thread.")


def add_approvals_api(api: APIRouter, assistant: Assistant, caller: Any) -> None:
    async def decidable(id_: str, decision: Decision, staff: Staff) -> Approval:
        approval = await assistant.approval(id_)
        if approval.role not in staff.roles:
            raise HttpError(403, "not_your_role", f"That is for the role {approval.role!r}.")
        if decision.at not in (None, approval.at):
            raise ApprovalError("That approval has changed since it was read. Read it again.")
        return approval

    @api.get("/me")
    async def staff_member(staff: Staff = caller) -> Member:
        """Who is signed in."""
        return Member(id=staff.id, roles=sorted(staff.roles))

    @api.get("/approvals", response_model=list[Approval])
    async def list_approvals(after: After, limit: Limit = 50, staff: Staff = caller) -> Response:
        """The open approvals for the caller's roles, oldest first."""
        pages = [await assistant.approvals(it, limit=limit, after=after) for it in {*staff.roles}]
        found = sorted((it for page in pages for it in page), key=lambda it: (it.at, it.id))
        return json_response(found[:limit])

    @api.post("/approvals/{id}/approve", **_json_route(assistant))
    async def approve(id: Id, body: Decision, staff: Staff = caller) -> Response:
        """Run the write. Its outcome joins the user's thread."""
        reply = await assistant.approve(await decidable(id, body, staff), by=staff.id)
        return json_response(schemas.Reply.of(reply))

    @api.post("/approvals/{id}/reject", **_json_route(assistant))
    async def reject(id: Id, body: Rejection, staff: Staff = caller) -> Response:
        """Drop the write."""
        approval = await decidable(id, body, staff)
        reply = await assistant.reject(approval, by=staff.id, reason=body.reason)
        return json_response(schemas.Reply.of(reply))


def add_conversations_api(api: APIRouter, assistant: Assistant, caller: Any) -> None:
    @api.get("/threads", response_model=list[ThreadSummary])
    async def list_all_threads(
        after: After, having: Having | None = None, limit: Limit = 50
    ) -> Response:
        """Everyone's threads, newest first: all, or those with a mishap or an open hand-over."""
        threads = await assistant.threads(everyone=True, having=having, limit=limit, after=after)
        return json_response(threads)

    @api.get(f"{_THREAD}/messages", response_model=StaffUpdate)
    async def read_thread(thread: Id, after: AfterTurn = 0) -> Response:
        """Up to 50 turns that follow those you have, with the causes of their failures."""
        owner = await assistant.owner(thread)
        update = await assistant.catch_up(thread, user=owner, after=after)
        turns = [StaffTurn.of(turn) for turn in update.turns]
        return json_response(StaffUpdate.of(update, turns, owner))

    @api.post(f"{_THREAD}/messages", **_json_route(assistant))
    async def post(
        thread: Id, body: Post, idempotency_key: IdempotencyKey = None, staff: Staff = caller
    ) -> Response:
        """Write to the thread's user."""
        reply = await assistant.post(
            thread, body.text, by=staff.id, idempotency_key=idempotency_key
        )
        return json_response(schemas.Reply.of(reply))

    @api.post(f"{_THREAD}/hand-back", response_model=schemas.Reply)
    async def hand_back(
        thread: Id, idempotency_key: IdempotencyKey = None, staff: Staff = caller
    ) -> Response:
        """End a hand-over."""
        reply = await assistant.hand_back(thread, by=staff.id, idempotency_key=idempotency_key)
        return json_response(schemas.Reply.of(reply))

    @api.get(
        f"{_THREAD}/case",
        response_class=Response,
        responses={200: {"content": {"application/yaml": {}}}},
    )
    async def as_test_case(thread: Id) -> Response:
        """The thread as a regression case, for `cuegraph eval`."""
        case = await case_from_thread(assistant, thread, user=await assistant.owner(thread))
        headers = {"Cache-Control": "no-store"}
        return Response(await in_thread(case.to_yaml), 200, headers, "application/yaml")


def _json_route(assistant: Assistant) -> dict[str, Any]:
    """The options of a route that takes JSON and gives a reply."""
    return {
        "response_model": schemas.Reply,
        "dependencies": [Depends(require_json)],
        "max_body_size": longest_body(assistant.settings.limits),
    }
