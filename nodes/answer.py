"""The `answer` node: tells the user what is new. The model words it, or calls more tools."""

from dataclasses import replace

from langgraph.graph import END
from langgraph.types import Command

from cuegraph.ai import IncompleteReplyError, ModelError
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.turn.boundaries import end_turn
from cuegraph.nodes.turn.consulting import Consultation, Tools, available_tools
from cuegraph.nodes.wording.declining import decline
from cuegraph.nodes.wording.news import News
from cuegraph.nodes.work.agenda import Agenda
from cuegraph.nodes.work.approvals import approval_notes
from cuegraph.nodes.work.editing import Work
from cuegraph.nodes.work.proposals import add_round, adopt, described
from cuegraph.nodes.work.revision import open_calls
from cuegraph.nodes.work.tree import Branch
from cuegraph.runtime.errors import LimitExceededError
from cuegraph.state.chat import ChatState, Update
from cuegraph.state.draft import text_of
from cuegraph.understanding.step import Proposal

APPROVED = "The request that was waiting for approval has got it. Tell the user how it ended."
NO_MORE_CALLS = "No more tools can be called now. Answer from what you have."


async def answer(state: ChatState, turn: ActiveTurn) -> Command[str]:
    """A finished request is forgotten. The turn ends when none is left."""
    work, update = Work(turn), Update()
    handover = state["handover"]
    if work.requests:
        request = work.current()
        waiting = Agenda.of(request, turn).is_open
        if request.handover is not None or handover is not None:
            handover = update["handover"] = request.handover or handover or ""
            await _tell(request, work, turn, waiting=waiting, by_model=False)
            work.forget_all()
        else:
            await _tell(request, work, turn, waiting=waiting, by_model=True)
            if not Agenda.of(request := work.current(), turn).is_open:
                turn.tell_of_writes()
                work.forget(request)
    if work.requests:
        return Command(goto="plan", update=work.update())

    turn.tell_of_writes()
    if handover is None and not text_of(turn.draft):  # all was said before the last question
        turn.say(turn.phrases.finished)
    update |= await end_turn(turn, None if handover is None else "waiting")
    return Command(goto=END, update=update | work.update() | {"question": None})


async def _tell(
    request: Branch, work: Work, turn: ActiveTurn, *, waiting: bool, by_model: bool
) -> None:
    """Verbatim parts first, then the model's words, then what could not be done."""
    news = News(request, turn, waiting=waiting)
    is_blank = not (news.endings or request.has_told)
    news.mark_told(work)
    for text in news.verbatim:
        turn.say(text)
    turn.add({"results": news.results, "told": news.told_writes, "data": news.data})

    from_memory = is_blank and turn.setup.answer_from_memory and request.task["prompt"].strip()
    proposal = None
    goes_on = not waiting and request.task.pop("goes_on", False)
    if by_model and (news.needs_wording or from_memory or goes_on):
        request.task["fallen_back"] = request.task["told"] = True
        proposal = await _word(request, work, news, turn, waiting=waiting)
    elif draft := request.task.pop("draft", None):
        turn.say(draft)
        news.endings.add("content")
    elif is_blank:
        turn.say(await decline(request, turn))
        news.endings.add("declined")

    if proposal and proposal.declines and not proposal.calls and not goes_on:
        news.withdraw_material()
        if not (proposal.text or news.failures):
            turn.say(await decline(request, turn))
    elif proposal and from_memory:
        turn.say("" if proposal.text or proposal.calls else await decline(request, turn))
        news.endings.add("content" if proposal.text else "declined")
    for notice in [*news.notices, *news.unexplained(proposal)]:
        turn.say(notice)
    turn.add({"endings": sorted(news.endings), "sources": news.sources})


async def _word(
    request: Branch, work: Work, news: News, turn: ActiveTurn, *, waiting: bool
) -> Proposal | None:
    """The model's step on the results. Returns it with only the calls that were taken."""
    may_go_on = turn.draft.get("rounds", 0) + 1 < turn.setup.limits.rounds
    may_go_on &= turn.context.staff_action is None  # nobody is there to ask for more
    tools = await available_tools(turn) if may_go_on else {}
    if request.has_uncertain_write:  # no other write may take its place
        tools = {name: tool for name, tool in tools.items() if not tool.declared.writes}
    try:
        proposal, taken = await _step(tools, work, news, turn, limited=not may_go_on)
        only_repeats = proposal.calls and not (taken or proposal.text)
        only_failures = news.failures and news.found_nothing  # which code can tell by itself
        if only_repeats and news.needs_wording and not (waiting or only_failures):
            proposal, taken = await _step({}, work, news, turn, limited=True)
        has_said_enough = waiting or news.failures or not news.needs_wording
        if not (taken or proposal.text or proposal.declines or has_said_enough):
            if not (turn.draft.get("worded") or news.found_nothing):
                raise IncompleteReplyError("The model gave an empty reply.")
            proposal = Proposal("", [], declines=news.found_nothing)
    except (ModelError, LimitExceededError) as error:
        turn.say(turn.fail(error))
        return None
    return proposal if taken else replace(proposal, calls=[])


async def _step(
    tools: Tools, work: Work, news: News, turn: ActiveTurn, *, limited: bool
) -> tuple[Proposal, bool]:
    """Returns the model's proposal, and whether it gives the graph anything new to do."""
    pending = open_calls(work)
    notes = approval_notes(turn)
    notes += [f"You have already said: {text}" for text in turn.draft.get("worded", ())]
    apart = [*news.notices, *(notice for notice, of_write in news.failures.items() if of_write)]
    notes += [f"The user is told this apart, so leave it out: {text}" for text in apart]
    notes += [APPROVED] if turn.context.staff_action else []
    notes += [NO_MORE_CALLS] if limited else []
    used = [call["tool"] for request in work.requests for call in work.tasks[request]["calls"]]
    request = work.current().task["prompt"]
    consultation = await Consultation.about(
        turn, tools, request=request, keep=used, open_requests=described(pending), notes=notes
    )
    proposal = await consultation.step()
    adopted = await adopt(consultation, proposal.calls, pending)
    added = add_round(work.current(), adopted.calls, turn)
    if added and proposal.goes_on:
        work.tasks[work.requests[-1]]["goes_on"] = True
    turn.add({"rounds": 1})
    return proposal, added or adopted.revised
