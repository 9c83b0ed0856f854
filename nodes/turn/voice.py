"""The one stream of text that a turn sends to the user."""

from collections import deque

from cuegraph.state.events import Listener, TextDelta


class Voice:
    """Lets one speaker through at a time. The others' text waits, so none of it interleaves."""

    def __init__(self, listener: Listener | None) -> None:
        self.listener = listener
        self._pieces: list[str] = []
        self._queue: deque[Speaker] = deque()

    @property
    def text(self) -> str:
        """All that has been sent."""
        return "".join(self._pieces)

    def say(self, paragraph: str) -> None:
        speaker = Speaker(self)
        speaker.say(paragraph)
        speaker.close()

    def hush(self) -> None:
        """Drop whatever is still waiting, and let no speaker so far go on."""
        for speaker in self._queue:
            speaker.closed = True
        self._queue.clear()

    def _flush(self) -> None:
        while self._queue:
            speaker = self._queue[0]
            while speaker.waiting:
                new_paragraph, text = speaker.waiting.popleft()
                piece = self._gap() + text if new_paragraph else text
                self._pieces.append(piece)
                if self.listener:
                    self.listener(TextDelta(piece))
            if not speaker.closed:
                return
            self._queue.popleft()

    def _gap(self) -> str:
        ending = "".join(self._pieces[-2:])[-2:]
        return "\n" * (2 - len(ending) + len(ending.rstrip("\n"))) if ending else ""


class Speaker:
    """One tool's text, or the model's. It starts a paragraph of its own."""

    def __init__(self, voice: Voice) -> None:
        self._voice = voice
        self._new_paragraph = True
        self._pieces: list[str] = []
        self.waiting: deque[tuple[bool, str]] = deque()
        self.closed = False

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def say(self, text: str) -> None:
        if self.closed or not text:
            return
        if not self._pieces:
            self._voice._queue.append(self)
        elif self._new_paragraph:
            self._pieces.append("\n\n")
        self._pieces.append(text)
        self.waiting.append((self._new_paragraph, text))
        self._new_paragraph = False
        self._voice._flush()

    def break_paragraph(self) -> None:
        self._new_paragraph = True

    def close(self) -> None:
        self.closed = True
        self._voice._flush()
