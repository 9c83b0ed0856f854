"""What a turn gives back."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from cuegraph.runtime.budget import Usage
from cuegraph.state.questions import Question
from cuegraph.state.sources import Source
from cuegraph.state.steps import Step
from cuegraph.state.timeline import as_html

Status = Literal["answered", "asking", "waiting", "declined", "cancelled", "failed"]
Cause = Literal["stopped", "given_up", "limit", "model_timeout", "model_busy", "model_error"]


class Reply(BaseModel):
    """The assistant's side of one turn.

    `text` is for the user. `error` is for the developer: why the model or a limit failed the turn.
    `cause` and `data` are for a UI: the kind of mishap, and what this turn's results carried.
    """

    model_config = ConfigDict(frozen=True)

    thread: str
    status: Status
    text: str
    question: Question | None = None
    sources: list[Source] = Field(default_factory=list)
    data: dict[str, Any] = Field(default_factory=dict)
    steps: list[Step] = Field(default_factory=list)
    usage: Usage = Field(default_factory=Usage)
    error: str | None = None
    cause: Cause | None = None

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return as_html(self)
