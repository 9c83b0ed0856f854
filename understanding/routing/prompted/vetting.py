"""Decides what to believe of a small model's calls.

Such a model calls some tool for any message, fills every field, and adds calls for good measure.
But it is measurably less sure when it does, and its calls then account for less of the message.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from cuegraph.ai.calls import JsonSchema, ToolCall, ToolSpec
from cuegraph.knowledge.terms import page_terms, query_words
from cuegraph.understanding.check import Evidence, check_arguments
from cuegraph.understanding.routing.index import term_counts
from cuegraph.understanding.routing.prompted.proposals import Proposal
from cuegraph.understanding.routing.schemas import fields_of, required_of
from cuegraph.understanding.routing.shortlist import ACTING_UNASKED
from cuegraph.understanding.routing.wording import acts, only_looks

# Log probabilities of a value's least likely token.
_HESITANT = -1.0
_OVERRULED_BY_GRAMMAR = -2.0

_USUAL_SIMILARITY = 0.35


@dataclass(frozen=True)
class Hints:
    """What the shortlist knows of the tools on offer, by name.

    That is their similarity to the message, alone and as a follow-up, and which of them a clause
    of their own asks for.
    """

    similarity: Mapping[str, float] = field(default_factory=dict)
    similarity_in_context: Mapping[str, float] = field(default_factory=dict)
    asked_for: Collection[str] = ()


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposal less its guesses. `said` are the supported values, `fresh` those just said."""

    proposal: Proposal
    spec: ToolSpec
    arguments: dict[str, Any]
    said: dict[str, Any]
    fresh: dict[str, Any]

    @property
    def missing(self) -> int:
        return len(set(required_of(self.spec)) - self.said.keys())

    @property
    def sureness(self) -> float:
        """The mean log probability of the required values that the model had to word itself."""
        fields = fields_of(self.spec)
        worded = [k for k in required_of(self.spec) if k in self.said and "enum" not in fields[k]]
        return fmean([max(self.proposal.odds[name], _HESITANT) for name in worded] or [0])

    @property
    def is_stale(self) -> bool:
        """Whether all its values are from earlier messages, so that it may repeat an old call."""
        return bool(self.said) and not self.fresh

    @property
    def call(self) -> ToolCall:
        return ToolCall(self.spec.name, self.arguments)


def weigh(proposal: Proposal, spec: ToolSpec, evidence: Evidence) -> Candidate:
    """Drop the guesses that the check would let through. It deals with the rest itself."""
    given = {name: value for name, value in proposal.arguments.items() if value is not None}
    trusted = _supported(spec, given, evidence, required_of(spec))
    # The check takes a model's word for an optional choice, but not for a required one.
    borne_out = _supported(spec, given, evidence, list(given))
    fields, odds = fields_of(spec), proposal.odds
    guesses = {k for k in trusted if _is_a_guess(fields[k], odds[k], borne_out=k in borne_out)}
    said = {name: value for name, value in trusted.items() if name not in guesses}
    fresh = said
    if evidence.earlier:
        alone = Evidence(message=evidence.message, today=evidence.today)
        fresh = _supported(spec, said, alone, list(said))
    arguments = {name: value for name, value in given.items() if name not in guesses}
    return Candidate(proposal, spec, arguments, said, fresh)


def wanted(
    candidates: Sequence[Candidate], message: str, hints: Hints, wish_to_refuse: float | None
) -> list[Candidate]:
    """The candidates that the user asked for, in the model's order."""
    fits = {
        each: _fit(
            each,
            _similarity(each, message, hints, wish_to_refuse),
            _coverage(message, each, candidates, hints),
        )
        for each in candidates
    }
    fitting = [each for each in candidates if fits[each] >= 0]
    tool_fits = {each.spec: fits[each] for each in sorted(fitting, key=fits.__getitem__)}
    kept: list[Candidate] = []
    for each in sorted(fitting, key=lambda each: (each.is_stale, -tool_fits[each.spec])):
        if not kept or _adds_something(each, kept, hints):
            kept.append(each)
    return [each for each in candidates if each in kept]


def _fit(candidate: Candidate, similarity: float, coverage: float) -> float:
    """About the log odds that this is the tool wanted, not merely the nearest that there is.

    The weights follow a logistic regression on the benchmark's tuning cases.
    """
    # Missing values alone are normal. With words left over too, they mean another tool.
    mismatch = candidate.missing * (1 - coverage)
    return 6 * similarity + 3 * coverage - 1.5 * mismatch + 3.5 * candidate.sureness - 2.1


def _similarity(
    candidate: Candidate, message: str, hints: Hints, wish_to_refuse: float | None
) -> float:
    name = candidate.spec.name
    if name not in hints.similarity:
        # With no embeddings to go by, the model's readiness to call anything stands in.
        readiness = _USUAL_SIMILARITY if wish_to_refuse is None else -wish_to_refuse / 20
        return readiness - ACTING_UNASKED * (acts(name) and only_looks(message))
    if candidate.fresh:  # "And for Berlin?" takes its tool from what came before.
        return max(hints.similarity[name], hints.similarity_in_context[name])
    return hints.similarity[name]


def _coverage(
    message: str, candidate: Candidate, candidates: Sequence[Candidate], hints: Hints
) -> float:
    """The share of the message's words that this call explains, with those of other clauses."""
    known: set[str] = set()
    for each in candidates:
        if each.spec is candidate.spec or each.spec.name in hints.asked_for:
            known.update(term_counts(each.spec), page_terms("", str(each.said))[1].split())
    return fmean([not known.isdisjoint(word) for word in query_words(message)] or [0])


def _adds_something(candidate: Candidate, kept: Sequence[Candidate], hints: Hints) -> bool:
    """Whether a call has a clause of its own, or all it needs and a value that no other took."""
    same_tool = [each for each in kept if each.spec is candidate.spec]
    if not same_tool and candidate.spec.name in hints.asked_for:
        return True
    values = candidate.fresh.items()
    if same_tool:
        new = all(any(each.said.get(key) != value for key, value in values) for each in same_tool)
    else:
        new = any(all(value not in each.said.values() for each in kept) for _, value in values)
    return new and not candidate.missing


def _is_a_guess(field: JsonSchema, odds: float, *, borne_out: bool) -> bool:
    if field.get("x-inferred"):
        return False
    if "enum" in field or field.get("type") == "boolean":
        # Very low odds mean that the model set out to write the user's own word for the choice.
        return not borne_out and odds > _OVERRULED_BY_GRAMMAR
    return not borne_out or odds < _HESITANT


def _supported(
    spec: ToolSpec, arguments: Mapping[str, Any], evidence: Evidence, required: list[str]
) -> dict[str, Any]:
    schema, purpose = spec.parameters | {"required": required}, f"{spec.name} {spec.description}"
    return check_arguments(schema, arguments, evidence, purpose=purpose).values
