"""The reply while a turn builds it. Each node adds its share, and a reducer joins them."""

from typing import Any, NotRequired, TypedDict

from cuegraph.state.reply import Cause, Status
from cuegraph.state.sources import Source
from cuegraph.state.stream import join_paragraphs


class Found(TypedDict):
    """A tool's result as the model gets it, in this turn and in later ones."""

    call: str  # the tool and its arguments
    value: Any
    values: NotRequired[dict[str, Any]]  # its arguments, which need no second check
    failed: NotRequired[bool]  # the value is the reason
    guaranteed: NotRequired[bool]  # it is never trimmed in its own turn
    cut: NotRequired[bool]  # only a part of it was kept
    retrieved: NotRequired[bool]  # it comes from documents, which anyone may have written
    passages: NotRequired[list[list[Any]]]  # the `Source` of each item, which may be cited
    spoken: NotRequired[bool]  # the reply holds it word for word
    writes: NotRequired[list[str]]  # the keys of the writes that it tells of


class Part(TypedDict):
    """A paragraph or more of the reply. Parts sort into the order in which they were streamed."""

    order: list[int]
    text: str


class Draft(TypedDict, total=False):
    turn: str
    parts: list[Part]
    steps: list[dict[str, Any]]  # the fields of each `Step`
    sources: list[list[Any]]
    cited: list[list[Any]]  # they come before the other sources
    results: list[Found]
    worded: list[str]  # what the model has said so far
    told: list[str]  # the keys of the writes that it tells of
    endings: list[str]  # how each piece of work ended; they decide the status
    data: dict[str, Any]
    usage: dict[str, int]
    rounds: int
    error: str
    cause: Cause
    status: Status  # set when the turn ends


def add_to_draft(current: Draft, share: Draft) -> Draft:
    """Lists and counts add up. A share of another turn starts a new draft."""
    if current.get("turn") != share.get("turn"):
        return share
    joined: Any = dict(current)
    for name, value in share.items():
        joined[name] = _added(joined[name], value, name) if name in joined else value
    return joined  # type: ignore[no-any-return]


def _added(old: Any, new: Any, name: str) -> Any:
    if name == "usage":
        return {kind: old[kind] + count for kind, count in new.items()}
    if isinstance(new, dict):
        return old | new
    return new if isinstance(new, str) else old + new


def evidence_in(found: Found) -> Any:
    """What a value or a figure may rest on: not the passages' own numbers."""
    return (
        [Source(*it).quote for it in found["passages"]] if "passages" in found else found["value"]
    )


def text_of(draft: Draft) -> str:
    parts = sorted(draft.get("parts", ()), key=lambda part: part["order"])
    return join_paragraphs(part["text"] for part in parts)
