"""Where an answer came from."""

from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True, slots=True)
class Source:
    """A document, and the page in it when the format has pages."""

    source: str
    page: int | None = None

    def without_folder(self) -> "Source":
        """As an end user should see it, who has no business with this machine's paths."""
        path = PurePath(self.source)
        return Source(path.name, self.page) if path.is_absolute() else self

    def __str__(self) -> str:
        return self.source if self.page is None else f"{self.source}, page {self.page}"
