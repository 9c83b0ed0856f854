"""The bounds on one turn."""

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt

from cuegraph.runtime.errors import LimitExceededError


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
    rounds: PositiveInt = 12
    confirmation_seconds: PositiveFloat = 3600.0
    history_turns: NonNegativeInt = 40
    question_tries: PositiveInt = 3
    open_requests: PositiveInt = 5

    def check_message(self, message: str) -> None:
        if len(message) > self.message_chars:
            raise LimitExceededError(
                f"The message has {len(message):,} characters, and the most allowed is "
                f"{self.message_chars:,} (limits.message_chars)."
            )
