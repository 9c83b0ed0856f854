"""Slow: each prompt is read by a real 3B model on the CPU."""

import os
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from cuegraph import Ai, LlmOptions
from cuegraph.ai.local.files import DEFAULT_FILE, _cache_folder


class Person(BaseModel):
    name: str = Field(min_length=2)
    age: int = Field(ge=18, le=150)
    job: Literal["engineer", "doctor", "teacher"]


@pytest.fixture
def local():
    if not (_cache_folder() / DEFAULT_FILE).exists() and os.environ.get("CI") != "true":
        pytest.skip("the local model is not downloaded; CI=true downloads it (6.2 GB)")
    return Ai(LlmOptions(model="local", temperature=0, max_tokens=60)).with_default_llm()


async def test_an_object_with_constraints(local):
    person = await local.create_object("Nora, who is 47, practises medicine.", Person)
    assert person == Person(name="Nora", age=47, job="doctor")


async def test_an_example_guides_the_form(local):
    creating = local.creating(list[str]).with_example("I saw a cat and a dog", ["CAT", "DOG"])
    assert await creating.from_prompt("I saw a fox and an owl") == ["FOX", "OWL"]


async def test_a_condition(local):
    condition = "The device is broken"
    assert await local.evaluate_condition(
        condition, "My phone's screen is dead since I dropped it."
    )
    assert not await local.evaluate_condition(condition, "My new phone works perfectly.")
