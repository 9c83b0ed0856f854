"""Keeps a model's `<think>` blocks out of its reply."""

import re

_OPEN, _CLOSE = "<think>", "</think>"
_EMPTY_PIECES = 4
_LONE_CLOSE = re.compile(r"(?:^|\n)[ \t]*</think>|</think>[ \t]*\r?\n")
_BLOCK_ON_ITS_OWN = re.compile(r"^[ \t]*<think>.*?(?:</think>|\Z)", re.DOTALL | re.MULTILINE)


class ThinkingFilter:
    """Takes a reply piece by piece, and gives back the part that is meant for the reader.

    With `maybe_open`, the chat template has opened a block, so text waits for the closing tag.
    """

    def __init__(self, *, maybe_open: bool = False) -> None:
        self._held = ""
        self._thought: list[str] | None = None
        self._started = False
        self._waiting: list[str] | None = [] if maybe_open else None

    def feed(self, piece: str) -> str:
        if self._waiting is not None:
            self._waiting.append(piece)
            text = "".join(self._waiting)
            # A server that takes the thinking out itself sends empty pieces in its place.
            if _CLOSE not in text and (text or len(self._waiting) < _EMPTY_PIECES):
                return ""
            self._waiting, piece = None, text.partition(_CLOSE)[2]
        if self._started and self._is_idle() and "<" not in piece:
            return piece
        rest, self._held, shown = self._held + piece, "", ""
        while rest:
            if self._thought is not None:
                thought, closed, rest = self._split(rest, _CLOSE)
                self._thought.append(thought)
                if closed:
                    self._thought = None
                continue
            if not self._started:
                rest = rest.lstrip()
            text, opened, rest = self._split(rest, _OPEN)
            shown += text
            self._started = self._started or bool(text)
            if opened:
                self._thought = []
        return shown

    def finish(self) -> str:
        """What was held back. A tag in mid-reply that never closes was only being mentioned."""
        if self._waiting is not None:  # it did not think after all
            return without_thinking("".join(self._waiting))
        if self._thought is None:
            return self._held
        return _OPEN + "".join(self._thought) + self._held if self._started else ""

    def _is_idle(self) -> bool:
        return self._thought is None and not self._held

    def _split(self, text: str, tag: str) -> tuple[str, str, str]:
        """Partition at `tag`, holding back an ending that may be the start of it."""
        before, found, after = text.partition(tag)
        start = before.rfind("<")
        if not found and start >= 0 and tag.startswith(before[start:]):
            before, self._held = before[:start], before[start:]
        return before, found, after


def without_thinking(text: str) -> str:
    if "think>" not in text:
        return text
    thinking = ThinkingFilter()
    return thinking.feed(_after_lone_close(text)) + thinking.finish()


def data_without_thinking(text: str) -> str:
    """Only a block that starts a line goes: a tag inside a JSON string is somebody's text."""
    return _BLOCK_ON_ITS_OWN.sub("", _after_lone_close(text)).strip()


def only_closes_thinking(text: str) -> bool:
    return _after_lone_close(text) != text


def _after_lone_close(text: str) -> str:
    """Some chat templates open the block themselves, so the reply only closes it."""
    close = _LONE_CLOSE.search(text)
    return text[close.end() :] if close and _OPEN not in text[: close.start()] else text
