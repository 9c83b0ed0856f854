"""Where an answer came from."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath


@dataclass(frozen=True, slots=True)
class Source:
    """A document, and the page in it when the format has pages. A cited passage has a `quote`."""

    source: str
    page: int | None = None
    title: str | None = field(default=None, compare=False)
    section: str | None = field(default=None, compare=False)
    quote: str | None = field(default=None, compare=False)
    name: str | None = field(default=None, compare=False)  # tells it from others of its file name

    def without_folder(self) -> Source:
        """As an end user should see it, who has no business with this machine's paths."""
        path = PurePath(self.source)
        return replace(self, source=self.name or path.name) if path.is_absolute() else self

    def __str__(self) -> str:
        return self.source if self.page is None else f"{self.source}, page {self.page}"
