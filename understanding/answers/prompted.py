"""Reading a reply on a model that has no tool calling, and so is likely to be small."""

import json
from typing import Any

from cuegraph.ai import PromptRunner
from cuegraph.understanding.answers.candidates import Candidates
from cuegraph.understanding.answers.questions import OpenQuestion
from cuegraph.understanding.routing.schemas import slim

_RULES = "Fill in the form from the customer's reply. Use null for what the reply does not say."
_EXAMPLES = [
    (
        {"flavor": "Flavor of the cake", "gift_wrap": "Whether to wrap it"},
        "Which flavor would you like?",
        "I think a lemon cake would be nice, and wrapping it is fine by me.",
        {"flavor": "lemon", "gift_wrap": True},
    ),
    (
        {"insurance": "Whether to add insurance", "weight": "Weight of the parcel"},
        "Shall I add insurance?",
        "I'd rather do without. It goes to flat 4.",
        {"insurance": False, "weight": None},
    ),
    (
        {"town": "Town of the shop"},
        "In which town?",
        "Sorry, I would have to look that up.",
        {"town": None},
    ),
    (
        {"instrument": "Instrument to learn"},
        "What would you like to learn?",
        "Find me some bass guitar lessons.",
        {"instrument": "bass guitar"},
    ),
]


def _form(fields: dict[str, str], question: str, reply: str) -> dict[str, str]:
    lines = "\n".join(f"- {name}: {description}" for name, description in fields.items())
    return {"role": "user", "content": f"Form:\n{lines}\nQuestion: {question}\nReply: {reply}"}


_OPENING = [{"role": "system", "content": _RULES}]
for _fields, _question, _reply, _filled in _EXAMPLES:
    _OPENING += [
        _form(_fields, _question, _reply),
        {"role": "assistant", "content": json.dumps(_filled)},
    ]


async def fill_in(
    runner: PromptRunner, reply: str, asked: OpenQuestion, candidates: Candidates
) -> dict[str, Any]:
    """The model's pick for each open field. A server that can holds it to the candidates."""
    root = asked.spec.parameters
    described, properties = {}, {}
    for name, values in candidates.open.items():
        described[name] = root["properties"][name].get("description") or name.replace("_", " ")
        if asked.fields[name].closed:
            described[name] += f" ({', '.join(map(str, asked.fields[name].choices))})"
        free = {"anyOf": [_shape(asked, name), {"type": "null"}]}
        properties[name] = free if values is None else {"enum": [*values, None]}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    completion = await runner.complete(
        [*_OPENING, _form(described, asked.text, reply)],
        json_schema=schema | {"additionalProperties": False},
        temperature=0,
        max_tokens=64 + 24 * len(properties) + len(reply) // 2,
    )
    return {name: value for name, value in values_in(completion.text).items() if name in properties}


def _shape(asked: OpenQuestion, name: str) -> dict[str, Any]:
    """The field's bare type. Dates are copied as words, since code is better at the calendar."""
    field = asked.fields[name]
    if field.types == {"array"} and not field.item(0).types & {"object", "array"}:
        return {"type": "array", "items": {"type": "number" if field.item(0).numeric else "string"}}
    if field.types & {"object", "array"}:
        return dict(slim(asked.spec).parameters["properties"][name])
    return {"type": "number" if field.numeric else "string"}


def values_in(text: str) -> dict[str, Any]:
    """The first JSON object in a model's text, or nothing."""
    try:
        values: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except ValueError:
        return {}
    return values
