"""G. Decomposition: a subtask for each condition, all at once, and one that may not be needed."""

from typing import Annotated

from pydantic import BaseModel, Field

from cuegraph import Ask, Context, Result, Subtask
from cuegraph.demo.b_chain import Genes, Patterns, describe
from cuegraph.demo.conditions import Condition, KnownCondition
from cuegraph.demo.library import quoted_sources
from cuegraph.demo.plugin import NOTICE, genetics


class Profile(BaseModel):
    condition: Condition
    genes: list[str]
    patterns: list[str]


@genetics.tool(exclude=True)
async def profile(condition: KnownCondition, genes: Genes, patterns: Patterns) -> Profile:
    """One side of a comparison."""
    return Profile(condition=condition, genes=genes, patterns=patterns)


@genetics.tool(exclude=True)
async def explain_carriers() -> str:
    """Why recessive conditions skip generations."""
    return "A recessive condition can appear with no family history: its carriers are mostly well."


@genetics.tool(
    examples=[
        "Compare albinism, Noonan syndrome and Wilson disease",
        "What is the difference between achondroplasia and hypochondroplasia?",
    ]
)
async def compare_conditions(
    conditions: Annotated[list[str], Field(min_length=2), Ask("Which conditions shall I compare?")],
    ctx: Context,
) -> Result:
    """Compare two or more named diseases."""
    profiles = ctx.prior.all(profile, Profile)
    lines = [f"- {describe(p.condition.name, p.genes, p.patterns)}" for p in profiles]
    for name, subtask in zip(conditions, ctx.subtasks, strict=False):
        if subtask.status != "ok":
            lines.append(f"- I have nothing on {name}.")
    parts = ["\n".join(lines)]
    if len(profiles) > 1:
        shared = sorted(set.intersection(*(set(each.genes) for each in profiles)))
        parts.append(f"Genes that they all share: {', '.join(shared) or 'none'}.")
    parts += [*ctx.prior.all(explain_carriers, str), NOTICE]
    sources = []
    for each in profiles:
        sources += await quoted_sources(each.condition, ctx, "Genetic changes", "Inheritance")
    return Result.answer("\n\n".join(parts), sources=sources)


@compare_conditions.decompose
def one_by_one(conditions: list[str]) -> list[Subtask]:
    return [
        *(Subtask(f"Look up {name}", [profile], {"condition": name}) for name in conditions),
        Subtask("Explain carriers", [explain_carriers], conditional=True),
    ]


@compare_conditions.decide
def any_is_recessive(subtask: Subtask, ctx: Context) -> bool:
    profiles = ctx.prior.all(profile, Profile)
    return any("recessive" in pattern for each in profiles for pattern in each.patterns)
