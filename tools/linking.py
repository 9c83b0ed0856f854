"""Links a tool to its dependencies, whose fields become part of its own call."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cuegraph.ai.calls import JsonSchema, ToolSpec
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.tools.fields import Field, object_schema
from cuegraph.tools.signature import Dependency, Signature, parameter_names
from cuegraph.tools.tool import Tool

# Where a field was declared. Two paths to one declaration, as in a diamond, are one field.
Origin = tuple[str, ...]


@dataclass(frozen=True)
class Link:
    """A dependency, and what each of its call's fields is named in the dependant's call."""

    dependency: Dependency
    tool: LinkedTool
    names: Mapping[str, str]

    def arguments(self, of_dependant: Mapping[str, Any]) -> dict[str, Any]:
        return {name: of_dependant[to] for name, to in self.names.items() if to in of_dependant}


class LinkedTool:
    """A tool that is ready to run: its priority is settled and its dependencies are found."""

    def __init__(
        self, declared: Tool[..., Any], signature: Signature, needed: Sequence[LinkedTool]
    ) -> None:
        self.declared = declared
        self.name = declared.name
        is_own = declared.title != self.name.replace("_", " ")
        self.title = (
            f"“{declared.title}”" if is_own else declared.title
        )  # as it stands in a sentence
        self.signature = signature
        self.request = signature.request
        self.priority = _priority(declared, needed)
        self.needs: frozenset[str] = frozenset(n for t in needed for n in (t.name, *t.needs))
        self.call_fields: dict[str, Field] = {}  # the dependencies' fields, then its own
        self.origins: dict[str, Origin] = {}
        self.needed_by: list[Dependency] = []  # the parameters that take its result
        self.links = self._link(needed)
        for name, field in self.request.fields.items():
            self.call_fields[name], self.origins[name] = field, (self.name, name)
        self.decomposer_takes = parameter_names(declared.decomposer) if declared.decomposer else []
        self.helpers_take = self._helper_parameters()
        self._narrower_specs: dict[tuple[str, ...], ToolSpec] = {}
        # Whether a call that the router did not choose still takes a model to fill in.
        self.needs_arguments = not all(field.is_query for field in self.call_fields.values())

    @cached_property
    def spec(self) -> ToolSpec:
        """The tool as the model sees it."""
        return self._spec(self.call_fields)

    def spec_without(self, remembered: Collection[str]) -> ToolSpec:
        """Its spec, less the fields that the thread's `remembered` tools no longer need."""
        fields = self.open_fields(remembered)
        if len(fields) == len(self.call_fields):
            return self.spec
        if (names := tuple(fields)) not in self._narrower_specs:
            self._narrower_specs[names] = self._spec(fields)
        return self._narrower_specs[names]

    def open_fields(self, remembered: Collection[str]) -> dict[str, Field]:
        """The fields of its call that still reach a tool."""
        if self.name in remembered:
            return {}
        if self.needs.isdisjoint(remembered):
            return self.call_fields
        kept = {link.names[n] for link in self.links for n in link.tool.open_fields(remembered)}
        return {n: f for n, f in self.call_fields.items() if n in kept or n in self.request.fields}

    def with_defaults(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """A call's arguments in the form in which equal calls are equal."""
        return {n: arguments.get(n, it.schema.get("default")) for n, it in self.call_fields.items()}

    def masked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """A call's arguments as they may be shown: with stars for each secret."""
        fields = self.call_fields
        return {n: _masked(v, fields[n].schema) if n in fields else v for n, v in arguments.items()}

    def _spec(self, fields: Mapping[str, Field]) -> ToolSpec:
        declared = self.declared
        description = " ".join(filter(None, [declared.description, *self.instructions]))
        return ToolSpec(self.name, description, object_schema(fields), tuple(declared.examples))

    @cached_property
    def instructions(self) -> list[str]:
        inherited = [text for link in self.links for text in link.tool.instructions]
        return list(dict.fromkeys(filter(None, [*inherited, self.declared.instruction])))

    def own(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """A call's arguments, less those that are for the dependencies."""
        return {name: arguments[name] for name in self.request.fields if name in arguments}

    def _link(self, needed: Sequence[LinkedTool]) -> list[Link]:
        pairs = list(zip(self.signature.dependencies, needed, strict=True))
        times = Counter(needed)

        def origin_of(dependency: Dependency, tool: LinkedTool, name: str) -> Origin:
            twice = (self.name, dependency.parameter) if times[tool] > 1 else ()
            return (*twice, *tool.origins[name])

        distinct = {origin_of(d, t, name): name for d, t in pairs for name in t.call_fields}
        taken = Counter([*distinct.values(), *self.request.fields])
        named: dict[Origin, str] = {}
        links = []
        for dependency, tool in pairs:
            names = {}
            for name, field in tool.call_fields.items():
                origin = origin_of(dependency, tool, name)
                if origin not in named:
                    named[origin] = unique = self._unique(name, dependency.parameter, taken)
                    self.call_fields[unique], self.origins[unique] = field, origin
                names[name] = named[origin]
            tool.needed_by.append(dependency)
            links.append(Link(dependency, tool, names))
        return links

    def _unique(self, name: str, parameter: str, taken: Counter[str]) -> str:
        unique = name if taken[name] <= 1 else f"{parameter}_{name}"
        while unique in self.call_fields or unique in self.request.fields:
            unique = f"{parameter}_{unique}"
        return unique

    def _helper_parameters(self) -> set[str]:
        """The names that its decomposer, options, `confirm` and `approver` functions take."""
        names: set[str] = set()
        asks = [field.ask for field in self.request.fields.values() if field.ask]
        declared = self.declared
        helpers = (declared.decomposer, declared.confirm, declared.approver)
        for helper in (*helpers, *(ask.options for ask in asks)):
            if not callable(helper) or isinstance(helper, type):
                continue
            names.update(parameter_names(helper))
            if unknown := names - self.signature.names:
                raise ConfigurationError(
                    f"{getattr(helper, '__name__', helper)} takes {min(unknown)!r}, which tool "
                    f"{self.name!r} does not have. It may take: "
                    f"{', '.join(sorted(self.signature.names))}."
                )
        self._check_order_of_options()
        return names

    def _check_order_of_options(self) -> None:
        """Fields are asked for in order, so an options function has only the earlier ones."""
        unasked = {name for name, field in self.request.fields.items() if field.required}
        for name, field in self.request.fields.items():
            unasked.discard(name)
            options = field.ask and field.ask.options
            if not callable(options) or isinstance(options, type):
                continue
            if later := unasked.intersection(parameter_names(options)):
                raise ConfigurationError(
                    f"The options of {name!r} in tool {self.name!r} take {min(later)!r}, which is "
                    f"asked for later. Declare {min(later)!r} before {name!r}."
                )


def _masked(value: Any, schema: JsonSchema) -> Any:
    for member in schema.get("anyOf", [schema]):
        if value is not None and (member.get("writeOnly") or member.get("format") == "password"):
            return "**********"  # as Pydantic writes a secret
        if isinstance(value, dict):
            known, other = member.get("properties", {}), member.get("additionalProperties")
            other = other if isinstance(other, dict) else {}
            value = {key: _masked(item, known.get(key, other)) for key, item in value.items()}
        elif isinstance(value, list) and isinstance(member.get("items"), dict):
            value = [_masked(item, member["items"]) for item in value]
    return value


def _priority(tool: Tool[..., Any], needed: Sequence[LinkedTool]) -> int:
    for dependency in needed:
        if dependency.declared.writes:
            raise ConfigurationError(
                f"Tool {tool.name!r} needs {dependency.name!r}, which writes. A write must be "
                "asked for, so move what is needed into a tool that only reads."
            )
        if tool.priority is not None and tool.priority <= dependency.priority:
            raise ConfigurationError(
                f"Tool {tool.name!r} (priority {tool.priority}) needs {dependency.name!r} "
                f"(priority {dependency.priority}), which does not run earlier. "
                f"Give {tool.name!r} a higher priority, or none."
            )
    if tool.priority is not None:
        return tool.priority
    return max((dependency.priority + 1 for dependency in needed), default=0)
