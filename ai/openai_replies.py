"""Reads replies of the chat completions API, whole or streamed."""

from collections.abc import Callable

from pydantic_core import from_json, to_json

from cuegraph.ai.completion import Completion
from cuegraph.ai.messages import Json, text_of


def read_reply(reply: Json) -> Completion:
    choice = reply["choices"][0]
    message, usage = choice["message"], reply.get("usage") or {}
    completion = Completion(
        text=text_of(message),
        finish_reason=choice.get("finish_reason") or "stop",
        logprobs=(choice.get("logprobs") or {}).get("content") or [],
        refusal=message.get("refusal") or "",
        input_tokens=usage.get("prompt_tokens") or 0,
        output_tokens=usage.get("completion_tokens") or 0,
        cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        from_llama_cpp="prompt_n" in (reply.get("timings") or {}),
    )
    # Thinking models want their reasoning and signatures back with the calls.
    completion.message = {key: value for key, value in message.items() if value} | {
        "role": "assistant",
        "content": completion.text,
    }
    for call in message.get("tool_calls") or ():
        function = call["function"]
        completion.add_call(function["name"], function.get("arguments"), call.get("id"))
        taken = completion.calls[-1]
        call.update(id=taken.id, type="function")
        function["arguments"] = to_json(taken.arguments).decode()
    return completion


class StreamedReply:
    """Gathers server-sent events into the reply that an unstreamed call would have given."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._unended = b""
        self._pieces: list[str] = []
        self._other_texts = {"refusal": "", "reasoning_content": ""}
        self._calls: dict[object, Json] = {}
        self._finish_reason: str | None = None
        self._usage: Json | None = None
        self.error: Json | None = None

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    @property
    def finished(self) -> bool:
        return self._finish_reason is not None

    def feed(self, data: bytes) -> None:
        """Take what the network delivered, and pass its text on as one piece."""
        *lines, self._unended = (self._unended + data).split(b"\n")
        known = len(self._pieces)
        for line in lines:
            if line.startswith(b"data:") and (event := line[5:].strip()).startswith(b"{"):
                self._take(from_json(event))
        if len(self._pieces) > known:
            self._on_text("".join(self._pieces[known:]))

    def _take(self, event: Json) -> None:
        self._usage = event.get("usage") or self._usage
        if not (choices := event.get("choices")):
            self.error = event if "error" in event else self.error
            return
        self._finish_reason = choices[0].get("finish_reason") or self._finish_reason
        delta = choices[0].get("delta") or {}
        if content := delta.get("content"):
            self._pieces.append(content if isinstance(content, str) else text_of(delta))
        else:
            for key in self._other_texts:
                self._other_texts[key] += delta.get(key) or ""
        for part in delta.get("tool_calls") or ():
            self._take_call(part)

    def _take_call(self, part: Json) -> None:
        function = part.get("function") or {}
        place = part.get("index", part.get("id") or next(reversed(self._calls), 0))
        if place not in self._calls:
            self._calls[place] = {key: part[key] for key in part.keys() - {"index"}}
            self._calls[place]["function"] = {"name": "", "arguments": ""}
        call = self._calls[place]["function"]
        call["name"] = call["name"] or function.get("name") or ""
        call["arguments"] += function.get("arguments") or ""

    def as_reply(self) -> Json:
        message = {"content": self.text, "tool_calls": [*self._calls.values()], **self._other_texts}
        choice = {"message": message, "finish_reason": self._finish_reason}
        return {"choices": [choice], "usage": self._usage}
