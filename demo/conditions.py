"""From a name as people type it to a known condition. Most other tools need this one."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, Field

from cuegraph import Ask, Context, Needs, Result, Source, normalize_label
from cuegraph.demo.plugin import CONDITION, genetics

MOST_CHOICES = 8


class Condition(BaseModel):
    name: str
    sources: list[Source]


@genetics.tool(priority=10, exclude=True)
async def find_condition(
    condition: Annotated[
        str, Field(description="The name of the disease or syndrome"), Ask("Which condition?")
    ],
    ctx: Context,
) -> Condition | Result | None:
    """Finds a condition by its name, and asks when several could be meant."""
    found = await ctx.knowledge.find_concepts(ctx.domain, condition, type=CONDITION)
    if not found:
        known = await ctx.knowledge.find_concepts(ctx.domain, type=CONDITION)
        names = [concept.label for concept in known]
        if not (meant := _meant_by(condition, names)):
            similar = _spelled_like(condition, names)
            return Result.ask("condition", "Which do you mean?", similar) if similar else None
        found = [concept for concept in known if concept.label in meant]
    if len(found) > MOST_CHOICES:
        return Result.ask("condition", f"{len(found)} conditions fit that. What is its full name?")
    if len(found) > 1:
        return Result.ask("condition", "Which do you mean?", [each.label for each in found])
    sources = await ctx.knowledge.sources(ctx.domain, found[0])
    return Condition(name=found[0].label, sources=sources)


KnownCondition = Annotated[Condition, Needs(find_condition)]


def _meant_by(typed: str, names: Sequence[str]) -> list[str]:
    """The names that `typed` shortens: "Marfan", "CF", "Duchenne muscular dystrophy"."""
    words = _words(typed)
    return (
        [name for name in names if _words(name) == words]
        or [name for name in names if words and set(words) <= set(_words(name))]
        or [name for name in names if _initials(name) == typed.strip().lower()]
    )


def _spelled_like(typed: str, names: Sequence[str]) -> list[str]:
    """Names to offer, never to assume: hyperkalemia and hypokalemia differ by two letters."""
    words = _words(typed)

    def fits(name: list[str]) -> bool:
        starts_alike = words[:1] == name[:1]  # as "Marfan disease" and "Marfan syndrome" do
        return starts_alike or all(get_close_matches(word, name, cutoff=0.75) for word in words)

    fitting = [name for name in names if words and fits(_words(name))]
    return get_close_matches(typed, fitting, n=4, cutoff=0)


def _words(name: str) -> list[str]:
    """Without a final s, so that "Huntington's" is "Huntington"."""
    words = (word.removesuffix("s") for word in re.findall(r"\w+", normalize_label(name)))
    return [word for word in words if word]


def _initials(name: str) -> str:
    return "".join(word[0] for word in re.findall(r"\w+", name.lower()))
