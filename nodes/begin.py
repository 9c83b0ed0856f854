"""The `begin` node, with which `Assistant` enters the graph: two steps for the price of one."""

from typing import Any

from langgraph.types import Command, Overwrite

from cuegraph.nodes.plan import plan
from cuegraph.nodes.read_reply import read_reply
from cuegraph.nodes.route import route
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.state.chat import TABLES, ChatState, Update, merge


async def begin(state: ChatState, turn: LiveTurn) -> Command[str]:
    """`route` a new message, or `read_reply` to an open question, and then `plan`."""
    first = read_reply if state.get("question") else route
    understood = _applied(state, await first(state, turn))
    move = await plan(understood, turn)
    update = _applied(understood, move.update or {})
    del update["messages"]  # the transcript takes the reply from the turn
    return Command(
        goto=move.goto, update=update | {name: Overwrite(update[name]) for name in TABLES}
    )


def _applied(state: Any, update: Update) -> Any:
    tables = {}
    for name in TABLES:
        change = update.get(name, {})
        tables[name] = change.value if isinstance(change, Overwrite) else merge(state[name], change)
    return {**state, **update, **tables}
