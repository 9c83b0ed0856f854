"""Servers with OpenAI's Chat Completions API. The shapes follow the `openai` package's types."""

import json
import re
from dataclasses import replace

from jsonschema import Draft202012Validator
from providers.mock import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    SIGNATURE,
    THOUGHT,
    Mock,
    RefusedError,
    Seen,
    require,
    text_in,
)


class ChatCompletions(Mock):
    name, base_path, chat_path = "gpt-5.4-mini", "/v1", "/v1/chat/completions"
    overflow = RefusedError("Too many tokens in the messages.", code="context_length_exceeded")
    thinking = {}  # noqa: RUF012

    def check(self, body):
        require("top_k" not in body, "Unrecognized request argument supplied: top_k")
        require(
            "max_tokens" not in body,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
        )
        require(
            body.get("temperature", 1) == 1,
            "Unsupported value: 'temperature' does not support 0 with this model.",
        )
        require(
            not (body.get("tools") and re.match(r"gpt-(5\.6|6)", body["model"])),
            f"Function tools with reasoning_effort are not supported for {body['model']} "
            "in /v1/chat/completions. Please use /v1/responses instead.",
        )

    def read(self, body, path):
        self.check(body)
        messages = body["messages"]
        asked = [call["id"] for it in messages for call in it.get("tool_calls") or ()]
        answered = [it["tool_call_id"] for it in messages if it["role"] == "tool"]
        require(asked == answered, "Each of the 'tool_calls' must be followed by a tool message.")
        tools = {
            it["function"]["name"]: it["function"]["parameters"] for it in body.get("tools", ())
        }
        turns = [(it["role"], text_in(it.get("content"))) for it in messages]
        return Seen(turns, tools, bool(body.get("stream")), body)

    def calls(self, said):
        return [
            {
                "id": f"call_{len(self.seen)}_{place}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for place, (name, arguments) in enumerate(said.calls)
        ]

    def finish(self, said):
        usual = "tool_calls" if said.calls else "stop"
        return {"length": "length", "refusal": "content_filter"}.get(said.end, usual)

    def usage(self):
        return {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        }

    def whole(self, said, seen):
        message = {"role": "assistant", "content": said.text or None, **self.thinking}
        if said.calls:
            message["tool_calls"] = self.calls(said)
        choice = {"index": 0, "message": message, "finish_reason": self.finish(said)}
        return envelope(seen, "chat.completion", choices=[choice], usage=self.usage())

    def call_deltas(self, said):
        for index, call in enumerate(self.calls(said)):
            name, arguments = call["function"].values()
            yield call | {"index": index, "function": {"name": name, "arguments": arguments[:4]}}
            yield {"index": index, "function": {"arguments": arguments[4:]}}

    def events(self, said, seen):
        yield chunk(seen, {"role": "assistant", "content": ""})
        for key, thought in self.thinking.items():
            yield from (chunk(seen, {key: letter}) for letter in thought)
        yield from (chunk(seen, {"content": piece}) for piece in said.pieces)
        yield from (chunk(seen, {"tool_calls": [delta]}) for delta in self.call_deltas(said))
        if said.end != "cut":
            yield from self.last_events(chunk(seen, {}, self.finish(said)), seen)

    def last_events(self, finish, seen):
        yield finish
        if seen.body.get("stream_options", {}).get("include_usage"):
            yield finish | {"choices": [], "usage": self.usage()}

    def error(self, refused):
        kind = "invalid_request_error"
        return {"error": {"message": refused.message, "type": kind, "code": refused.code}}


def envelope(seen, kind, **fields):
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": seen.body["model"], **fields}


def chunk(seen, delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return envelope(seen, "chat.completion.chunk", choices=[choice])


def calling_messages(body):
    return [message for message in body["messages"] if message.get("tool_calls")]


class DeepSeek(ChatCompletions):
    """In thinking mode, its default."""

    name = "deepseek:deepseek-flash"
    thinking = {"reasoning_content": THOUGHT}  # noqa: RUF012
    overflow = RefusedError("This model's maximum context length is 1048576 tokens.")

    def check(self, body):
        require(
            all(it.get("reasoning_content") == THOUGHT for it in calling_messages(body)),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )
        require(
            body.get("tool_choice", "auto") == "auto",
            "Thinking mode does not support this tool_choice",
        )
        require(
            body.get("response_format", {}).get("type") != "json_schema",
            "This response_format type is unavailable now",
        )

    def usage(self):
        return super().usage() | {"prompt_cache_hit_tokens": CACHED_TOKENS}


class Groq(ChatCompletions):
    """It checks each call against the tool's schema, and its models write null for a gap."""

    name, base_path = "groq:openai/gpt-oss-120b", ""
    chat_path = "/openai/v1/chat/completions"
    thinking = {"reasoning": THOUGHT}  # noqa: RUF012

    def check(self, body):
        require("top_k" not in body, "property 'top_k' is unsupported")
        for message in body["messages"]:
            require("reasoning_content" not in message, "'reasoning_content' is unsupported")

    def calls(self, said):
        for name, arguments in said.calls:
            errors = Draft202012Validator(self.seen[-1].tools[name]).iter_errors(arguments)
            for error in errors:
                raise RefusedError(
                    f"Tool call validation failed: {error.message}", code="tool_use_failed"
                )
        return super().calls(said)

    def call_deltas(self, said):
        return (call | {"index": index} for index, call in enumerate(self.calls(said)))

    def last_events(self, finish, seen):
        yield finish | {"x_groq": {"id": "req_1", "usage": self.usage()}}


class GeminiCompatible(ChatCompletions):
    """Gemini behind OpenAI's API, where calls carry signatures and share one index."""

    name = "gemini-3.8-flash"

    def check(self, body):
        require(
            all("extra_content" in it["tool_calls"][0] for it in calling_messages(body)),
            "Function call is missing a thought_signature in functionCall parts.",
        )

    def calls(self, said):
        signed = {"extra_content": {"google": {"thought_signature": SIGNATURE}}}
        return [call | signed for call in super().calls(said)]

    def call_deltas(self, said):
        return (call | {"index": 0} for call in self.calls(said))


class Vllm(ChatCompletions):
    """A thinking model whose template opens `<think>`, served with a reasoning parser."""

    name = "Qwen/Qwen3-4B-Thinking-2507"
    thinking = {"reasoning": THOUGHT}  # noqa: RUF012
    overflow = RefusedError("This model's maximum context length is 16384 tokens.")

    def check(self, body):
        require(body["model"] == self.name, f"The model `{body['model']}` does not exist.", 404)

    def pages(self, body):
        model = {"id": self.name, "object": "model", "owned_by": "vllm", "max_model_len": 16384}
        tokens = ["<|im_start|>", "assistant", "Ċ", "<think>", "Ċ"]
        return {
            "/v1/models": {"object": "list", "data": [model]},
            "/tokenize": {"count": 5, "max_model_len": 16384, "token_strs": tokens},
        }


class VllmWithoutParser(Vllm):
    """The reasoning then comes as content, with only the closing tag."""

    thinking = {}  # noqa: RUF012

    def whole(self, said, seen):
        return super().whole(self._after_thinking(said), seen)

    def events(self, said, seen):
        return super().events(self._after_thinking(said), seen)

    def _after_thinking(self, said):
        return replace(said, text=f"{THOUGHT}\n</think>\n\n{said.text}")


class OllamaCompatible(ChatCompletions):
    name, has_keys, overflow = "qwen3:8b", False, None
    thinking = {"reasoning": THOUGHT}  # noqa: RUF012

    def check(self, body):
        pass  # it ignores what it does not know

    def pages(self, body):
        listed = [{"id": name, "owned_by": "library"} for name in (self.name, "gemma3:latest")]
        loaded = [{"name": self.name, "model": self.name, "context_length": 32768}]
        return {"/v1/models": {"data": listed}, "/api/ps": {"models": loaded if self.seen else []}}
