"""A tool for questions over a domain's graph: the model names the links, and code walks them.

A model tells well which links a question is about, but not which way each one runs. The types at
their ends settle that.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from cuegraph.ai.calls import JsonSchema
from cuegraph.knowledge import Hop
from cuegraph.tools.context import Context
from cuegraph.tools.markers import Inferred
from cuegraph.tools.results import Result, ToolError

MOST_CHOICES = 8
Chosen = Annotated[str, Inferred]


class Step(NamedTuple):
    """One way along a link, from one type of concept to another."""

    link: str
    source: str
    target: str
    reverse: bool

    @property
    def name(self) -> str:
        """Between concepts of one type, the model has to tell the direction too."""
        return (
            f"{self.link} (reversed)" if self.reverse and self.source == self.target else self.link
        )

    def __str__(self) -> str:
        return f"{self.target} ({self.name.replace('_', ' ').lower()})"


async def query_graph(
    ctx: Context,
    start: Annotated[str, Field(description="The thing that the user names")],
    start_link: Chosen,
    answer_type: Annotated[Chosen, Field(description="What is asked for")],
    answer_link: Annotated[Chosen, Field(description="The link that leads to what is asked for")],
    long_way: Annotated[
        Sequence[str],
        Field(max_length=5, description="Rarely needed: each link after the first, in order"),
        Inferred,
    ] = (),
    count: Annotated[bool, Field(description="Whether only how many is asked"), Inferred] = False,
) -> Result | None:
    """List or count what is linked to a named thing, directly or through others.

    In a graph of books, for example:
    "What did Ann Lee write?": {"start": "Ann Lee", "start_link": "author", \
"answer_type": "Book", "answer_link": "author"}
    "Who published the books that Ann Lee translated?": {"start": "Ann Lee", \
"start_link": "translator", "answer_type": "Company", "answer_link": "publisher"}
    "Who are the authors of the books edited by the editor of Night Tide?": {"start": \
"Night Tide", "start_link": "editor", "answer_type": "Person", "answer_link": "author"}
    """
    steps = await _steps(ctx)
    if len(last_links := {step.name for step in steps if step.target == answer_type}) == 1:
        [answer_link] = last_links
    links = _without_repeats([start_link, *long_way, answer_link], steps)
    types = dict.fromkeys(step.source for step in steps)
    ways = {it: found for it in types if (found := _shortest(steps, it, links, answer_type))}
    if not ways:
        raise ToolError(f"{', '.join(links)} leads to no {answer_type}.")

    named = await ctx.knowledge.resolve(ctx.domain, start, limit=MOST_CHOICES * len(types))
    if not (starts := [concept for concept in named if concept.type in ways]):
        return None
    if len(labels := list({it.label.casefold(): it.label for it in starts}.values())) > 1:
        return Result.ask("start", f"“{start}”?", labels[:MOST_CHOICES])
    for concept in starts:
        for way in ways[concept.type]:
            hops = [Hop(step.link, step.reverse, step.target) for step in way]
            ends = await ctx.knowledge.traverse(ctx.domain, [concept], hops)
            # So the user sees what was looked up, should a name or a link have been mistaken.
            ctx.segment_break()
            ctx.emit(f"{' → '.join([concept.label, *map(str, way)])}: {len(ends):,}")
            ctx.segment_break()
            for end in () if count else ends:
                ctx.emit(f"- {end.label}\n")
    return Result.answered()


async def choices_in_the_graph(ctx: Context) -> JsonSchema:
    """The links and types, which depend on what has been ingested and on who asks."""
    steps = await _steps(ctx)
    links = {"type": "string", "enum": list(dict.fromkeys(step.name for step in steps))}
    listed = "; ".join(f"{it.source} {it.link} {it.target}" for it in steps if not it.reverse)
    about = f"The link that the question ties to the named thing. There are: {listed}"
    return {
        "start_link": links | {"description": about},
        "answer_type": {"enum": list(dict.fromkeys(step.source for step in steps))},
        "answer_link": links,
        "long_way": {"items": links},
    }


async def _steps(ctx: Context) -> list[Step]:
    return [
        step
        for source, link, target in await ctx.knowledge.schema(ctx.domain)
        for step in (Step(link, source, target, False), Step(link, target, source, True))
    ]


def _without_repeats(links: list[str], steps: list[Step]) -> list[str]:
    """The last link may be one already named. Only one within a type can be taken on and on."""
    within_a_type = {step.name for step in steps if step.source == step.target}
    kept = links[:1]
    for position, link in enumerate(links[1:], 2):
        if link != kept[-1] or (link in within_a_type and position < len(links)):
            kept.append(link)
    return kept


def _shortest(steps: list[Step], source: str, links: list[str], goal: str) -> list[list[Step]]:
    ways = [way for way in _ways(steps, source, links) if way[-1].target == goal]
    return [way for way in ways if len(way) == min(map(len, ways))]


def _ways(
    steps: list[Step], source: str, links: list[str], first: bool = True
) -> Iterator[list[Step]]:
    """A link may be followed there and back, as to the films that share a director.

    The last of several is not, since it leads to the answer.
    """
    if not links:
        yield []
        return
    for step in (it for it in steps if it.source == source and it.name == links[0]):
        back = Step(step.link, step.target, source, not step.reverse)
        for taken in [[step], [step, back]] if first or links[1:] else [[step]]:
            for rest in _ways(steps, taken[-1].target, links[1:], first=False):
                yield taken + rest
