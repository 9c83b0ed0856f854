"""The chat graph's state. Apart from the messages it is plain JSON, so it outlives any deploy."""

from typing import Annotated, Any, NotRequired, TypedDict

from langchain_core.messages import AnyMessage, MessageLikeRepresentation
from langgraph.graph.message import add_messages
from langgraph.types import Overwrite

from cuegraph.state.draft import Draft, Found, add_to_draft
from cuegraph.state.preferences import Preferences
from cuegraph.state.work import Outcome, PendingApproval, PendingQuestion, Remembered, Task
from cuegraph.state.writes import Write


def merge[T](current: dict[str, T], update: dict[str, T | None]) -> dict[str, T]:
    """Joins parallel nodes' changes to one table. None removes an entry."""
    return {key: value for key, value in {**current, **update}.items() if value is not None}


def latest[T](current: T, update: T) -> T:
    return update


class Exchange(TypedDict):
    """An earlier turn, as much of it as later turns need."""

    id: NotRequired[str]  # of the user's message
    said: str
    replied: str  # clipped
    results: list[Found]
    told: NotRequired[list[str]]  # the keys of the writes that its reply told of


class TurnFacts(TypedDict):
    """What was fixed when the current turn began."""

    id: str
    message: str
    message_id: str
    now: str  # ISO 8601, in the user's time zone
    language: str
    locale: str | None
    interrupt: NotRequired[str]  # the id of the one that the message resumed


class Verdict(TypedDict):
    """A decider's judgement of a conditional subtask."""

    subtask_id: str
    subtask: Task
    runs: bool
    failure: str | None  # why the decider gave no judgement


class Conversation(TypedDict):
    """The graph's input and output."""

    messages: Annotated[list[AnyMessage], add_messages]


class Thread(TypedDict):
    """What a thread carries from turn to turn, and gets back after a cancelled one."""

    requests: list[str]  # unfinished top-level tasks; the last interrupted the ones before it
    tasks: Annotated[dict[str, Task], merge]
    outcomes: Annotated[dict[str, Outcome], merge]
    question: PendingQuestion | None
    memory: Annotated[dict[str, str], merge]  # `ctx.state`, each value as JSON text
    remembered: Annotated[dict[str, Remembered], merge]
    approvals: Annotated[dict[str, PendingApproval], merge]
    handover: str | None  # the summary, while a person has the thread
    preferences: Preferences


class ChatState(Conversation, Thread):
    history: list[Exchange]
    turn: TurnFacts
    before: Thread | None  # the thread as the current turn found it, until that turn ends
    reply: Annotated[Draft, add_to_draft]
    writes: Annotated[dict[str, Write], merge]  # this turn's, and those that a crash left untold
    notice: str  # why the last reply was not taken
    verdict: Annotated[Verdict | None, latest]


class Update(TypedDict, total=False):
    """A node's changes to `ChatState`. A table is merged, unless it comes as an `Overwrite`."""

    messages: list[MessageLikeRepresentation]
    requests: list[str]
    tasks: dict[str, Task | None] | Overwrite
    outcomes: dict[str, Outcome | None] | Overwrite
    question: PendingQuestion | None
    memory: dict[str, str | None] | Overwrite
    remembered: dict[str, Remembered | None] | Overwrite
    approvals: dict[str, PendingApproval | None] | Overwrite
    handover: str | None
    preferences: Preferences
    history: list[Exchange]
    turn: TurnFacts
    before: Thread | None
    reply: Draft | Overwrite
    writes: dict[str, Write | None] | Overwrite
    notice: str
    verdict: Verdict | None


def thread_of(state: Any) -> Thread:
    """The lasting part of a state, in which a new thread has nothing yet."""
    return Thread(
        requests=state.get("requests", []),
        tasks=state.get("tasks", {}),
        outcomes=state.get("outcomes", {}),
        question=state.get("question"),
        memory=state.get("memory", {}),
        remembered=state.get("remembered", {}),
        approvals=state.get("approvals", {}),
        handover=state.get("handover"),
        preferences=state.get("preferences", {}),
    )
