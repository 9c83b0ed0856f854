"""Decides what to believe of a small model's calls.

Such a model calls some tool for any message, fills every field, and adds calls for good measure.
But it is measurably less sure when it does, and its calls then account for less of the message.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from cuegraph.ai.calls import ToolCall, ToolSpec
from cuegraph.knowledge.terms import page_terms, query_words
from cuegraph.nodes.understanding.check import Evidence, check_arguments
from cuegraph.nodes.understanding.routing.index import term_counts
from cuegraph.nodes.understanding.routing.prompted.proposals import Proposal
from cuegraph.nodes.understanding.routing.schemas import fields_of, required_of

_GUESSED_VALUE = -1.0  # a log probability
_USUAL_WISH_TO_REFUSE = -5.0
_USUAL_SIMILARITY = 0.35
_LEAST_FIT = 0.0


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
    def call(self) -> ToolCall:
        return ToolCall(self.spec.name, self.arguments)


def weigh(proposal: Proposal, spec: ToolSpec, evidence: Evidence) -> Candidate:
    """Drop the guesses that the check would let through. It deals with the rest itself."""
    given = {name: value for name, value in proposal.arguments.items() if value is not None}
    trusted = _supported(spec, given, evidence, required_of(spec))
    # The check takes a model's word for an optional choice, but not for a required one.
    borne_out = _supported(spec, given, evidence, list(given))
    guesses = {name for name in trusted if name not in borne_out or _hesitant(proposal, spec, name)}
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
    coverage = _coverage(message, candidates)
    fits = {each: _fit(each, hints, coverage, wish_to_refuse) for each in candidates}
    kept: list[Candidate] = []
    for each in sorted(candidates, key=lambda each: (each.said != {} == each.fresh, -fits[each])):
        if fits[each] >= _LEAST_FIT and (not kept or _adds_something(each, kept, hints)):
            kept.append(each)
    return [each for each in candidates if each in kept]


def _fit(
    candidate: Candidate, hints: Hints, coverage: float, wish_to_refuse: float | None
) -> float:
    """About the log odds that this is the tool wanted, not merely the nearest that there is."""
    name, proposal = candidate.spec.name, candidate.proposal
    similarity = hints.similarity.get(name, _USUAL_SIMILARITY)
    if candidate.fresh:  # "And for Berlin?" takes its tool from what came before.
        similarity = max(similarity, hints.similarity_in_context.get(name, similarity))
    required = [proposal.odds[key] for key in required_of(candidate.spec) if key in candidate.said]
    # Missing values alone are normal. With words left over too, they mean another tool.
    mismatch = candidate.missing * (1 - coverage)
    refusal = _USUAL_WISH_TO_REFUSE if wish_to_refuse is None else wish_to_refuse
    return score(
        candidate,
        similarity,
        refusal,
        proposal.name_odds,
        mismatch,
        coverage,
        fmean(required or [0]),
    )


def score(c, similarity, refusal, name, mismatch, coverage, odds):
    return (
        6 * similarity - 0.2 * refusal + 0.6 * name - 2 * mismatch + 2 * coverage + 1.5 * odds - 3
    )


def _coverage(message: str, candidates: Sequence[Candidate]) -> float:
    """The share of the message's words that are about these tools, or are their values."""
    known = {term for each in candidates for term in term_counts(each.spec)}
    known.update(page_terms("", str([list(each.said.values()) for each in candidates]))[1].split())
    return fmean([not known.isdisjoint(word) for word in query_words(message)] or [1])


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


def _hesitant(proposal: Proposal, spec: ToolSpec, name: str) -> bool:
    return proposal.odds[name] < _GUESSED_VALUE and not fields_of(spec)[name].get("x-inferred")


def _supported(
    spec: ToolSpec, arguments: Mapping[str, Any], evidence: Evidence, required: list[str]
) -> dict[str, Any]:
    schema, purpose = spec.parameters | {"required": required}, f"{spec.name} {spec.description}"
    return check_arguments(schema, arguments, evidence, purpose=purpose).values
