"""One model step as the nodes take it: which tools are on offer, and the check on its values."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from cuegraph.ai import PromptRunner, ToolSpec
from cuegraph.nodes.execution.admission import is_visible
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.runtime.text import well_formed
from cuegraph.tools.documents import SEARCH_DOCUMENTS, is_built_in
from cuegraph.tools.linking import LinkedTool
from cuegraph.understanding.check import Checked, Proposed, check_values
from cuegraph.understanding.judgements import Claim, Judgement
from cuegraph.understanding.looks import look_at_values
from cuegraph.understanding.prompt import Situation
from cuegraph.understanding.step import Proposal, take_step

Tools = Mapping[str, LinkedTool]


async def available_tools(turn: ActiveTurn, *, avoiding: Collection[str] = ()) -> Tools:
    """The tools that the model may call now. None is, or needs, one that it is `avoiding`."""
    setup = turn.setup
    tools = {
        name: tool
        for name, tool in reaching_none_of(setup.registry.offered, avoiding).items()
        if await is_visible(tool, turn)
    }
    search = tools.get(SEARCH_DOCUMENTS)
    if search and is_built_in(search.declared) and not await has_documents(turn):
        del tools[SEARCH_DOCUMENTS]
    return tools


async def has_documents(turn: ActiveTurn) -> bool:
    setup = turn.setup
    return any([await setup.knowledge.has_documents(domain) for domain in setup.domains])


def reaching_none_of(tools: Tools, names: Collection[str]) -> Tools:
    return {n: tool for n, tool in tools.items() if n not in names and tool.needs.isdisjoint(names)}


@dataclass(frozen=True)
class Consultation:
    turn: ActiveTurn
    runner: PromptRunner
    situation: Situation
    tools: Tools  # those whose calls are taken
    specs: Sequence[ToolSpec]  # those that the model is shown: all, or a shortlist

    @classmethod
    async def about(
        cls,
        turn: ActiveTurn,
        tools: Tools,
        *,
        subtask: str | None = None,
        notes: Sequence[str] = (),
        keep: Collection[str] = (),
        asked: Literal["field", "confirmation"] | None = None,
    ) -> Self:
        """A step on the user's message, or on a `subtask`'s prompt. `keep` is always shown."""
        setup, history = turn.setup, turn.state["history"]
        situation = Situation(
            instructions=setup.instructions,
            from_memory=setup.answer_from_memory,
            history=history,
            message=turn.facts["message"] if subtask is None else subtask,
            results=turn.draft.get("results", []),
            notes=notes,
            asked=asked,
            now=turn.conventions.now,
        )
        said = [*(exchange["said"] for exchange in history), situation.message]
        picked = await setup.shortlist.pick(said, among=tools, keep=[*keep, SEARCH_DOCUMENTS])
        specs = [tools[spec.name].spec_without(turn.remembered) for spec in picked]
        return cls(turn, setup.ai.with_default_llm(), situation, tools, specs)

    async def step(self, *, aloud: bool = True) -> Proposal:
        """Asks the model. Its text joins the reply, if it may speak `aloud`."""
        turn = self.turn
        if not aloud:
            return await take_step(self.runner, self.situation, self.specs)
        with turn.speaking() as speaker:

            def say(piece: str) -> None:
                speaker.say(well_formed(piece if speaker.pieces else piece.lstrip()))

            on_text = say if turn.context.streams else None
            proposal = await take_step(self.runner, self.situation, self.specs, on_text)
            if on_text is None:
                say(proposal.text)
        if proposal.text:
            covered = [key for found in self.situation.results for key in found.get("writes", ())]
            turn.add({"worded": [speaker.text], "told": covered})
        return proposal

    async def check(self, proposed: Sequence[Proposed]) -> list[Checked]:
        return await check_values(proposed, self.situation, self.turn.conventions, self._look)

    async def _look(self, situation: Situation, claims: Sequence[Claim]) -> list[Judgement]:
        return await look_at_values(self.runner, situation, self.specs, claims)
