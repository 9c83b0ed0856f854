"""B. A priority chain: the condition, then its genes and inheritance at once, then a summary."""

from typing import Annotated

from cuegraph import Context, Needs, Result
from cuegraph.demo.conditions import KnownCondition
from cuegraph.demo.plugin import CAUSED_BY, INHERITED_AS, NOTICE, genetics


@genetics.tool(priority=20, exclude=True)
async def genes(condition: KnownCondition, ctx: Context) -> list[str]:
    """The genes that cause a condition."""
    found = await ctx.knowledge.find_connected_concepts(ctx.domain, condition.name, CAUSED_BY)
    return [gene.label for gene in found]


@genetics.tool(priority=20, exclude=True)
async def inheritance(condition: KnownCondition, ctx: Context) -> list[str]:
    """The patterns in which a condition is inherited."""
    found = await ctx.knowledge.find_connected_concepts(ctx.domain, condition.name, INHERITED_AS)
    return [pattern.label for pattern in found]


Genes = Annotated[list[str], Needs(genes)]
Patterns = Annotated[list[str], Needs(inheritance)]


@genetics.tool(
    priority=30,
    examples=[
        "Which gene causes achondroplasia?",
        "How is Fabry disease inherited?",
        "Summarize the genetics of Wilson disease",
    ],
)
async def genetic_summary(condition: KnownCondition, genes: Genes, patterns: Patterns) -> Result:
    """Which gene causes one disease, and how it is inherited."""
    summary = describe(condition.name, genes, patterns)
    return Result.answer(f"{summary}\n\n{NOTICE}", sources=condition.sources)


def describe(name: str, genes: list[str], patterns: list[str]) -> str:
    cause = f"is caused by changes in {' or '.join(genes)}" if genes else "has no gene on record"
    passing = " or ".join(patterns) or "not on record"
    return f"{name[0].upper()}{name[1:]} {cause}. Its inheritance pattern is {passing}."
