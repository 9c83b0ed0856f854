"""Tool specs in the form that providers accept."""

import re
from collections.abc import Sequence
from weakref import WeakKeyDictionary
from zlib import crc32

from cuegraph.ai.calls import ToolSpec
from cuegraph.ai.messages import Json
from cuegraph.ai.schemas import without_noise

_ACCEPTED_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_forms: WeakKeyDictionary[ToolSpec, Json] = WeakKeyDictionary()


def wire_name(name: str) -> str:
    """A name that providers accept. The checksum keeps `a.b` apart from `a_b`."""
    if _ACCEPTED_NAME.fullmatch(name):
        return name
    readable = re.sub(r"^(?=[0-9-])|[^A-Za-z0-9_-]", "_", name)[:57]
    return f"{readable}_{crc32(name.encode()) & 0xFFFFFF:06x}"


def wire_tool(spec: ToolSpec) -> Json:
    """The spec as an OpenAI function. It is not strict, so the model may leave any field out."""
    if (form := _forms.get(spec)) is None:
        function: Json = {"name": wire_name(spec.name)}
        if spec.description:
            function["description"] = spec.description
        function["parameters"] = {"type": "object", "properties": {}} | without_noise(
            spec.parameters
        )
        form = _forms[spec] = {"type": "function", "function": function}
    return form


def real_name(name: str, specs: Sequence[ToolSpec]) -> str:
    """The name of the spec that the model called; an unknown name stays as it is."""
    return next((spec.name for spec in specs if wire_tool(spec)["function"]["name"] == name), name)
