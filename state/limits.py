"""The bounds on one turn."""

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt


class Limits(BaseModel):
    """What one turn may use. Going past a limit gives a refusal that names it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    message_chars: PositiveInt = 20_000
    subtask_depth: NonNegativeInt = 4
    subtasks: NonNegativeInt = 256
    parallel_tools: PositiveInt = 16
    model_calls: PositiveInt = 40
    tokens: PositiveInt = 400_000
    tool_seconds: PositiveFloat = 120.0
    history_turns: NonNegativeInt = 6
    question_tries: PositiveInt = 3
