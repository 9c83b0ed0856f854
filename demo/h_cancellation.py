"""H. Cancellation: a long tool reports its progress, and returns once nobody is waiting."""

from random import random
from typing import Annotated

from pydantic import Field

from cuegraph import Context, Result
from cuegraph.demo.plugin import genetics

PEOPLE = 500_000
CARRIERS_AT_FIRST = 1 / 25


@genetics.tool(
    timeout=300,
    examples=["Run the population simulation", "Simulate 50 generations of carriers"],
)
def simulate_population(
    ctx: Context, generations: Annotated[int, Field(ge=1, le=1_000)] = 200
) -> Result | None:
    """Run a slow simulation of a population over many generations."""
    carriers = CARRIERS_AT_FIRST
    for generation in range(1, generations + 1):
        if ctx.cancelled:  # a sync tool runs in a thread, which nothing else can stop
            return None
        ctx.progress(f"generation {generation} of {generations}")
        carriers = _next_generation(carriers)
    return Result.answer(
        f"I simulated {PEOPLE:,} people and a recessive condition whose patients have no children. "
        f"By generation {generations}, carriers went from {CARRIERS_AT_FIRST:.1%} "
        f"to {carriers:.1%} of parents."
    )


def _next_generation(carriers: float) -> float:
    passed_on = carriers / 2
    copies = [(random() < passed_on) + (random() < passed_on) for _ in range(PEOPLE)]
    return copies.count(1) / (PEOPLE - copies.count(2))
