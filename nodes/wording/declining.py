"""Saying no, with what the assistant can do instead."""

from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.wording.notices import spoken
from cuegraph.nodes.work.tree import Branch

MOST_ABILITIES = 8


async def decline(request: Branch, turn: LiveTurn) -> str:
    setup, phrases = turn.setup, turn.phrases
    if any(call["role"] == "routed" for call in request.task["calls"]):
        return phrases.not_found
    tools = [name for name in setup.registry.offered if name not in setup.registry.always]
    abilities = [spoken(name) for name in tools[:MOST_ABILITIES]]
    for domain in setup.domains:
        if await setup.knowledge.has_documents(domain):
            abilities.append(phrases.documents)
            break
    if len(tools) > MOST_ABILITIES:
        abilities.append(f"+{len(tools) - MOST_ABILITIES}")
    if not abilities:
        return phrases.declined
    return f"{phrases.declined} {phrases.abilities.format(abilities=', '.join(abilities))}"
