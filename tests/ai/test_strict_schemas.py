"""The rules are those of the "Supported schemas" section of OpenAI's structured outputs guide."""

import random
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field, HttpUrl, create_model

KEYWORDS = {
    *("type", "description", "enum", "anyOf", "$ref", "$defs", "pattern", "format"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}
FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}


def assert_strict(schema):
    assert schema.keys() <= KEYWORDS
    assert schema.keys() & {"type", "anyOf", "$ref"}
    assert "$ref" not in schema or len(schema) == 1
    assert schema.get("format", "date") in FORMATS
    assert "(?!" not in schema.get("pattern", "")
    if schema.get("type") == "object":
        assert schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"])
    children = [*schema.get("anyOf", ()), *schema.get("$defs", {}).values()]
    children += schema.get("properties", {}).values()
    for child in [*children, schema["items"]] if schema.get("type") == "array" else children:
        assert_strict(child)


async def round_trip(runner, server, kind, reply):
    """Check the schema, check that `reply` obeys it, and return what the reply becomes."""
    server.add(reply)
    value = await runner.create_object("?", kind)
    sent = server.requests[-1].body["response_format"]["json_schema"]
    assert sent["strict"] is True
    assert sent["name"].replace("_", "").isalnum()
    assert sent["schema"]["type"] == "object"
    assert_strict(sent["schema"])
    jsonschema.Draft202012Validator(sent["schema"]).validate(reply)
    return value


class Size(Enum):
    SMALL = "s"
    LARGE = "l"


class Defaults(BaseModel):
    title: str = Field("Untitled", max_length=20)
    size: Size = Field(Size.SMALL, description="How big")
    tags: list[str] = Field(default_factory=list)
    note: str | None = "none yet"
    default: int = Field(3, alias="x-count")


class Cat(BaseModel):
    kind: Literal["cat"]
    toys: dict[str, int]


class Dog(BaseModel):
    kind: Literal["dog"]
    toys: list[int] = [1]


class Tree(BaseModel):
    children: list[Tree] = []
    by_name: dict[str, Tree] = {}


@dataclass
class Odd:
    price: Decimal
    site: HttpUrl
    pair: tuple[int, date]
    unique: set[int]
    mixed: Literal[1, "a", None]


Pet = Annotated[Cat | Dog, Field(discriminator="kind")]
LEAF = {"children": None, "by_name": []}


@pytest.mark.parametrize(
    ("kind", "reply", "expected"),
    [
        (
            Defaults,
            dict.fromkeys(["title", "size", "tags", "note", "x-count"]),
            Defaults(note=None),
        ),
        (
            list[Pet],
            {"result": [{"kind": "cat", "toys": []}, {"kind": "dog", "toys": None}]},
            [Cat(kind="cat", toys={}), Dog(kind="dog")],
        ),
        (dict[Size, list[int]], {"result": [{"key": "l", "value": [1]}]}, {Size.LARGE: [1]}),
        (
            Tree,
            {"children": [LEAF], "by_name": [{"key": "a", "value": LEAF}]},
            Tree(children=[Tree()], by_name={"a": Tree()}),
        ),
        (
            Odd,
            {
                "price": "1.50",
                "site": "https://example.org/",
                "pair": {"0": 1, "1": "2027-03-03"},
                "unique": [2],
                "mixed": None,
            },
            Odd(Decimal("1.50"), HttpUrl("https://example.org/"), (1, date(2027, 3, 3)), {2}, None),
        ),
    ],
    ids=["defaults", "unions", "dicts", "recursive", "odd"],
)
async def test_schemas_obey_strict_mode_and_replies_convert_back(
    runner, server, kind, reply, expected
):
    assert await round_trip(runner, server, kind, reply) == expected


async def test_an_open_ended_type_is_sent_without_the_strict_flag(runner, server):
    server.add({"result": {"a": [1, {"b": None}]}})
    assert await runner.create_object("?", dict[str, Any]) == {"a": [1, {"b": None}]}
    assert server.requests[0].body["response_format"]["json_schema"]["strict"] is False


def random_case(rng, depth):
    """A type, a value as strict mode writes it, and the value itself."""
    shape = rng.choice(
        ["list", "dict", "tuple", "optional", "union", "model"] if depth else ["leaf"]
    )
    if shape == "leaf":
        value = rng.choice([0, 7, "", "key", True, 1.5])
        return type(value), value, value
    kind, wire, value = random_case(rng, rng.randrange(depth))
    count = rng.randrange(3)
    if shape == "list":
        return list[kind], [wire] * count, [value] * count
    if shape == "dict":
        keys = ["key", "0"][:count]
        return (
            dict[str, kind],
            [{"key": k, "value": wire} for k in keys],
            dict.fromkeys(keys, value),
        )
    if shape == "tuple":
        return tuple[kind, str], {"0": wire, "1": "x"}, (value, "x")
    if shape == "optional":
        return kind | None, *((wire, value) if count else (None, None))
    if shape == "union":
        return Cat | kind, wire, value
    name = rng.choice(["title", "type", "properties", "result", "value"])
    model = create_model(f"M{rng.randrange(10**9)}", **{name: kind, "other": (int, 5)})
    return model, {name: wire, "other": None}, model(**{name: value})


async def test_random_types_survive_the_round_trip(runner, server):
    rng = random.Random(1)
    for _ in range(200):
        kind, wire, value = random_case(rng, 4)
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        assert (
            await round_trip(runner, server, kind, wire if is_model else {"result": wire}) == value
        )
