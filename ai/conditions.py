"""Asks a model whether a condition holds, and how sure it is."""

import math

from pydantic import BaseModel, Field

from cuegraph.ai.completion import Completion
from cuegraph.ai.messages import Json, assistant, user

ONE_TOKEN: Json = {"max_tokens": 1, "temperature": 0, "logprobs": True, "top_logprobs": 10}

# Without examples, a small model leans heavily towards "No".
_EXAMPLES = [
    ("The road cannot be used today", "The road is closed for repairs until Friday.", "Yes"),
    ("The text is about cooking", "She plays the violin in an orchestra.", "No"),
    ("The writer liked the film", "The film was dull and far too long.", "No"),
    ("The writer is happy", "Our team won the final 3-0. What a day!", "Yes"),
]


class Verdict(BaseModel):
    result: bool = Field(description="Whether the condition is true")
    confidence: float = Field(ge=0, le=1, description="How sure you are, from 0 to 1")


def verdict_prompt(condition: str, context: str) -> str:
    return f"Context:\n{context}\n\nGiven that context, is this condition true?\n{condition}"


def yes_or_no_prompt(condition: str, context: str) -> list[Json]:
    instruction = "You judge whether a statement is true of a text. Answer Yes or No."
    messages = [{"role": "system", "content": instruction}]
    for statement, text, answer in _EXAMPLES:
        messages += [_question(statement, text), assistant(answer)]
    return [*messages, _question(condition, context)]


def chance_of_yes(completion: Completion) -> float | None:
    """From the first token's probabilities. None if the model began some other way."""
    chances = {"yes": 0.0, "no": 0.0}
    for candidate in completion.logprobs[0]["top_logprobs"] if completion.logprobs else ():
        if (word := candidate["token"].strip().lower()) in chances:
            chances[word] += math.exp(candidate["logprob"])
    total = sum(chances.values())
    return chances["yes"] / total if total > 0.5 else None


def _question(statement: str, text: str) -> Json:
    return user(f'{text}\n\nBased on the text above, would you say that "{statement}"? Yes or no?')
