"""C. Clarification: what the user has not said is asked for, never guessed."""

from typing import Annotated

from cuegraph import Ask, Context, Needs, Result
from cuegraph.demo.b_chain import Genes, Patterns
from cuegraph.demo.conditions import KnownCondition
from cuegraph.demo.library import quoted_sources, sections_about
from cuegraph.demo.mendel import Status, explain_risk, is_calculable
from cuegraph.demo.plugin import NOTICE, genetics

ADVICE = f"{NOTICE} A genetic counselor can assess your own family."
ANSWERS = {"yes": "carrier", "no": "not a carrier", "affected": "affected", "unknown": "unknown"}


@genetics.tool(priority=30, exclude=True)
async def calculable_patterns(
    condition: KnownCondition, patterns: Patterns, ctx: Context
) -> list[str] | Result:
    """Where no chance can be calculated, this answers, and so spares the user the questions."""
    if any(map(is_calculable, patterns)):
        return patterns
    known = (await sections_about(condition, ctx)).get("Inheritance")
    lines = [f"I cannot calculate a chance for {condition.name}.", known, ADVICE]
    sources = await quoted_sources(condition, ctx, "Inheritance")
    return Result.answer("\n\n".join(filter(None, lines)), sources=sources)


@genetics.tool(
    examples=[
        "Could our baby be born with it?",
        "What are the odds that I pass albinism on to my kids?",
        "My wife is a carrier of Fabry disease. What is the risk for our son?",
    ],
)
async def recurrence_risk(
    condition: KnownCondition,
    genes: Genes,
    patterns: Annotated[list[str], Needs(calculable_patterns)],
    mother: Annotated[Status, Ask("Is the mother a carrier?", ANSWERS)],
    father: Annotated[Status, Ask("Is the father a carrier?", ANSWERS)],
    ctx: Context,
) -> Result:
    """The user asks for the chance or risk that their own child has a disease."""
    lines = [f"For {condition.name} (mother: {mother}, father: {father}), in each pregnancy:"]
    lines += [explain_risk(pattern, mother, father) for pattern in patterns]
    if len(patterns) > 1:
        lines.append("Which of these applies depends on the form in your family.")
    if len(genes) > 1:
        lines.append("Several genes can cause it. This assumes that only one is involved.")
    sources = await quoted_sources(condition, ctx, "Inheritance")
    return Result.answer("\n\n".join([*lines, ADVICE]), sources=sources)
