"""Everything that the assistant says in its own words. Each language is a file in `languages/`."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from string import Formatter
from typing import Any, Self

from cuegraph.runtime.errors import ConfigurationError


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigurationError(f"Cannot read the phrases in {path}: {error}") from None


def _placeholders(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


_SHIPPED = {path.stem: _read(path) for path in Path(__file__).with_name("languages").glob("*.toml")}
_ENGLISH: dict[str, str] = {name: it for name, it in _SHIPPED["en"].items() if name != "page"}
_LABELS: dict[str, str] = _SHIPPED["en"]["page"]


class Phrases:
    """Templates for `str.format`, by their names in `en.toml`. Those not given are English.

    `page` holds the chat page's labels.
    """

    def __init__(self, *, page: Mapping[str, str] | None = None, **templates: str) -> None:
        if unknown := (page or {}).keys() - _LABELS.keys():
            raise ConfigurationError(
                f"There is no page label {min(unknown)!r}. The labels are: {', '.join(_LABELS)}."
            )
        for name, template in templates.items():
            if name not in _ENGLISH:
                raise ConfigurationError(
                    f"There is no phrase {name!r}. The phrases are: {', '.join(_ENGLISH)}."
                )
            if unknown := _placeholders(template) - _placeholders(_ENGLISH[name]) - {"field"}:
                raise ConfigurationError(
                    f"The phrase {name!r} cannot use {{{min(unknown)}}}. "
                    f"In English it is {_ENGLISH[name]!r}."
                )
        self._templates = templates
        self._labels = dict(page or {})

    @property
    def page(self) -> dict[str, str]:
        return _LABELS | self._labels

    @classmethod
    def from_file(cls, path: str | PathLike[str]) -> Self:
        """A language of your own, in the form of `en.toml`."""
        return cls(**_read(Path(path)))

    @classmethod
    def of(cls, language: str, replacing: Phrases | None = None) -> Self:
        """A shipped language's phrases, or English ones. `pt_BR` falls back on `pt`."""
        shipped = _SHIPPED.get(language) or _SHIPPED.get(language.partition("_")[0], {})
        own = replacing or cls()
        templates: dict[str, Any] = shipped | own._templates
        templates["page"] = shipped.get("page", {}) | own._labels
        return cls(**templates)

    def __getattr__(self, name: str) -> str:
        if name not in _ENGLISH:
            raise AttributeError(name)
        return self._templates.get(name, _ENGLISH[name])
