"""The chat graph's state. Apart from the messages it is plain JSON, so it outlives any deploy.

State holds what was asked (tasks and their calls) and what happened (outcomes). What to do next is
always derived from those two, never stored.
"""

from typing import Annotated, Any, Literal, NotRequired, TypeVar

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict  # Studio's schemas need it before Python 3.12

T = TypeVar("T")

Role = Literal["routed", "always", "fallback"]
Ending = Literal["refused", "given_up", "dropped", "gone"]
Mode = Literal["context", "guaranteed", "answer", "answered"]


class Call(TypedDict):
    """A request to run a tool. `arguments` also holds the fields of the tool's dependencies."""

    tool: str
    arguments: dict[str, Any]
    role: Role
    unclear: NotRequired[dict[str, str]]  # fields to ask about, with the reason if there is one
    tries: NotRequired[int]  # replies in a row that did not answer the question
    confirmed: NotRequired[str]  # the key of the run that the user agreed to
    ended: NotRequired[Ending]


class Task(TypedDict):
    """A user's request, or a subtask of one."""

    prompt: str
    status: Literal["undecided", "unrouted", "routed", "skipped", "failed"]
    calls: list[Call]
    ancestors: list[str]  # the tools whose decomposition led here, outermost first
    forced: NotRequired[list[str]]  # these run; routing only finds their arguments
    arguments: NotRequired[dict[str, Any]]
    replanned: NotRequired[bool]
    fallen_back: NotRequired[bool]
    reason: NotRequired[str]


class Inquiry(TypedDict):
    """What a run must learn from the user: a field's value or, with no field, a confirmation."""

    field: str | None
    text: str
    options: list[tuple[str, Any]]  # label and value
    by_tool: NotRequired[bool]  # the tool's body asked, rather than its signature


class Outcome(TypedDict):
    """How a run ended, or why it has not."""

    status: Literal["ok", "empty", "skipped", "failed", "timed_out", "unknown", "asking", "split"]
    mode: NotRequired[Mode]
    value: NotRequired[Any]
    sources: NotRequired[list[tuple[str, int | None]]]
    reason: NotRequired[str]  # fit for the user to read
    rests_on: NotRequired[list[str]]  # the runs whose results it read through `ctx.prior`
    replan: NotRequired[bool]
    inquiry: NotRequired[Inquiry]
    subtasks: NotRequired[list[str]]


class PendingQuestion(TypedDict):
    """The open question, and where its answer goes."""

    id: str
    tool: str
    inquiry: Inquiry
    text: str  # as asked, with the reason for asking again
    options: list[str]
    task: str
    call: int
    call_field: str | None  # the field's name among the call's arguments
    run: str


class Exchange(TypedDict):
    """An earlier turn, as much of it as later turns need."""

    said: str
    replied: str  # clipped
    returned: str  # what tools gave the reply; a later argument may rest on it
    asking: bool


def merge(current: dict[str, T], update: dict[str, T | None]) -> dict[str, T]:
    """Join parallel nodes' writes to one table. None removes an entry."""
    return {key: value for key, value in {**current, **update}.items() if value is not None}


class Conversation(TypedDict):
    """The graph's input and output."""

    messages: Annotated[list[AnyMessage], add_messages]


class HostContext(TypedDict, total=False):
    """What a host may pass as the run's `context`."""

    user: str


class Checkpoint(TypedDict):
    """What a paused conversation needs to go on, beside its messages."""

    requests: list[str]  # unfinished top-level tasks; the last interrupted the ones before it
    tasks: Annotated[dict[str, Task], merge]
    outcomes: Annotated[dict[str, Outcome], merge]
    question: PendingQuestion | None
    notice: str  # why the last reply was not taken


class ChatState(Conversation, Checkpoint):
    turn: str | None
    reply: str  # the raw answer to `question`


TABLES = ("tasks", "outcomes")  # the parts of state that `merge` joins
Update = dict[str, Any]
