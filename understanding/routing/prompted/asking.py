"""One routing call by prompt."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from cuegraph.ai import PromptRunner, ToolCall, ToolSpec
from cuegraph.understanding.check import Evidence
from cuegraph.understanding.routing.prompted.grammar import grammar
from cuegraph.understanding.routing.prompted.prompt import system_prompt
from cuegraph.understanding.routing.prompted.proposals import read_proposals, wish_to_refuse
from cuegraph.understanding.routing.prompted.vetting import Hints, wanted, weigh
from cuegraph.understanding.routing.request import Request
from cuegraph.understanding.routing.wording import leans_back, topic

_MOST_TOKENS = 600
_RIVAL_TOKENS = 20


async def request_by_prompt(
    runner: PromptRunner, specs: Sequence[ToolSpec], request: Request, hints: Hints
) -> list[ToolCall]:
    # A small model mixes up turns, so it sees earlier ones only when the message needs them.
    earlier = topic(request.history) if leans_back(request.message) else []
    evidence = Evidence(message=request.message, earlier=earlier, today=request.today)
    completion = await runner.complete(
        _prompt(specs, request, evidence),
        grammar=grammar(specs, evidence.latest),
        temperature=0,
        max_tokens=_MOST_TOKENS,
        logprobs=True,
        top_logprobs=_RIVAL_TOKENS,
    )
    offered = {spec.name: spec for spec in specs}
    candidates = [
        weigh(proposal, offered[proposal.name], evidence)
        for proposal in read_proposals(completion)
        if proposal.name in offered
    ]
    if not request.forced:
        candidates = wanted(candidates, request.message, hints, wish_to_refuse(completion))
    return [candidate.call for candidate in candidates]


def _prompt(specs: Sequence[ToolSpec], request: Request, evidence: Evidence) -> list[BaseMessage]:
    message = request.message
    if evidence.earlier:
        message = f"Earlier, already answered: {' '.join(evidence.earlier)}\nNow: {message}"
    rules = system_prompt(specs, evidence.latest, request.instruction)
    return [SystemMessage(rules), HumanMessage(message)]
