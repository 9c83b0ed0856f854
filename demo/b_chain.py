"""B. A priority chain: the condition, then its genes and inheritance at once, then a summary."""

from typing import Annotated

from cuegraph import Context, Needs, Result
from cuegraph.demo.articles import sentences
from cuegraph.demo.conditions import KnownCondition
from cuegraph.demo.library import quoted_sources, sections_about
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
        "Is albinism dominant or recessive?",
        "Summarize its genetics",
    ],
)
async def genetic_summary(
    condition: KnownCondition, genes: Genes, patterns: Patterns, ctx: Context
) -> Result:
    """The user asks which gene causes a disease, or how it is inherited."""
    sections = await sections_about(condition, ctx)
    overview = sentences(sections.get("Information", ""))[0]
    parts = [describe(condition.name, genes, patterns), overview, sections.get("Frequency"), NOTICE]
    sources = await quoted_sources(condition, ctx, "Genetic changes", "Inheritance")
    return Result.answer("\n\n".join(filter(None, parts)), sources=sources)


def describe(name: str, genes: list[str], patterns: list[str]) -> str:
    cause = f"is caused by changes in {' or '.join(genes)}" if genes else "has no gene on record"
    passing = " or ".join(patterns) or "not on record"
    return f"{name[0].upper()}{name[1:]} {cause}. Its inheritance pattern is {passing}."
