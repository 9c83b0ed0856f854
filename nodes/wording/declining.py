"""Saying no, with what the assistant can do instead."""

from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.turn.consulting import available_tools
from cuegraph.nodes.work.tree import Branch
from cuegraph.tools.documents import SEARCH_DOCUMENTS, is_built_in

MOST_ABILITIES = 8


async def decline(request: Branch, turn: ActiveTurn) -> str:
    phrases = turn.phrases
    calls = request.task["calls"]
    if any(call["role"] == "routed" and call["tool"] != SEARCH_DOCUMENTS for call in calls):
        return phrases.not_found
    tools = dict(await available_tools(turn))
    searches = tools.pop(SEARCH_DOCUMENTS, None)
    declared = [tool.declared for tool in tools.values()]
    titles = [it.title for it in declared if not (it.always or is_built_in(it))]
    abilities = [*titles[:MOST_ABILITIES], *([phrases.documents] if searches else [])]
    if len(titles) > MOST_ABILITIES:
        abilities.append(f"+{len(titles) - MOST_ABILITIES}")
    if not abilities:
        return phrases.declined
    return f"{phrases.declined} {phrases.abilities.format(abilities=', '.join(abilities))}"
