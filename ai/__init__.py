"""Typed model access."""

from cuegraph.ai.access import Ai
from cuegraph.ai.attachments import AgentDocument, AgentImage
from cuegraph.ai.calls import ToolCall, ToolSpec
from cuegraph.ai.completion import Completion
from cuegraph.ai.errors import (
    ContextOverflowError,
    IncompleteReplyError,
    InvalidLlmReturnTypeError,
    MalformedCallError,
    ModelAuthenticationError,
    ModelConnectionError,
    ModelError,
    ModelHttpError,
    ModelTimeoutError,
    RateLimitError,
    RefusalError,
    ToolLoopError,
    ToolsUnsupportedError,
    TruncatedReplyError,
)
from cuegraph.ai.messages import UserMessage, multimodal, user_message
from cuegraph.ai.options import LlmOptions, ModelLike
from cuegraph.ai.runner import PromptRunner
from cuegraph.ai.subagent import Subagent
from cuegraph.ai.tokens import estimate_tokens
from cuegraph.ai.toolbox import ToolLike, llm_tool

__all__ = [
    "AgentDocument",
    "AgentImage",
    "Ai",
    "Completion",
    "ContextOverflowError",
    "IncompleteReplyError",
    "InvalidLlmReturnTypeError",
    "LlmOptions",
    "MalformedCallError",
    "ModelAuthenticationError",
    "ModelConnectionError",
    "ModelError",
    "ModelHttpError",
    "ModelLike",
    "ModelTimeoutError",
    "PromptRunner",
    "RateLimitError",
    "RefusalError",
    "Subagent",
    "ToolCall",
    "ToolLike",
    "ToolLoopError",
    "ToolSpec",
    "ToolsUnsupportedError",
    "TruncatedReplyError",
    "UserMessage",
    "estimate_tokens",
    "llm_tool",
    "multimodal",
    "user_message",
]
