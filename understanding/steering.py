"""The tools by which the model steers the conversation, rather than acts.

They are on offer at every step, since any change among the tools would empty a server's cache.
"""

from collections.abc import Sequence

from cuegraph.ai import ToolSpec

_NO_FIELDS = {"type": "object", "properties": {}}
AGREE = ToolSpec("confirm_open_request", "The user agrees to it exactly as shown.", _NO_FIELDS)
DROP = ToolSpec("drop_open_request", "The user no longer wants it.", _NO_FIELDS)
DECLINE = ToolSpec("decline", "No tool or result can serve the request.", _NO_FIELDS)
GO_ON = ToolSpec("more_to_do", "Add it to calls after which the request needs others.", _NO_FIELDS)
STEERING = (AGREE, DROP, DECLINE, GO_ON)

# Offered only beside a shortlist.
FIND = ToolSpec(
    "find_tools",
    "Not all tools are listed. Find one that you lack, before you decline.",
    {"type": "object", "properties": {"task": {"type": "string"}}},
)
# Offered only while a request waits for approval.
WITHDRAW = ToolSpec(
    "withdraw_request",
    "The user no longer wants a request that waits for approval, or wants another in its place.",
    {"type": "object", "properties": {"number": {"type": "integer"}}},
)


def with_steering(specs: Sequence[ToolSpec]) -> list[ToolSpec]:
    names = {spec.name for spec in specs}
    return [*specs, *(spec for spec in STEERING if specs and spec.name not in names)]
