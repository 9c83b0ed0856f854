"""One model step as the nodes take it: which tools are on offer, and the check on its values."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from cuegraph.ai import ModelError, PromptRunner, ToolCall, ToolSpec
from cuegraph.nodes.execution.admission import is_visible, spec_for
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.wording.checked_text import CheckedText
from cuegraph.tools.documents import SEARCH_DOCUMENTS, is_built_in
from cuegraph.tools.linking import LinkedTool
from cuegraph.understanding.check import Checked, Proposed, check_values
from cuegraph.understanding.citations import Citations
from cuegraph.understanding.figures import Figures
from cuegraph.understanding.judgements import Claim, Judgement
from cuegraph.understanding.looks import has_nothing_to_say, look_at_tools, look_at_values
from cuegraph.understanding.prompt import Situation
from cuegraph.understanding.steering import FIND, WITHDRAW
from cuegraph.understanding.step import Proposal, take_step

Tools = Mapping[str, LinkedTool]

CORRECT = (
    "Your reply was stopped: nothing here supports {figures}. Look it up or calculate it, or else "
    "write the rest of the reply without it. The user has seen only: “{said}”"
)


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
        request: str | None = None,
        keep: Collection[str] = (),
        may_withdraw: bool = False,
        **circumstances: Any,
    ) -> Self:
        """A step on the user's message, or on a `subtask`'s prompt. The tools in `keep` are shown.

        The shortlist is that of the `request` being answered, whatever replies have followed it.
        `circumstances` are further fields of its `Situation`.
        """
        setup, history = turn.setup, turn.state["history"]
        situation = Situation(
            instructions=setup.instructions,
            from_memory=setup.answer_from_memory,
            history=history,
            message=turn.facts["message"] if subtask is None else subtask,
            results=turn.draft.get("results", []),
            conventions=turn.conventions,
            **circumstances,
        )
        said = [*(exchange["said"] for exchange in history), situation.message]
        while request in said and said[-1] != request:
            said.pop()
        specs = await _shown(tools, said, keep, turn)
        if len(specs) < len(tools) and FIND.name not in tools:
            specs.append(FIND)
        if may_withdraw and turn.state["approvals"] and WITHDRAW.name not in tools:
            specs.append(WITHDRAW)
        return cls(turn, setup.ai.with_default_llm(), situation, tools, specs)

    async def step(self, *, aloud: bool = True) -> Proposal:
        """Asks the model, and again if it lacks a tool. Its text joins the reply if `aloud`."""
        proposal = await self._step(aloud)
        lacking = [
            str(it.arguments.get("task", "")) for it in proposal.calls if it.name == FIND.name
        ]
        if not lacking or FIND not in self.specs:
            return proposal
        shown = [spec.name for spec in self.specs]
        specs = await _shown(self.tools, ["\n".join(lacking)], shown, self.turn)
        return await replace(self, specs=specs)._step(aloud)

    async def _step(self, aloud: bool) -> Proposal:
        turn, situation = self.turn, self.situation
        if await has_nothing_to_say(self.runner, situation):
            return Proposal("", [], declines=True)
        earlier = turn.draft.get("cited", [])
        citations = Citations(situation.results, earlier)
        with turn.speaking() as speaker:
            said: list[str] = []

            def say(sentence: str) -> None:
                said.append(sentence if said else sentence.lstrip())
                speaker.say(said[-1] if aloud else "")

            proposal, unsupported = await self._ask(situation, say, citations)
            if unsupported and not proposal.calls:
                note = CORRECT.format(figures=", ".join(unsupported[:10]), said="".join(said))
                corrective = replace(situation, notes=[*situation.notes, note])
                proposal, unsupported = await self._ask(corrective, say, citations)
            if unsupported and not proposal.calls and aloud:
                turn.fail(ModelError(f"Nothing supports these figures: {', '.join(unsupported)}"))
                speaker.break_paragraph()
                say(turn.phrases.withheld)

        if (text := "".join(said).strip()) and aloud:
            is_sifted = await self.runner.gives_probabilities()
            citations.attribute(text, situation.message, is_sifted=is_sifted)
            covered = [key for found in situation.results for key in found.get("writes", ())]
            turn.add({"worded": [text], "told": [] if unsupported else covered})
        if cited := citations.cited[len(earlier) :]:
            turn.add({"cited": cited, "endings": ["content"]})
        return replace(proposal, text=text)

    async def _ask(
        self, situation: Situation, say: Callable[[str], None], citations: Citations
    ) -> tuple[Proposal, list[str]]:
        """Returns the proposal, and the figures for which the rest of its text was held back."""
        text = CheckedText(say, Figures.of(self.situation, self.specs), citations)
        on_text = text.add if self.turn.context.streams else None
        passing_on, is_whole = asyncio.create_task(text.pass_on()), False
        try:
            proposal = await take_step(self.runner, situation, self.specs, on_text)
            text.add("" if on_text else proposal.text)
            is_whole = True
        finally:
            text.end(is_whole=is_whole)
            await passing_on
        return proposal, text.unsupported

    async def has_a_tool_for(self, calls: Sequence[ToolCall]) -> bool:
        """Whether the request is one for these tools at all. A search may serve any."""
        called = {call.name for call in calls if call.name in self.tools}
        names = _own(self.tools)
        own = [spec for spec in self.specs if spec.name in names]
        if not any(spec.name in called for spec in own):
            return True
        return await look_at_tools(self.runner, self.situation, own, called)

    async def check(self, proposed: Sequence[Proposed]) -> list[Checked]:
        return await check_values(proposed, self.situation, self._look)

    async def _look(self, situation: Situation, claims: Sequence[Claim]) -> list[Judgement]:
        return await look_at_values(self.runner, situation, self.specs, claims)


async def _shown(
    tools: Tools, said: Sequence[str], keep: Collection[str], turn: ActiveTurn
) -> list[ToolSpec]:
    """The plugins' tools that bear on what was `said`, those to `keep`, and the built-in ones."""
    own = _own(tools)
    picked = [spec.name for spec in await turn.setup.shortlist.pick(said, among=own, keep=keep)]
    picked += [name for name in tools if name not in own]
    return [await spec_for(tools[name], turn) for name in picked]


def _own(tools: Tools) -> set[str]:
    return {name for name, tool in tools.items() if not is_built_in(tool.declared)}
