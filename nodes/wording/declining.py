"""Saying no, with what the assistant can do instead."""

import re

from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.wording.notices import spoken
from cuegraph.nodes.work.tree import Branch
from cuegraph.understanding.language.text import fold

MOST_ABILITIES = 8
# Greetings, thanks and "what can you do?" ask for nothing that could be refused.
_SMALL_TALK = re.compile(
    r"""(?:\W*(?:
        (?:hello|hi|hey)(?:\ there)? | good\ (?:morning|afternoon|evening) | ok(?:ay)? | please
        | (?:thanks|thank\ you|thx)(?:\ a\ lot|\ (?:so|very)\ much)? | (?:can\ you\ )?help(?:\ me)?
        | what\ (?:else\ )?(?:can|do)\ (?:you|u)\ (?:do|help(?:\ me)?\ with) | who\ are\ you
        | szia | jo\ (?:reggelt|napot|estet)(?:\ kivanok)? | koszonom | koszi | segitseg
        | miben\ tudsz?\ segiteni | [你您]好 | 谢谢 | 帮助 | 你[能会]做什么
    )(?![a-z])){1,4}\W*""",
    re.VERBOSE,
)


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
    offer = phrases.abilities.format(abilities=", ".join(abilities))
    is_small_talk = _SMALL_TALK.fullmatch(fold(request.task["prompt"]))
    return offer if is_small_talk else f"{phrases.declined} {offer}"
