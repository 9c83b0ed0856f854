"""The `answer` node: the reply to a finished request."""

from contextlib import aclosing, closing

from langgraph.types import Command

from cuegraph.ai import ContextOverflowError, ModelError
from cuegraph.nodes.turn.history import REPLY_CHARS, exchanges
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.turn.voice import Speaker
from cuegraph.nodes.wording.declining import decline
from cuegraph.nodes.wording.findings import Findings
from cuegraph.nodes.wording.prompt import answer_prompt
from cuegraph.nodes.wording.trimming import trim
from cuegraph.nodes.work.tree import current_request, forgotten
from cuegraph.state.chat import ChatState, Exchange
from cuegraph.state.errors import LimitExceededError

REMEMBERED_TOKENS = 1_000  # of a turn's results, kept as support for later arguments


async def answer(state: ChatState, turn: LiveTurn) -> Command[str]:
    """Verbatim parts first, then the model's words if material remains, then what went wrong."""
    setup = turn.setup
    request = current_request(state, setup.registry)
    findings = Findings.of(request, turn)
    turn.status = "failed" if turn.error else findings.status

    for text in findings.verbatim:
        turn.voice.say(text)
    from_memory = findings.blank and setup.answer_from_memory and findings.message.strip()
    if findings.material or from_memory:
        await _generate(findings, exchanges(state["messages"], setup.limits.history_turns), turn)
    elif findings.blank:
        turn.voice.say(await decline(request, turn))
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


async def _generate(findings: Findings, history: list[Exchange], turn: LiveTurn) -> None:
    while history and history[-1]["asking"]:  # their answers are in the material
        history.pop()
    try:
        try:
            await _word(findings, history, turn, share=1.0)
        except ContextOverflowError:  # tokens are only estimated, and the window may be a guess
            await _word(findings, history, turn, share=0.25)
    except (ModelError, LimitExceededError) as error:
        turn.voice.say(turn.fail(error))
        return
    for write in findings.worded_writes:
        write.told = True
    if turn.status == "declined":
        turn.status = "answered"


async def _word(findings: Findings, history: list[Exchange], turn: LiveTurn, share: float) -> None:
    runner, prompt = answer_prompt(findings, history, turn, share)
    if turn.voice.listener is None:
        turn.voice.say(await runner.generate_text(prompt))
        return
    with closing(Speaker(turn.voice)) as speaker:
        async with aclosing(runner.stream_text(prompt)) as pieces:
            async for piece in pieces:
                speaker.say(piece)
