"""The final model call."""

from contextlib import aclosing, closing

from cuegraph.ai import ContextOverflowError, ModelError
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.turn.voice import Speaker
from cuegraph.nodes.wording.findings import Findings
from cuegraph.nodes.wording.prompt import answer_prompt
from cuegraph.runtime.errors import LimitExceededError
from cuegraph.state.chat import Exchange

UNRELATED = "UNRELATED"
_MAY_DECLINE = f"If the material has nothing to do with the message, reply only {UNRELATED}."


async def generate(findings: Findings, history: list[Exchange], turn: LiveTurn) -> None:
    """Say the model's answer, or why there is none. Unrelated passages are dropped instead."""
    while history and history[-1]["asking"]:  # their answers are in the material
        history = history[:-1]
    try:
        try:
            related = await _word(findings, history, turn, share=1.0)
        except ContextOverflowError:  # tokens are only estimated, and the window may be a guess
            related = await _word(findings, history, turn, share=0.25)
    except (ModelError, LimitExceededError) as error:
        turn.voice.say(turn.fail(error))
        return
    if not related:
        findings.drop_passages()
        return
    findings.endings.add("content")
    for write in findings.worded_writes:
        write.told = True


async def _word(findings: Findings, history: list[Exchange], turn: LiveTurn, share: float) -> bool:
    runner, prompt = answer_prompt(findings, history, turn, share)
    # A search can match on words alone. A small model would turn down good passages too.
    may_decline = findings.only_passages and await runner.has_native_tools()
    if may_decline:
        runner = runner.with_prompt_contributor(_MAY_DECLINE)

    held = ""
    with closing(Speaker(turn.voice)) as speaker:
        if turn.voice.listener is None:
            held = await runner.generate_text(prompt)
        else:
            async with aclosing(runner.stream_text(prompt)) as pieces:
                async for piece in pieces:
                    held += piece
                    if not (may_decline and UNRELATED.startswith(held.strip(" \n.*"))):
                        speaker.say(held)
                        held, may_decline = "", False
        if may_decline and held.strip(" \n.*") == UNRELATED:
            return False
        speaker.say(held)
    return True
