"""A user's language, locale and time zone, checked where they come in."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypedDict, cast
from zoneinfo import available_timezones

from babel import Locale, UnknownLocaleError

from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import InvalidInputError


class Preferences(TypedDict, total=False):
    """How a thread's user writes. Whatever is missing comes from the settings."""

    language: str
    locale: str
    timezone: str


async def checked_preferences(given: Mapping[str, Any]) -> Preferences:
    """Those that are given and not None, in their standard spelling."""
    checks = {"language": checked_language, "locale": checked_locale, "timezone": checked_timezone}
    try:
        checked = {
            name: await in_thread(check, str(given[name]))
            for name, check in checks.items()
            if given.get(name) is not None
        }
    except ValueError as error:
        raise InvalidInputError(f"{error}.") from None
    return cast(Preferences, checked)


def checked_language(code: str) -> str:
    """Returns Babel's spelling of a language code, such as `pt_BR`. Reads files."""
    return _babel_name(code, "language code; write one like en, de or pt-BR")


def checked_locale(code: str) -> str:
    """Returns Babel's spelling of a locale, such as `en_GB`. Reads files."""
    return _babel_name(code, "locale; write one like en_GB or hu_HU")


def checked_timezone(name: str) -> str:
    """Returns IANA's spelling of a time zone, such as `Europe/Budapest`. Reads files."""
    if known := _timezones().get(name.lower()):
        return known
    raise ValueError(f"{name!r:.60} is no time zone; write one like Europe/Budapest or UTC")


def _babel_name(code: str, expected: str) -> str:
    try:
        return str(Locale.parse(code.replace("-", "_")))
    except UnknownLocaleError, ValueError:
        raise ValueError(f"{code!r:.60} is no {expected}") from None


@cache
def _timezones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
