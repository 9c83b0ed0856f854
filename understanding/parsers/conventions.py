"""How a conversation writes numbers and dates."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from babel import Locale, localedata


@dataclass(frozen=True)
class Conventions:
    """The conversation's settings. Users may write in another language all the same."""

    language: str
    """Any language code, also one that no library knows."""
    locale: str | None
    """A Babel locale id. Without one, `1,500` and `03/04/2027` have two readings each."""
    now: datetime
    """The present, in the user's time zone."""

    @property
    def base_language(self) -> str:
        """The language without its region or script: `pt` for `pt-BR`."""
        return self.language.replace("-", "_").partition("_")[0].lower()


@lru_cache(maxsize=64)
def locales_for(language: str) -> list[Locale]:
    """Where to look up names of months and units. English ones turn up in every language."""
    return [Locale(code) for code in {language, "en"} if code.isalpha() and localedata.exists(code)]
