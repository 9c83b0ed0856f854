"""A. Lookup: a tool returns material, and the model words the answer from it."""

from typing import Annotated, Literal

from cuegraph import Context, Inferred, Result
from cuegraph.demo.conditions import KnownCondition
from cuegraph.demo.library import quoted_sources, sections_about
from cuegraph.demo.plugin import genetics

Topic = Literal["overview", "symptoms", "frequency", "cause", "inheritance", "treatment"]
SECTIONS: dict[Topic, str] = {
    "frequency": "Frequency",
    "cause": "Genetic changes",
    "inheritance": "Inheritance",
    "treatment": "Treatment",
}
OPENING = "Information"  # the section with the overview and the symptoms


@genetics.tool(
    examples=[
        "What is achondroplasia?",
        "What are the symptoms of Fabry disease?",
        "How many people have albinism?",
        "How frequent is it?",
        "Tell me about Noonan syndrome",
        "Is there a treatment for Wilson disease?",
    ]
)
async def condition_facts(
    condition: KnownCondition, ctx: Context, topic: Annotated[Topic, Inferred] = "overview"
) -> Result | None:
    """One disease's symptoms, frequency or treatment. Not its gene, nor a child's chance."""
    # A small model answers sooner and better from one section than from a whole article.
    heading = SECTIONS.get(topic, OPENING)
    if not (text := (await sections_about(condition, ctx)).get(heading)):
        return None
    sources = await quoted_sources(condition, ctx, heading)
    return Result.context(f"{condition.name}: {text}", sources=sources)
