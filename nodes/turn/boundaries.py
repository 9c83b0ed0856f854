"""How a turn begins and ends."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import asdict
from datetime import datetime
from typing import Any, cast
from uuid import uuid4
from zoneinfo import ZoneInfo

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.types import Overwrite

from cuegraph.ai import estimate_tokens
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.text import clip, well_formed
from cuegraph.state.chat import ChatState, Exchange, Thread, TurnFacts, Update, merge, thread_of
from cuegraph.state.draft import Draft, Found, text_of
from cuegraph.state.reply import Status
from cuegraph.state.sources import Source
from cuegraph.state.work import PendingQuestion
from cuegraph.state.writes import Write, WriteLog
from cuegraph.understanding.prompt import shortened
from cuegraph.understanding.trimming import as_lines

REPLY_CHARS = 2_000  # enough to follow up on, without paying for a long list again
RESULT_TOKENS = 16_000  # of one turn's results, kept for later turns

# When a turn's work has several kinds of ending, the first of these gives its status.
_PRECEDENCE: tuple[tuple[str, Status], ...] = (
    ("unknown", "failed"),
    ("waiting", "waiting"),
    ("content", "answered"),
    ("failed", "failed"),
    ("refused", "cancelled"),
    ("dropped", "cancelled"),
)


async def begin_turn(state: ChatState, turn: ActiveTurn, message: str, message_id: str) -> Update:
    """Starts from the thread as the last finished turn left it, whatever a cancelled one did."""
    setup, context = turn.setup, turn.context
    before = state.get("before") or thread_of(state)
    preferences = before["preferences"] | context.preferences
    zone = preferences.get("timezone", setup.timezone)
    now = datetime.now().astimezone(await in_thread(ZoneInfo, zone) if zone else None)
    log = context.write_log if setup.registry.has_writes or before["requests"] else None
    untold = await _untold(log, state) if log else []
    deciding = context.staff_action.get("id") if context.staff_action else None
    before = after_writes(before, untold, deciding=deciding)
    context.turn = uuid4().hex
    begun: dict[str, Any] = {
        **before,
        "before": before,
        "preferences": preferences,
        "notice": "",
        "history": _history(state, message_id, setup.limits.history_turns),
        "writes": {write["key"]: write for write in untold},
        "turn": TurnFacts(
            id=context.turn,
            message=well_formed(message),
            message_id=message_id,
            now=now.isoformat(),
            language=preferences.get("language", setup.language),
            locale=preferences.get("locale", setup.locale),
        ),
    }
    if context.question_unseen and before["question"]:
        begun["question"] = _unseen(before["question"])
    turn.state = {**state, **begun}
    tables = ("tasks", "outcomes", "memory", "remembered", "approvals", "writes")
    return cast(Update, begun | {name: Overwrite(begun[name]) for name in tables})


async def end_turn(turn: ActiveTurn, status: Status | None = None) -> Update:
    """Makes the turn's one message, which has the id that its streamed chunks had."""
    draft, facts, context = turn.draft, turn.facts, turn.context
    text = text_of(draft)
    final = draft | {"status": _status(draft, status), "results": [], "worded": []}
    notes = {
        "status": final["status"],
        "error": draft.get("error"),
        "sources": [asdict(source) for source in sources_of(draft)],
        "data": draft.get("data", {}),
    }
    # Passages are not shown again, since a search finds them. The cited ones still support values.
    quotes = "\n".join(Source(*fields).quote or "" for fields in draft.get("cited", ()))
    cited = [Found(call="", value=quotes, retrieved=True, spoken=True)] if quotes else []
    exchange = Exchange(
        id=facts["message_id"],
        said=facts["message"],
        replied=clip(text, REPLY_CHARS),
        results=_kept(
            [it for it in draft.get("results", ()) if "passages" not in it] + cited,
            f"{facts['message']} {text}",
        ),
    )
    if told := draft.get("told"):
        exchange["told"] = context.told = told
    return Update(
        messages=[AIMessage(text, id=facts["id"], response_metadata=notes)],
        reply=Overwrite(final),
        history=[*turn.state["history"], exchange],
        before=None,
    )


def after_writes(thread: Thread, writes: Iterable[Write], *, deciding: str | None = None) -> Thread:
    """What an unfinished turn's writes leave behind: their `ctx.state`, and no open approval.

    The approval that this turn is `deciding` stays open, so that the turn finds its write's record.
    """
    memory, approvals = thread["memory"], dict(thread["approvals"])
    for write in writes:
        memory = merge(memory, write["outcome"].get("memory", {}) if write["outcome"] else {})
        if write.get("request") != deciding:
            approvals.pop(write.get("request", ""), None)
    return thread | {"memory": memory, "approvals": approvals}


def sources_of(draft: Draft) -> list[Source]:
    """The cited passages come first, so that [1] in the text is the first."""
    cited = [Source(*fields) for fields in draft.get("cited", ())]
    others = dict.fromkeys(Source(*fields) for fields in draft.get("sources", ()))
    return [*cited, *(source for source in others if source not in cited)]


def latest_message(messages: Sequence[AnyMessage]) -> tuple[str, str]:
    """The text and the id of what the user has just said."""
    said = (message for message in reversed(messages) if isinstance(message, HumanMessage))
    return next(((str(message.text), message.id or "") for message in said), ("", ""))


def _unseen(question: PendingQuestion) -> PendingQuestion:
    """The question in a form that no reply settles, so that `plan` asks it again."""
    question = deepcopy(question)
    if shown := question["inquiry"].get("shown"):
        shown["text"] = ""  # a yes agrees to what was shown, which is nothing
    else:
        question["task"] = ""  # a value has nowhere to go
    return question


async def _untold(log: WriteLog, state: ChatState) -> list[Write]:
    """The writes whose ending the user has not heard.

    A crash can part a host's checkpoint, ours and the log, so the host's messages decide.
    """
    writes = {write["key"]: write for write in await log.untold()}
    history = state.get("history", [])
    told = history[-1].get("told", []) if history else []
    if told and _lacks_last_reply(state["messages"], history):
        writes |= {key: write for key in told if (write := await log.find(key))}
    elif unmarked := [key for key in told if writes.pop(key, None)]:
        await log.mark_told(unmarked)
    return list(writes.values())


def _lacks_last_reply(messages: Sequence[AnyMessage], history: Sequence[Exchange]) -> bool:
    """Whether a host crashed between our last checkpoint and its own. It may also trim messages."""
    *earlier, last = (exchange.get("id") for exchange in history)
    ids = [message.id for message in messages]
    if last in ids:
        return not any(isinstance(it, AIMessage) for it in messages[ids.index(last) :])
    return bool(earlier) and earlier[-1] in ids


def _status(draft: Draft, given: Status | None) -> Status:
    if "error" in draft:
        return "failed"
    if given:
        return given
    endings = draft.get("endings", ["content"])
    return next((status for ending, status in _PRECEDENCE if ending in endings), "declined")


def _kept(results: Sequence[Found], topic: str) -> list[Found]:
    """A turn's results, cut down for the history. A small one leaves its room to the others."""
    room, kept = RESULT_TOKENS, {}
    by_size = sorted(range(len(results)), key=lambda at: len(str(results[at]["value"])))
    for position, at in enumerate(by_size):
        found = results[at].copy()
        found.pop("writes", None)
        if "spoken" in found:
            found["value"] = found["value"][:REPLY_CHARS]
        kept[at] = shortened(found, topic, room // (len(results) - position))
        room -= estimate_tokens(as_lines(kept[at]["value"]))
    return [kept[at] for at in sorted(kept)]


def _history(state: ChatState, message_id: str, turns: int) -> list[Exchange]:
    """The graph's own last turns, and after them any that only the host's messages hold."""
    own = state.get("history", [])
    known = {exchange.get("id") for exchange in own}
    others: list[Exchange] = []
    replied = ""
    for message in reversed(state["messages"]):
        if isinstance(message, AIMessage):
            replied = replied or clip(well_formed(message.text), REPLY_CHARS)
        elif isinstance(message, HumanMessage) and message.id != message_id:
            said = well_formed(message.text)
            if message.id in known or (own and own[-1]["said"] == said) or len(others) == turns:
                break
            others.insert(0, Exchange(id=message.id or "", said=said, replied=replied, results=[]))
            replied = ""
    return [*own, *others][-turns:] if turns else []
