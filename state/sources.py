"""Where an answer came from."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Source:
    """A document, and the page in it when the format has pages."""

    source: str
    page: int | None = None

    def __str__(self) -> str:
        return self.source if self.page is None else f"{self.source}, page {self.page}"
