"""Earlier turns: read from the graph's messages, and fitted into a prompt."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from cuegraph.ai import estimate_tokens
from cuegraph.state.chat import Exchange

REPLY_CHARS = 800  # enough to follow up on, without paying for a long list again
MESSAGE_CHARS = 2_000
SHARE_OF_CONTEXT = 0.25


def clip(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return f"{text[:length]}… [{len(text) - length:,} more characters]"


def last_message(messages: Sequence[AnyMessage]) -> str:
    """What the user has just said."""
    return next((str(m.text) for m in reversed(messages) if isinstance(m, HumanMessage)), "")


def exchanges(messages: Sequence[AnyMessage], count: int) -> list[Exchange]:
    """Up to `count` turns before the user's last message, oldest first."""
    found: list[Exchange] = []
    reply = None
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            reply = reply or message
        elif isinstance(message, HumanMessage):
            notes = reply.response_metadata if reply else {}
            found.append(
                Exchange(
                    said=str(message.text),
                    replied=clip(reply.text, REPLY_CHARS) if reply else "",
                    returned=notes.get("returned", ""),
                    asking=notes.get("status") == "asking",
                )
            )
            reply = None
            if len(found) > count:
                break
    return found[:0:-1]


def as_messages(history: Sequence[Exchange]) -> list[AnyMessage]:
    """The messages from which `exchanges` would read this history."""
    messages: list[AnyMessage] = []
    for number, exchange in enumerate(history):
        notes = {"returned": exchange["returned"], "status": "asking" if exchange["asking"] else ""}
        messages += [
            HumanMessage(exchange["said"], id=f"said-{number}"),
            AIMessage(exchange["replied"], id=f"replied-{number}", response_metadata=notes),
        ]
    return messages


def for_prompt(history: Sequence[Exchange], context_window: int) -> list[AnyMessage]:
    """The latest turns that fit history's share of the model's context."""
    room = context_window * SHARE_OF_CONTEXT
    messages: list[AnyMessage] = []
    for exchange in reversed(history):
        said, replied = clip(exchange["said"], MESSAGE_CHARS), exchange["replied"]
        room -= estimate_tokens(said + replied)
        if room < 0:
            break
        if said and replied:  # some servers refuse an empty message
            messages[:0] = [HumanMessage(said), AIMessage(replied)]
    return messages
