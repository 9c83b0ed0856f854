"""What is put to the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from langchain_core.messages import BaseMessage


@dataclass(frozen=True)
class Request:
    """A message in its setting. `forced` means that the tools will run, so only values matter."""

    message: str
    history: Sequence[BaseMessage]
    today: date
    forced: bool = False
    instruction: str = ""
