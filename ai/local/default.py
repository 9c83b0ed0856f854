"""The model that the name "local" stands for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Checkpoint:
    """A model on the hub whose layers are laid out like Llama's, and what converting it needs."""

    repository: str
    weights: tuple[str, ...]
    gigabytes: float
    pre_tokenizer: str  # llama.cpp's name for the way that its text is split
    chat_template: str


# The prompt format that SmolLM3 was trained on (Hugging Face, Apache-2.0). Unlike the model's own
# template, this one renders tool calls, so that llama.cpp can parse them. It never thinks, and it
# leaves out the server's date, which may not be the user's.
_SMOLLM3_TEMPLATE = r"""
{{- "<|im_start|>system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\n" -}}
{{- "Reasoning Mode: /no_think\n\n## Custom Instructions\n\n" -}}
{%- if messages[0].role == "system" -%}
  {{- messages[0].content + "\n\n" -}}
{%- else -%}
  {{- "You are a helpful AI assistant.\n\n" -}}
{%- endif -%}
{%- if tools -%}
  {{- "### Tools\n\nYou may call one or more functions to assist with the user query.\n" -}}
  {{- "You are provided with function signatures within <tools></tools> XML tags:\n\n<tools>\n" -}}
  {%- for tool in tools -%}
    {{- tool | tojson + "\n" -}}
  {%- endfor -%}
  {{- "</tools>\n\nFor each function call, return a json object with function name and " -}}
  {{- "arguments within <tool_call></tool_call> XML tags:\n<tool_call>\n" -}}
  {{- '{"name": <function-name>, "arguments": <args-json-object>}\n</tool_call>\n\n' -}}
{%- endif -%}
{{- "<|im_end|>\n" -}}

{%- for message in messages -%}
  {%- if message.role == "assistant" -%}
    {{- "<|im_start|>assistant\n<think>\n\n</think>\n" + (message.content or "") -}}
    {%- for call in message.tool_calls or [] -%}
      {{- "\n" if message.content or not loop.first else "" -}}
      {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
      {{- call.function.arguments | tojson + "}\n</tool_call>" -}}
    {%- endfor -%}
    {{- "<|im_end|>\n" -}}
  {%- elif message.role == "tool" -%}
    {{- "<|im_start|>user\n<tool_response>\n" + message.content -}}
    {{- "\n</tool_response><|im_end|>\n" -}}
  {%- elif message.role == "user" or not loop.first -%}
    {{- "<|im_start|>" + message.role + "\n" + message.content + "<|im_end|>\n" -}}
  {%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}
  {{- "<|im_start|>assistant\n<think>\n\n</think>\n" -}}
{%- endif -%}
"""

DEFAULT = Checkpoint(
    repository="HuggingFaceTB/SmolLM3-3B",
    weights=("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    gigabytes=6.2,
    pre_tokenizer="smaug-bpe",
    chat_template=_SMOLLM3_TEMPLATE,
)
