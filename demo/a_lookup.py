"""A. Lookup: a tool returns material, and the model words the answer from it."""

import re

from cuegraph import Context, Result
from cuegraph.demo.conditions import KnownCondition
from cuegraph.demo.library import sections_about
from cuegraph.demo.plugin import genetics

# A small model answers sooner and better from one section than from a whole article.
_ASKS_ABOUT = {
    "Information": r"symptom|\bsigns?\b|feature|explain|describe|overview|look like",
    "Frequency": r"common|rare|how (many|often)|frequen|prevalen|inciden|widespread",
    "Genetic changes": r"\bgenes?\b|\bcause|mutation",
    "Inheritance": r"inherit|heredit|pass(ed)? (on|down)|famil(y|ies)",
    "Treatment": r"treat|therap|\bcur(e|able)|manage|diagnos|medic|drug",
}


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
async def condition_facts(condition: KnownCondition, ctx: Context) -> Result:
    """What one disease is, its symptoms, how common or rare it is, or its treatment."""
    sections = await sections_about(condition, ctx)
    question = ctx.message.lower().replace(condition.name.lower(), "")
    asked = {title for title, cue in _ASKS_ABOUT.items() if re.search(cue, question)}
    titles = asked & sections.keys() or sections.keys()
    return Result.context(
        [
            f"{condition.name}, {title}: {text}"
            for title, text in sections.items()
            if title in titles
        ],
        sources=condition.sources,
    )
