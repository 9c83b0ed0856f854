"""Questions for a tool's fields."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from cuegraph.ai.calls import JsonSchema
from cuegraph.state.questions import Option, Question
from cuegraph.state.work import Inquiry, PendingQuestion
from cuegraph.tools.fields import Field
from cuegraph.tools.linking import LinkedTool
from cuegraph.tools.requests import Problem
from cuegraph.understanding.phrases import Phrases


def is_open(field: Field, arguments: Mapping[str, Any], unclear: Collection[str]) -> bool:
    return field.name in unclear or (field.required and field.name not in arguments)


def first_open_field(
    tool: LinkedTool, arguments: Mapping[str, Any], unclear: Collection[str]
) -> Field | None:
    """The next field to ask for, unless the tool's node must first work out some options."""
    for field in tool.request.fields.values():
        wanted = is_open(field, arguments, unclear)
        if field.limits_options and (wanted or field.name in arguments):
            return None
        if wanted:
            return field
    return None


def field_inquiry(
    field: Field, phrases: Phrases, reason: str = "", options: Iterable[Option] = ()
) -> Inquiry:
    question = field.ask.text if field.ask else _question(field, phrases)
    hint = "" if field.required else phrases.optional.format(skip=phrases.skip)
    return Inquiry(
        field=field.name,
        text=" ".join(filter(None, [reason, question, hint])),
        options=[(option.label, option.value) for option in options],
    )


def _question(field: Field, phrases: Phrases) -> str:
    """For a field with no `Ask`. A number's description comes along, since it may name the unit."""
    description = field.schema.get("description", "").rstrip(".")
    if is_boolean(field.schema):
        subject = description or field.label
        return phrases.ask_yes_no.format(field=subject[:1].upper() + subject[1:])
    members = _members(field.schema)
    if not all(it.get("type") in ("integer", "number") and "enum" not in it for it in members):
        return phrases.ask.format(field=field.label)
    question = phrases.ask_number.format(field=field.label)
    if not description:
        return question
    described = {"field": field.label, "question": question, "description": description}
    return phrases.ask_described.format(**described)


def invalid_value(field: Field, problem: Problem, phrases: Phrases) -> str:
    return phrases.invalid.format(field=field.label, reason=reason_for(problem, phrases))


def reason_for(problem: Problem, phrases: Phrases) -> str:
    if problem.phrase is None:
        return problem.detail
    return str(getattr(phrases, problem.phrase).format(detail=problem.detail))


def options_of(inquiry: Inquiry, schema: JsonSchema, phrases: Phrases) -> list[Option]:
    """The inquiry's own options, or else those of the field's type."""
    if inquiry["options"]:
        return [Option(*option) for option in inquiry["options"]]
    if is_boolean(schema):
        return [Option(phrases.yes, True), Option(phrases.no, False)]
    members = _members(schema)
    if not all("enum" in member or "const" in member for member in members):
        return []
    options: list[Option] = []
    for member in members:
        values = member.get("enum", [member.get("const")])
        options += map(Option, map(str, member.get("x-labels") or values), values, strict=False)
    return [option for option in options if option.value is not None]


def answer_schema(inquiry: Inquiry, tool: LinkedTool) -> JsonSchema:
    """The type of the answer, described by the question too, which may name a unit."""
    if inquiry["field"] is None:
        return {"type": "boolean"}
    field = tool.request.fields[inquiry["field"]]
    said = [field.schema.get("description"), inquiry["text"] if inquiry.get("by_tool") else None]
    said.append(field.ask and field.ask.text)
    description = " ".join(dict.fromkeys(filter(None, said)))
    schema = {**field.schema, "title": field.label, "description": description}
    return {**schema, "$defs": field.definitions} if field.definitions else schema


def as_question(pending: PendingQuestion) -> Question:
    field = pending["inquiry"]["field"]
    return Question(pending["id"], pending["text"], pending["tool"], field, pending["options"])


def is_boolean(schema: JsonSchema) -> bool:
    return [member.get("type") for member in _members(schema)] == ["boolean"]


def choose(value: Any, options: Sequence[Option], field: Field) -> Option | None:
    """The option that has this value or, failing that, this label. A list takes several."""
    if field.is_list and not any(isinstance(option.value, list) for option in options):
        picks = [_match(item, options) for item in (value if isinstance(value, list) else [value])]
        if not (found := list(filter(None, picks))) or len(found) < len(picks):
            return None
        return Option(", ".join(pick.label for pick in found), [pick.value for pick in found])
    return _match(value, options)


def _match(value: Any, options: Sequence[Option]) -> Option | None:
    by_value = (option for option in options if option.value == value)
    by_label = (option for option in options if _typed(option.label) == _typed(str(value)))
    return next(by_value, None) or next(by_label, None)


def _typed(label: str) -> str:
    """People and models write the id "#W104" as "w104" too."""
    return label.casefold().removeprefix("#")


def _members(schema: JsonSchema) -> list[JsonSchema]:
    return [member for member in schema.get("anyOf", [schema]) if member.get("type") != "null"]
