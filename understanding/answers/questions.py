"""The question that a reply is read against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cuegraph.ai.calls import ToolSpec
from cuegraph.state.questions import Option
from cuegraph.understanding.fields import Field, split_name, telling
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.text import Words

_IDLE = vocabulary.CARRIERS | vocabulary.YES | vocabulary.POLITE | vocabulary.CORRECTING


@dataclass(frozen=True)
class OpenQuestion:
    """The asking tool, the field asked for (None for a confirmation), and the values so far."""

    spec: ToolSpec
    field: str | None
    text: str
    known: dict[str, Any]
    options: Sequence[Option] = ()

    @cached_property
    def choices(self) -> dict[str, Any]:
        """Each option's value under a telling name: its label, unless the field has choices."""
        schema = self.spec.parameters.get("properties", {}).get(self.field)
        own = Field("", schema, self.spec.parameters).choices
        return {
            str(one.value) if one.value in own else one.label: one.value for one in self.options
        }

    @cached_property
    def properties(self) -> dict[str, Any]:
        """The fields' schemas. The question describes its field too, and may name a unit."""
        properties = dict(self.spec.parameters.get("properties", {}))
        if self.field in properties:
            own = properties[self.field]
            description = f"{own.get('description', '')} {self.text}".strip()
            schema = {"enum": list(self.choices)} if self.options else own
            properties[self.field] = {**schema, "description": description}
        return properties

    @cached_property
    def fields(self) -> dict[str, Field]:
        root = self.spec.parameters
        return {name: Field(name, schema, root) for name, schema in self.properties.items()}

    @cached_property
    def purpose(self) -> Words:
        return purpose_of(self.spec)

    def new_words(self, said: Words) -> set[str]:
        """The words of a reply that tell something and are not from the request."""
        fields = (
            word
            for one in self.fields.values()
            for word in (*one.wording.topic, *one.wording.name, *map(str, one.choices))
        )
        old = Words(
            " ".join([self.purpose.text, self.text, *map(str, self.known.values()), *fields])
        )
        return {word for word in telling(said.distinct) - _IDLE if not old.relatives(word)}


def purpose_of(spec: ToolSpec) -> Words:
    return Words(" ".join([*split_name(spec.name), spec.description]))
