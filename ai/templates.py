"""Prompts from Jinja templates."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cuegraph.runtime.errors import ConfigurationError

if TYPE_CHECKING:
    from jinja2 import Environment


class Templates:
    """A sandbox in which an undefined name is an error, and a value is never read as a template."""

    def __init__(self, source: str | os.PathLike[str] | Mapping[str, str] | None) -> None:
        self._source = source

    def render(self, name: str, values: Mapping[str, Any]) -> str:
        from jinja2 import TemplateError, TemplateNotFound, TemplateSyntaxError

        try:
            return self._environment.select_template([name, f"{name}.jinja"]).render(values)
        except TemplateNotFound as error:
            place = "`templates`" if isinstance(self._source, Mapping) else self._source
            problem = f"there is no '{error.templates[0]}' in {place}"
        except TemplateSyntaxError as error:
            problem = f"{error.message} (line {error.lineno})"
        except TemplateError as error:
            problem = str(error)
        except UnicodeDecodeError:
            problem = "it is not saved as UTF-8"
        raise ConfigurationError(f"Cannot render the template '{name}': {problem}.")

    @cached_property
    def _environment(self) -> Environment:
        from jinja2 import DictLoader, FileSystemLoader, StrictUndefined
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        if self._source is None:
            raise ConfigurationError("There are no templates. Pass their folder as `templates=`.")
        loader = (
            DictLoader(self._source)
            if isinstance(self._source, Mapping)
            else FileSystemLoader(self._source, encoding="utf-8-sig")
        )
        return ImmutableSandboxedEnvironment(
            loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
