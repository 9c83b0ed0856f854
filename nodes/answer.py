"""The `answer` node: the reply to a finished request."""

from langgraph.types import Command

from cuegraph.nodes.turn.history import REPLY_CHARS, exchanges
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.wording.declining import decline
from cuegraph.nodes.wording.findings import Findings
from cuegraph.nodes.wording.generation import generate
from cuegraph.nodes.wording.trimming import trim
from cuegraph.nodes.work.tree import current_request, forgotten
from cuegraph.state.chat import ChatState

REMEMBERED_TOKENS = 1_000  # of a turn's results, kept as support for later arguments


async def answer(state: ChatState, turn: LiveTurn) -> Command[str]:
    """Verbatim parts first, then the model's words if material remains, then what went wrong."""
    setup = turn.setup
    request = current_request(state, setup.registry)
    findings = Findings.of(request, turn)
    history = exchanges(state["messages"], setup.limits.history_turns)

    for text in findings.verbatim:
        turn.voice.say(text)
    if findings.material:
        await generate(findings, history, turn)
    if findings.blank and setup.answer_from_memory and findings.message.strip():
        await generate(findings, history, turn)
    elif findings.blank:
        turn.voice.say(await decline(request, turn))
    turn.status = "failed" if turn.error else findings.status
    turn.tell_of_writes()
    for notice in findings.notices:
        turn.voice.say(notice)
    if not turn.voice.text:  # all was said before the last question
        turn.voice.say(turn.phrases.finished)
    _remember(findings, turn)

    interrupted = state["requests"][:-1]
    update = {"requests": interrupted, **forgotten(request, state)}
    if interrupted:
        return Command(goto="plan", update=update)
    return Command(update={**update, "messages": [turn.close()]})


def _remember(findings: Findings, turn: LiveTurn) -> None:
    """Keep what a follow-up could refer to: the start of a list, and what the answer drew on."""
    material = trim(findings.prompted, turn.voice.text, REMEMBERED_TOKENS)
    turn.returned += "\n".join([*(text[:REPLY_CHARS] for text in findings.own_words), material])
    turn.sources.update(findings.sources)
