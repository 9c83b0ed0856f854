"""The work in a thread: what was asked (tasks and their calls) and what happened (outcomes).

What runs next is always derived from those two, and never stored.
"""

from typing import Any, Literal, NotRequired, TypedDict

Role = Literal["routed", "always", "fallback"]
Ending = Literal["refused", "given_up", "dropped"]
Mode = Literal["context", "guaranteed", "answer", "answered", "handover"]


class Shown(TypedDict):
    """What a confirmation showed. A yes counts only while all of it still holds."""

    text: str
    at: float  # seconds since the epoch
    figures: NotRequired[dict[str, Any]]  # the numbers in the dependencies' results, by their path
    changed: NotRequired[list[str]]  # the paths of those for which it was asked again
    generated: dict[str, Any]  # defaults that a factory made, and that would differ next time


class Call(TypedDict):
    """A request to run a tool. `arguments` also holds the fields of the tool's dependencies."""

    tool: str
    arguments: dict[str, Any]
    role: Role
    unclear: NotRequired[dict[str, str]]  # fields to ask about, with the reason if there is one
    round: NotRequired[int]  # how many rounds of calls came before it in its task
    epoch: NotRequired[int]  # how many writes did: a lookup after a write is a new run
    tries: NotRequired[int]  # replies in a row that did not answer the question
    answers: NotRequired[dict[str, int]]  # how often each `Result.ask` was answered
    must_confirm: NotRequired[bool]  # the second look was unsure of this unconfirmed write
    agreed: NotRequired[Shown]
    approved_by: NotRequired[str]  # the role that has approved it, as `agreed`
    ended: NotRequired[Ending]
    withdraws: NotRequired[str]  # the id of an approval that the user has taken back
    told: NotRequired[bool]  # the user has heard that it ended


class Task(TypedDict):
    """A user's request, or a subtask of one."""

    prompt: str
    status: Literal["undecided", "unrouted", "routed", "skipped", "failed"]
    calls: list[Call]
    ancestors: list[str]  # the tools whose decomposition led here, outermost first
    parent: NotRequired[str]  # the family of the run that it is a subtask of
    forced: NotRequired[list[str]]  # these run; routing only finds their arguments
    arguments: NotRequired[dict[str, Any]]
    fallen_back: NotRequired[bool]
    goes_on: NotRequired[bool]  # the model has asked for another step once these calls have ended
    draft: NotRequired[str]  # the model's reply, held back until the `always` tools have run
    reason: NotRequired[str]
    told: NotRequired[bool]  # the user has had the model's reply, or heard why there is none


class Inquiry(TypedDict):
    """What a run must learn from the user: a field's value or, with no field, a confirmation."""

    field: str | None
    text: str
    options: list[tuple[str, Any]]  # label and value
    by_tool: NotRequired[bool]  # the tool's body asked, rather than its signature
    shown: NotRequired[Shown]


class Outcome(TypedDict):
    """How a run ended, or why it has not."""

    status: Literal[
        "ok", "empty", "skipped", "failed", "timed_out", "unknown", "asking", "waiting", "split"
    ]
    mode: NotRequired[Mode]
    value: NotRequired[Any]
    data: NotRequired[dict[str, Any]]  # for `Reply.data`
    sources: NotRequired[list[list[Any]]]  # the fields of each `Source`
    reason: NotRequired[str]  # fit for the user to read
    recoverable: NotRequired[bool]  # it failed with no effect, so the model may try another way
    rests_on: NotRequired[list[str]]  # the runs whose results it read through `ctx.prior`
    memory: NotRequired[dict[str, str | None]]  # its changes to `ctx.state`
    write: NotRequired[str]  # the key of its record, if it is a write that began
    lossy: NotRequired[bool]  # JSON changed the value, so a later turn must read it anew
    stale: NotRequired[bool]  # it must run again before the write that needs it
    told: NotRequired[bool]  # the user or the model has been given it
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
    spent: NotRequired[bool]  # a reply led to a write, in a turn that was then stopped


class Remembered(TypedDict):
    """The one run of a `remember=True` tool. With no outcome, it reruns on these arguments."""

    arguments: dict[str, Any]
    outcome: Outcome | None


class PendingApproval(TypedDict):
    """A write that the user has agreed to, and that waits for someone with a role."""

    id: str
    role: str
    user: str | None
    prompt: str
    tool: str
    arguments: dict[str, Any]
    shown: Shown
