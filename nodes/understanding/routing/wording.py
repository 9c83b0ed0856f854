"""What a message's shape says: where its requests part, and whether it leans on earlier ones."""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage

_MOST_CLAUSES = 8
_LONGEST_CHAIN = 4

_CLAUSE_BREAK = re.compile(
    r"[.?!;]\s+|\n|,? \b(?:and|also|then|plus|és|majd|illetve)\b |[。？！；]|然后|还有|并且", re.I
)
_CLAUSE = re.compile(r"\S+ \S+ \S|[\u3400-\u9fff]{3}")
_LEANS_BACK = re.compile(
    r"^\W*(?:(?:and|or|but|also|now|then|what about|how about|és|meg|hát)\b|那)"
    r"|^\W*[a-zá-ű\d]+(?:\W+\w+)?\W*$|呢|[它其]|[这那]个"
    r"|\b(?:its?|them|their|that|those|these|(?<!is )(?<!are )there|same|again|instead|too|ezt|azt|ott|ugyanez)\b",
    re.I,
)
_COURTESY = re.compile(r"\W*(?:thanks?|thank you|ok|okay|bye|hi|hello|köszönöm|谢谢)\W*", re.I)
_LONGEST_FOLLOW_UP = 160


_ACTIONS = frozenset(
    """book reserve buy purchase pay refund transfer schedule reschedule cancel delete remove
    add create make set change update modify edit rename send submit play start stop""".split()
)
_LOOKUP = re.compile(
    r"\b(?:find|search|locate|look(?:ing)? (?:for|up)|list|show|check|what|which|when|where"
    r"|(?:is|are) there|available)\b|^(?:has|have|is|are|was|did|does)\b",
    re.I,
)


def acts(name_words: Sequence[str]) -> bool:
    """Whether a tool's name says that it does something, as `book_table` does."""
    verbs = [
        word for word in name_words if word in _ACTIONS or _LOOKUP.match(word) or word == "get"
    ]
    return bool(verbs) and verbs[0] in _ACTIONS


def only_looks(text: str) -> bool:
    """Whether a text asks to look something up, and for nothing to be done."""
    return bool(_LOOKUP.search(text)) and _ACTIONS.isdisjoint(re.findall(r"\w+", text.lower()))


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
