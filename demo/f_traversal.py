"""F. Traversal: out to a condition's genes, and back to the other conditions that they cause."""

from cuegraph import Context, Result
from cuegraph.demo.b_chain import Genes
from cuegraph.demo.conditions import KnownCondition
from cuegraph.demo.library import quoted_sources
from cuegraph.demo.plugin import CAUSED_BY, genetics


@genetics.tool(
    examples=[
        "What other diseases come from the same gene as achondroplasia?",
        "Is the gene for Fabry disease involved in anything else?",
        "Other conditions with a gene in common",
    ]
)
async def conditions_sharing_a_gene(
    condition: KnownCondition, genes: Genes, ctx: Context
) -> Result:
    """The user asks which other diseases are related to a named one."""
    lines = []
    for gene in genes:
        caused = await ctx.knowledge.find_connected_concepts(
            ctx.domain, gene, CAUSED_BY, reverse=True
        )
        lines += [f"- {other.label} ({gene})" for other in caused if other.label != condition.name]
    if not lines:
        heading = f"I know of no other condition that shares a gene with {condition.name}."
    else:
        heading = f"These conditions share a gene with {condition.name}:\n"
    sources = await quoted_sources(condition, ctx, "Genetic changes")
    return Result.answer("\n".join([heading, *lines]), sources=sources)
