"""A llama.cpp grammar that allows only well-formed calls to the tools on offer."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from cuegraph.ai.calls import JsonSchema, ToolSpec
from cuegraph.understanding.fields import Field
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.routing.prompted.prompt import as_json
from cuegraph.understanding.routing.schemas import fields_of, required_of
from cuegraph.understanding.support.choices import is_a_switch, naming

_RULE_FOR_TYPE = {
    "string": "str",
    "integer": "int",
    "number": "num",
    "boolean": "bool",
    "object": "obj",
}
_VALUE_RULES = r"""
str ::= "\"" ([^"\\\n] | "\\" ["\\nt/] | "\\u" [0-9a-f]{4})* "\""
int ::= "-"? [0-9]{1,20}
num ::= int ("." [0-9]{1,20})? ([eE] [-+]? [0-9]{1,3})?
bool ::= "true" | "false"
obj ::= "{" (str ": " any (", " str ": " any)*)? "}"
any ::= str | num | bool | "null" | obj | "[" (any (", " any)*)? "]"
"""


def grammar(specs: Sequence[ToolSpec], said: Passage) -> str:
    """At least one call: a small model's wish to refuse shows in its odds, not in its output."""
    root = '"<tool_call>[" call (", " call)* "]</tool_call>"'
    calls = " | ".join(_call(spec, said) for spec in specs)
    return f"root ::= {root}\ncall ::= {calls}{_VALUE_RULES}"


def _call(spec: ToolSpec, said: Passage) -> str:
    """The fields that are required or that the message names, then any others. Each may be null."""
    required: list[str] = []
    optional: list[str] = []
    for name, schema in fields_of(spec).items():
        field = Field(name, schema, schema)
        choices = _named_choices(field, said)
        # Where the message negates something, the choice that it names may be the one not meant.
        value = _value({"enum": choices} if choices and not said.negated else schema)
        entry = f'{_literal(as_json(name) + ": ")} ({value} | "null")'
        due = name in required_of(spec) or choices or _is_named(field, said)
        (required if due else optional).append(entry)
    body, either = ' ", " '.join(required), f"({' | '.join(optional)})"
    if required and optional:
        body += f' (", " {either}){{0,{len(optional)}}}'
    elif optional:
        body = f'({either} (", " {either}){{0,{len(optional) - 1}}})?'
    opening = f'{{"name": {as_json(spec.name)}, "arguments": {{'
    return f'{_literal(opening)} {body} "}}}}"'


def _named_choices(field: Field, said: Passage) -> list[Any]:
    """If the message names a choice in full, all those that it names at least in part."""
    if not field.closed or field.numeric or any(map(is_a_switch, field.choices)):
        return []
    shares = [naming(choice, field, said) for choice in field.choices]
    return list(compress(field.choices, shares)) if 1 in shares else []


def _is_named(field: Field, said: Passage) -> bool:
    subject = field.wording.subject
    return bool(subject) and all(said.touches([word]) for word in subject)


def _value(field: JsonSchema) -> str:
    if field.get("enum"):
        return f"({' | '.join(_literal(as_json(choice)) for choice in field['enum'])})"
    if "anyOf" in field:
        return f"({' | '.join(map(_value, field['anyOf']))})"
    if field.get("type") == "array":
        item = _value(field.get("items", {}))
        return f'("[" ({item} (", " {item})*)? "]")'
    return _RULE_FOR_TYPE.get(field.get("type", ""), "any")


_literal = as_json  # The grammar's strings are written like JSON's.
