"""cuegraph as one node of your own LangGraph graph. Its questions pass through as interrupts.

Run it with `python examples/host_graph.py`. It needs no key: the model is scripted.
"""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command

from cuegraph import Ask, Context, Plugin, Result, build_graph
from cuegraph.testing import ScriptedModel, call

parcels = Plugin("parcels")


@parcels.tool(writes=True)
async def reschedule(
    parcel: int, day: Annotated[Literal["Monday", "Friday"], Ask("Which day?")], ctx: Context
) -> Result:
    """The user wants a parcel delivered on another day."""
    return Result.answer(f"Parcel {parcel} will reach {ctx.user} on {day}.")


class Ticket(MessagesState):
    """Your state. The assistant reads and adds to `messages`, and sees nothing else."""

    resolved: bool


@dataclass
class Caller:
    """Your run context. Its `user` becomes `ctx.user`."""

    user: str


def close_ticket(state: Ticket) -> dict[str, Any]:
    return {"resolved": state["messages"][-1].response_metadata["status"] == "answered"}


def build_helpdesk(model: Any) -> Any:
    graph = StateGraph(Ticket, Caller)
    graph.add_node("assistant", build_graph([parcels], model=model))
    graph.add_node(close_ticket)
    graph.add_edge(START, "assistant")
    graph.add_edge("assistant", "close_ticket")
    graph.add_edge("close_ticket", END)
    return graph.compile(checkpointer=InMemorySaver())


async def main() -> None:
    helpdesk = build_helpdesk(ScriptedModel(call(reschedule, parcel=7731)))
    # LangGraph keeps no context through an interrupt, so every run is given it.
    run = {"config": {"configurable": {"thread_id": "ticket-1"}}, "context": Caller("customer-42")}

    state = await helpdesk.ainvoke({"messages": [("user", "Deliver 7731 another day")]}, **run)
    for reply in ["Friday", "yes"]:
        [waiting] = state["__interrupt__"]
        print(waiting.value["text"], waiting.value["options"], ">", reply)
        state = await helpdesk.ainvoke(Command(resume={waiting.id: reply}), **run)
    print(state["messages"][-1].text, "Resolved:", state["resolved"])


if __name__ == "__main__":
    asyncio.run(main())
