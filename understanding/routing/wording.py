"""What wording gives away: where requests part, what leans on earlier turns, and what acts."""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage

_MOST_CLAUSES = 16
_LONGEST_CHAIN = 4
_LONGEST_FOLLOW_UP = 160

_WORD_BREAK = re.compile(r"[_.\-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_CLAUSE_BREAK = re.compile(
    r"[.?!;,]\s+|\n| (?:and|also|then|plus|és|majd|illetve) |[。？！；，]|然后|还有|并且", re.I
)
_CLAUSE = re.compile(r"\S \S+ \S|[\u3400-\u9fff]{3}")
_LEANS_BACK = re.compile(
    r"^\W*(?:(?:and|or|but|also|now|then|what about|how about|és|meg|hát)\b|那)"
    r"|^\W*[a-zá-ű\d]+(?:\W+\w+)?\W*$"  # a word or two
    r"|\b(?:its?|them|their|that|those|these|(?<!is )(?<!are )there|same|again|instead|too)\b"
    r"|\b(?:ezt|azt|ott|ugyanez)\b|[呢它其]|[这那]个",
    re.I,
)
_COURTESY = re.compile(r"\W*(?:thanks?|thank you|ok|okay|bye|hi|hello|köszönöm|谢谢)\W*", re.I)
_ACTION = re.compile(
    r"\b(?:book|reserve|buy|purchase|pay|refund|transfer|schedule|reschedule|cancel|delete|remove"
    r"|add|create|make|set|change|update|modify|edit|rename|send|submit|play|start|stop)\b",
    re.I,
)
_LOOKUP = re.compile(
    r"\b(?:find|search|locate|look(?:ing)? (?:for|up)|list|show|check|what|which|when|where"
    r"|(?:is|are) there|available)\b|^(?:has|have|is|are|was|did|does)\b",
    re.I,
)


def spaced(name: str) -> str:
    """An identifier as words: `FindMovies` and `find_movies` give "find movies"."""
    return _WORD_BREAK.sub(" ", name).lower().strip()


def acts(tool_name: str) -> bool:
    """Whether a name's first verb does something: `book_table`, but not `get_refund_policy`."""
    words = spaced(tool_name)
    action = _ACTION.search(words)
    before = words[: action.start()] if action else ""
    return bool(action) and not _LOOKUP.search(before) and "get" not in before.split()


def only_looks(text: str) -> bool:
    """Whether a text asks to look something up, and for nothing to be done."""
    return bool(_LOOKUP.search(text)) and not _ACTION.search(text)


def clauses(message: str) -> list[str]:
    """The parts of a message that could each be a request, if there are several."""
    parts = [part for part in _CLAUSE_BREAK.split(message) if _CLAUSE.search(part)]
    return parts[:_MOST_CLAUSES] if len(parts) > 1 else []


def leans_back(message: str) -> bool:
    """Whether a message may make sense only after the one before: "and for Berlin?"."""
    short = len(message) <= _LONGEST_FOLLOW_UP
    return short and not _COURTESY.fullmatch(message) and bool(_LEANS_BACK.search(message))


def topic(history: Sequence[BaseMessage]) -> list[str]:
    """The user's latest messages, from the last one that stands by itself."""
    said: list[str] = []
    for message in reversed(history):
        if isinstance(message, HumanMessage):
            said.insert(0, str(message.text))
            if len(said) == _LONGEST_CHAIN or not leans_back(said[0]):
                break
    return said
