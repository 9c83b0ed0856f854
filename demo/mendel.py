"""The arithmetic of inheritance."""

from collections.abc import Callable
from itertools import product
from typing import Literal, NamedTuple

Status = Literal["carrier", "not a carrier", "affected", "unknown"]

# The chance that a parent hands on the altered copy. With an unknown status there are two.
_Passing = dict[Status, tuple[float, ...]]
_RECESSIVE: _Passing = {
    "carrier": (0.5,),
    "not a carrier": (0,),
    "affected": (1,),
    "unknown": (0, 0.5),
}
_DOMINANT: _Passing = {**_RECESSIVE, "affected": (0.5,)}  # one copy is enough to be affected
_ONLY_COPY: _Passing = {**_RECESSIVE, "carrier": (1,), "unknown": (0, 1)}  # a man's X or Y


class _Rule(NamedTuple):
    mother: _Passing
    father: _Passing
    outcomes: dict[str, Callable[[float, float], float]]
    caveat: str = ""


def _both(mother: float, father: float) -> float:
    return mother * father


def _either(mother: float, father: float) -> float:
    return mother + father - mother * father


def _just_one(mother: float, father: float) -> float:
    return _either(mother, father) - _both(mother, father)


_X_DOMINANT = _Rule(
    _DOMINANT,
    _ONLY_COPY,
    {
        "a son inherits the altered gene": lambda mother, father: mother,
        "a daughter inherits it": _either,
    },
    "Its effects often differ between sons and daughters.",
)
_RULES = {
    "autosomal recessive": _Rule(
        _RECESSIVE,
        _RECESSIVE,
        {"the child has the condition": _both, "the child is a carrier": _just_one},
    ),
    "autosomal dominant": _Rule(
        _DOMINANT,
        _DOMINANT,
        {"the child inherits the altered gene": _either},
        "One copy is enough to cause the condition, though not everyone with it falls ill.",
    ),
    "X-linked recessive": _Rule(
        _RECESSIVE,
        _ONLY_COPY,
        {
            "a son has the condition": lambda mother, father: mother,
            "a daughter has it": _both,
            "a daughter is a carrier": _just_one,
        },
    ),
    "X-linked dominant": _X_DOMINANT,
    "X-linked": _X_DOMINANT._replace(mother={**_RECESSIVE, "affected": (0.5, 1)}),
    "Y-linked": _Rule(
        _ONLY_COPY, _ONLY_COPY, {"a son inherits the change": lambda mother, father: father}
    ),
}


def is_calculable(pattern: str) -> bool:
    return pattern in _RULES


def explain_risk(pattern: str, mother: Status, father: Status) -> str:
    """The chances in one pregnancy, as a sentence."""
    if not (rule := _RULES.get(pattern)):
        return f"With {pattern} inheritance, I cannot calculate the chance."
    parents = list(product(rule.mother[mother], rule.father[father]))
    chances = [{outcome(*pair) for pair in parents} for outcome in rule.outcomes.values()]
    listed = [
        f"{_span(chance)} that {outcome}"
        for outcome, chance in zip(rule.outcomes, chances, strict=True)
    ]
    sentences = [f"With {pattern} inheritance, the chance is {', and '.join(listed)}.", rule.caveat]
    if any(len(chance) > 1 for chance in chances):
        sentences.append("A genetic test of the parents would narrow that range.")
    if 0 in chances[0]:
        sentences.append("A new mutation, or one that a test missed, always leaves a small risk.")
    return " ".join(filter(None, sentences))


def _span(chances: set[float]) -> str:
    low, high = min(chances), max(chances)
    return f"{low:.0%}" if low == high else f"between {low:.0%} and {high:.0%}"
