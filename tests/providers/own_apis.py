"""Providers with an API of their own. The shapes follow the types in each one's Python client."""

import json

from providers.chat_completions import ChatCompletions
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


class Responses(Mock):
    """OpenAI's Responses API."""

    name, base_path, chat_path = "gpt-6-luna", "/v1", "/v1/responses"
    overflow = RefusedError("Your input exceeds the context window of this model.")
    error = ChatCompletions.error

    def read(self, body, path):
        for name in ("top_k", "max_tokens", "temperature", "response_format", "stream_options"):
            require(name not in body, f"Unsupported parameter: '{name}'.")
        turns, previous = [], None
        for item in body["input"]:
            kind = item.get("type", "message")
            if kind == "reasoning" and body.get("store") is False:
                require(item.get("encrypted_content"), "Items are not persisted.", 404)
            if kind == "function_call":
                require(
                    previous in ("reasoning", kind), "Its required 'reasoning' item is missing."
                )
            if kind == "function_call_output":
                turns.append(("tool", text_in(item["output"])))
            if kind == "message":
                turns.append((item["role"], text_in(item["content"])))
            previous = kind
        tools = {tool["name"]: tool["parameters"] for tool in body.get("tools", ())}
        for tool in body.get("tools", ()):
            if tool.get("strict") is not False:  # strict by default, which requires every field
                schema = tool["parameters"]
                tools[tool["name"]] = schema | {"required": list(schema["properties"])}
        return Seen(turns, tools, bool(body.get("stream")), body)

    def whole(self, said, seen):
        number = len(self.seen)
        output = [{"type": "reasoning", "id": f"rs_{number}", "summary": []}]
        if "reasoning.encrypted_content" in seen.body.get("include", ()):
            output[0]["encrypted_content"] = SIGNATURE
        part = {"type": "output_text", "text": said.text, "annotations": []}
        if said.end == "refusal":
            part = {"type": "refusal", "refusal": "I cannot help with that."}
        if not said.calls:
            message = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
            output.append(message | {"status": "completed", "content": [part]})
        for place, (name, arguments) in enumerate(said.calls):
            ids = {"id": f"fc_{number}_{place}", "call_id": f"call_{number}_{place}"}
            output.append(
                {"type": "function_call", "name": name, "arguments": json.dumps(arguments), **ids}
            )
        is_cut_off = said.end == "length"
        return {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": 1,
            "output": output,
            "model": self.name,
            "tools": [],
            "tool_choice": "auto",
            "parallel_tool_calls": True,
            "status": "incomplete" if is_cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut_off else None,
            "usage": {
                "input_tokens": INPUT_TOKENS,
                "input_tokens_details": {"cached_tokens": CACHED_TOKENS, "cache_write_tokens": 0},
                "output_tokens": OUTPUT_TOKENS,
                "output_tokens_details": {"reasoning_tokens": 1},
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            },
        }

    def events(self, said, seen):
        response = self.whole(said, seen)
        begun = response | {"status": "in_progress", "output": [], "usage": None}
        yield {"type": "response.created", "response": begun}
        for index, item in enumerate(response["output"]):
            place = {"output_index": index, "item_id": item["id"], "content_index": 0}
            empty = {"message": {"content": []}, "function_call": {"arguments": ""}}
            added = item | empty.get(item["type"], {})
            yield {"type": "response.output_item.added", "output_index": index, "item": added}
            if item["type"] == "function_call":
                kind = "response.function_call_arguments.delta"
                yield {"type": kind, "delta": item["arguments"], **place}
            elif item["type"] == "message" and said.end == "refusal":
                yield item["content"][0] | place | {"type": "response.refusal.done"}
            elif item["type"] == "message":
                for piece in said.pieces:
                    yield {"type": "response.output_text.delta", "delta": piece, **place}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        if said.end != "cut":
            yield {"type": f"response.{response['status']}", "response": response}


class Anthropic(Mock):
    """A model that always thinks, and takes neither a temperature nor a forced tool."""

    name, chat_path = "anthropic:claude-opus-5-6", "/v1/messages"
    overflow = RefusedError("prompt is too long: 1000512 tokens > 1000000 maximum")

    def read(self, body, path):
        require("max_tokens" in body, "max_tokens: Field required")
        require("temperature" not in body, "`temperature` is deprecated for this model.")
        choice = body.get("tool_choice", {}).get("type", "auto")
        require(choice == "auto", f'tool_choice: type "{choice}" is not supported for this model.')
        require(body["messages"][-1]["role"] == "user", "The conversation must end with the user.")
        turns = [("system", text_in(body.get("system")))]
        for message in body["messages"]:
            blocks = message["content"]
            require(blocks, "messages: text content blocks must be non-empty")
            if isinstance(blocks, str):
                blocks = [{"type": "text", "text": blocks}]
            if any(block["type"] == "tool_use" for block in blocks):
                require(blocks[0].get("signature") == SIGNATURE, "Expected `thinking` first.")
            turns += [("tool", text_in(it["content"])) for it in blocks if "tool_use_id" in it]
            turns += [(message["role"], it["text"]) for it in blocks if "text" in it]
        tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", ())}
        return Seen(turns, tools, bool(body.get("stream")), body)

    def whole(self, said, seen):
        content = [{"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}]
        content += [{"type": "text", "text": said.text}] if said.text else []
        for place, (name, arguments) in enumerate(said.calls):
            call_id = f"toolu_{len(self.seen)}_{place}"
            content.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        usual = "tool_use" if said.calls else "end_turn"
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "content": content,
            "model": seen.body["model"],
            "stop_reason": {"length": "max_tokens", "refusal": "refusal"}.get(said.end, usual),
            "usage": {
                "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
                "cache_read_input_tokens": CACHED_TOKENS,
                "output_tokens": OUTPUT_TOKENS,
            },
        }

    def events(self, said, seen):
        message = self.whole(said, seen)
        yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
        for index, block in enumerate(message["content"]):
            if block["type"] == "thinking":
                empty = {"thinking": "", "signature": ""}
                deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
            elif block["type"] == "text":
                empty = {"text": ""}
                deltas = [{"type": "text_delta", "text": piece} for piece in said.pieces]
            else:
                empty = {"input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
            yield {"type": "content_block_stop", "index": index}
        if said.end != "cut":
            delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
            yield {"type": "message_delta", "delta": delta, "usage": message["usage"]}
            yield {"type": "message_stop"}

    def error(self, refused):
        error = {"type": "invalid_request_error", "message": refused.message}
        return {"type": "error", "error": error}


class Gemini(Mock):
    name = "google_genai:gemini-3.8-flash"
    chat_path = r"/v1beta/models/[\w.-]+:(generateContent|streamGenerateContent)"
    bad_key = RefusedError(
        "API key not valid. Please pass a valid API key.", code="API_KEY_INVALID"
    )
    overflow = RefusedError("The input token count exceeds the maximum number of tokens allowed.")

    def read(self, body, path):
        turns = [("system", text_in(body.get("systemInstruction", {}).get("parts")))]
        for content in body["contents"]:
            parts, role = content["parts"], content["role"].replace("model", "assistant")
            calls = [part for part in parts if "functionCall" in part]
            require(
                not calls or calls[0].get("thoughtSignature") == SIGNATURE,
                "Function call is missing a thought_signature in functionCall parts.",
            )
            results = [
                it["functionResponse"]["response"] for it in parts if "functionResponse" in it
            ]
            turns += [("tool", json.dumps(result)) for result in results]
            turns += [(role, part["text"]) for part in parts if "text" in part]
        declared = [it for tool in body.get("tools", ()) for it in tool["functionDeclarations"]]
        schemas = ("parameters", "parametersJsonSchema", "parameters_json_schema")
        tools = {it["name"]: next((it[key] for key in schemas if key in it), {}) for it in declared}
        return Seen(turns, tools, "stream" in path, body)

    def whole(self, said, seen):
        usage = {
            "promptTokenCount": INPUT_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        if said.end == "refusal":  # a blocked prompt gets no candidate at all
            return {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": usage}
        parts = [{"functionCall": {"name": name, "args": args}} for name, args in said.calls]
        parts = parts or [{"text": "" if seen.streams else said.text}]
        parts[0]["thoughtSignature"] = SIGNATURE
        finish = "MAX_TOKENS" if said.end == "length" else "STOP"
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish}
        return {
            "candidates": [candidate],
            "usageMetadata": usage,
            "modelVersion": "gemini-3.8-flash",
        }

    def events(self, said, seen):
        for piece in said.pieces:
            yield {"candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}}]}
        if said.end != "cut":
            yield self.whole(said, seen)

    def error(self, refused):
        error = {"code": refused.status, "message": refused.message, "status": "INVALID_ARGUMENT"}
        return {"error": error | {"details": [{"reason": refused.code}] if refused.code else []}}


class Ollama(Mock):
    """It has no keys and no content filter, and cuts a long prompt without saying so."""

    name, chat_path, has_keys, reports_cache = "ollama:qwen3:8b", "/api/chat", False, False

    def pages(self, body):
        loaded = [{"name": "qwen3:8b", "model": "qwen3:8b", "context_length": 32768}]
        return {"/api/ps": {"models": loaded if self.seen else []}}

    def read(self, body, path):
        require(
            not (body.get("tools") and "gemma" in body["model"]),
            f"registry.ollama.ai/library/{body['model']} does not support tools",
        )
        tools = {it["function"]["name"]: it["function"]["parameters"] for it in body["tools"] or ()}
        turns = [(message["role"], message.get("content", "")) for message in body["messages"]]
        return Seen(turns, tools, body["stream"], body)

    def whole(self, said, seen):
        calls = [{"function": {"name": name, "arguments": args}} for name, args in said.calls]
        text = "" if seen.streams else said.text
        return self._line(seen, content=text, tool_calls=calls) | {
            "done": True,
            "done_reason": said.end,
            "prompt_eval_count": INPUT_TOKENS,
            "eval_count": OUTPUT_TOKENS,
        }

    def events(self, said, seen):
        yield self._line(seen, content="", thinking=THOUGHT)
        yield from (self._line(seen, content=piece) for piece in said.pieces)
        if said.end != "cut":
            yield self.whole(said, seen)

    def _line(self, seen, **message):
        message = {"role": "assistant", **message}
        return {"model": seen.body["model"], "message": message, "done": False}

    def frame(self, event):
        return json.dumps(event) + "\n"

    def error(self, refused):
        return {"error": refused.message}
