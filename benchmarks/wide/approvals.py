"""A long queue of approvals, through Python and HTTP. The CLI has no commands for staff."""

from collections.abc import Awaitable, Callable
from functools import partial
from itertools import batched

from benchmarks.wide.app import APPROVER, build_plugin
from benchmarks.wide.stage import Stage
from benchmarks.wide.timing import IN_PROCESS, Timings, best_of
from cuegraph import Approval, Assistant
from cuegraph.testing import ScriptedModel, call

A_THREAD = 10  # a thread for each approval would take minutes to set up
PAGE = 200


async def open_approvals(stage: Stage, count: int) -> None:
    threads = list(batched(range(count), A_THREAD, strict=True))
    model = ScriptedModel(*([call("refund", order=it) for it in orders] for orders in threads))
    async with Assistant([build_plugin(stage.tools)], model=model, data=stage.data) as assistant:
        for orders in threads:
            reply = await assistant.ask(f"Refund the orders {orders}", user=f"user-{orders[0]}")
            assert reply.status == "waiting", reply


async def queue(stage: Stage, count: int) -> Timings:
    async def listed_in_python() -> int:
        waiting.clear()
        while page := await assistant.approvals(
            APPROVER, limit=PAGE, after=waiting[-1] if waiting else None
        ):
            waiting.extend(page)
        return len({approval.id for approval in waiting})

    async def listed_over_http() -> int:
        ids, after = set(), {}
        while page := await client.as_staff("GET", "approvals", params={"limit": PAGE, **after}):
            ids.update(approval["id"] for approval in page)
            after = {"after_at": page[-1]["at"], "after_id": page[-1]["id"]}
        return len(ids)

    async def approve_in_python(id_: str) -> str:
        return (await assistant.approve(id_, by="staff")).text

    async def approve_over_http(id_: str) -> str:
        return (await client.as_staff("POST", f"approvals/{id_}/approve", json={}))["text"]

    async def is_refunded(approve: Callable[[str], Awaitable[str]]) -> bool:
        approval = waiting.pop()
        return await approve(approval.id) == f"Refunded order {approval.arguments['order']}."

    waiting: list[Approval] = []
    await open_approvals(stage, count)
    async with stage.assistant() as assistant, stage.http() as client:
        yield "Python: list all", await best_of(IN_PROCESS, listed_in_python, count)
        yield "HTTP: list all", await best_of(IN_PROCESS, listed_over_http, count)
        for way, approve in {"Python": approve_in_python, "HTTP": approve_over_http}.items():
            seconds = await best_of(IN_PROCESS, partial(is_refunded, approve), True)
            yield f"{way}: approve one", seconds
