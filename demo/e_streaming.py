"""E. Self-streaming: code writes the whole list, so the model can neither drop nor add an item."""

from typing import Annotated

from cuegraph import Ask, Context, Result
from cuegraph.demo.plugin import INHERITED_AS, Pattern, genetics

_KINDS_OF_X_LINKED = ["X-linked", "X-linked dominant", "X-linked recessive"]


@genetics.tool(
    examples=[
        "Which diseases are inherited in an autosomal dominant way?",
        "Show every mitochondrial disorder that you know",
        "Name all X-linked conditions",
    ]
)
async def list_by_inheritance(
    pattern: Annotated[Pattern, Ask("Which inheritance pattern?")], ctx: Context
) -> Result:
    """List all the diseases that have an inheritance pattern."""
    names = await _inherited_as(_KINDS_OF_X_LINKED if pattern == "X-linked" else [pattern], ctx)
    ctx.emit(f"Conditions with {pattern} inheritance, in at least one form: {len(names)}")
    ctx.segment_break()
    for name in names:
        ctx.emit(f"- {name}\n")
    if pattern.startswith("X-linked ") and (vague := await _inherited_as(["X-linked"], ctx)):
        ctx.segment_break()
        ctx.emit(f"Not listed: {len(vague)} whose articles say only “X-linked”.")
    return Result.answered()


async def _inherited_as(patterns: list[str], ctx: Context) -> list[str]:
    found = await ctx.knowledge.find_connected_concepts(
        ctx.domain, patterns, INHERITED_AS, reverse=True
    )
    return [condition.label for condition in found]
