"""The one stream of text that a turn sends to the user."""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import count


def join_paragraphs(texts: Iterable[str]) -> str:
    pieces: list[str] = []
    for text in filter(None, texts):
        pieces += [_gap("".join(pieces[-2:])), text]
    return "".join(pieces)


def _gap(before: str) -> str:
    """The line breaks that are still needed to start a paragraph after this text."""
    ending = before[-2:]
    return "\n" * (2 - len(ending) + len(ending.rstrip("\n"))) if ending else ""


class ReplyStream:
    """Lets one speaker through at a time. The others' text waits, so none of it interleaves."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send
        self._sent: list[str] = []
        self._queue: deque[Speaker] = deque()
        self._places = count()

    @property
    def text(self) -> str:
        """All that has been sent."""
        return "".join(self._sent)

    def say(self, paragraph: str) -> None:
        speaker = Speaker(self)
        speaker.say(paragraph)
        speaker.close()

    def silence(self) -> None:
        """Drops whatever is still waiting, and lets no speaker so far go on."""
        for speaker in self._queue:
            speaker.closed = True
        self._queue.clear()

    def join_queue(self, speaker: Speaker) -> int:
        self._queue.append(speaker)
        return next(self._places)

    def flush(self) -> None:
        while self._queue:
            speaker = self._queue[0]
            while speaker.sent < len(speaker.pieces):
                piece = speaker.pieces[speaker.sent]
                if not speaker.sent:
                    piece = _gap("".join(self._sent[-2:])) + piece
                speaker.sent += 1
                self._sent.append(piece)
                self._send(piece)
            if not speaker.closed:
                return
            self._queue.popleft()


class Speaker:
    """One tool's text, or the model's. It starts a paragraph of its own."""

    def __init__(self, stream: ReplyStream) -> None:
        self._stream = stream
        self._new_paragraph = False
        self.pieces: list[str] = []
        self.sent = 0
        self.place = 0  # among the stream's speakers
        self.closed = False

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def say(self, text: str) -> None:
        if self.closed or not text:
            return
        if not self.pieces:
            self.place = self._stream.join_queue(self)
        elif self._new_paragraph:
            text = _gap("".join(self.pieces[-2:])) + text
        self.pieces.append(text)
        self._new_paragraph = False
        self._stream.flush()

    def break_paragraph(self) -> None:
        self._new_paragraph = True

    def close(self) -> None:
        self.closed = True
        self._stream.flush()
