"""A tool for questions over a domain's graph: the model picks the way, and code walks it."""

from itertools import pairwise
from typing import Annotated

from pydantic import Field

from cuegraph.ai.calls import JsonSchema
from cuegraph.knowledge import Hop
from cuegraph.tools.context import Context
from cuegraph.tools.markers import Inferred
from cuegraph.tools.results import Result, ToolError

Path = Annotated[list[str], Field(min_length=1, max_length=6, description="The steps, in order")]
MOST_CHOICES = 8


async def query_graph(
    ctx: Context,
    start: Annotated[str, Field(description="The thing that the user names")],
    path: Annotated[Path, Inferred],
    count: Annotated[bool, Field(description="Whether only how many is asked"), Inferred] = False,
) -> Result | None:
    """List or count what is linked to a named thing, in one step or several."""
    steps = await _steps(ctx)
    if unknown := [step for step in path if step not in steps]:
        raise ToolError(f"there is no step {unknown[0]!r}. The steps are: {', '.join(steps)}.")
    for step, following in pairwise(path):
        if steps[step][1].target_type != steps[following][0]:
            raise ToolError(f"the step {following!r} cannot follow {step!r}.")

    found = await ctx.knowledge.resolve(
        ctx.domain, start, type=steps[path[0]][0], limit=MOST_CHOICES
    )
    if not found:
        return None
    if len(found) > 1:
        return Result.ask("start", f"“{start}”?", [concept.label for concept in found])
    ends = await ctx.knowledge.traverse(ctx.domain, found, [steps[step][1] for step in path])
    # The start is named, since a name with a typo may have been taken for another.
    ctx.emit(f"{found[0].label}: {len(ends):,}")
    ctx.segment_break()
    for concept in () if count else ends:
        ctx.emit(f"- {concept.label}\n")
    return Result.answered()


async def steps_of_the_graph(ctx: Context) -> JsonSchema:
    """The choices for `path`, which depend on what has been ingested and on who asks."""
    return {"path": {"items": {"type": "string", "enum": list(await _steps(ctx))}}}


async def _steps(ctx: Context) -> dict[str, tuple[str, Hop]]:
    """Each step by its name, with the type that it starts from."""
    steps = {}
    for source, name, target in await ctx.knowledge.schema(ctx.domain):
        steps[f"{source} to {target} ({name})"] = source, Hop(name, False, target)
        back = f"{target} to {source} ({name}{', reversed' * (source == target)})"
        steps[back] = target, Hop(name, True, source)
    return steps
