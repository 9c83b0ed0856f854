"""The ways a model call can fail. No message holds an API key."""

from collections.abc import Sequence

from cuegraph.runtime.errors import CuegraphError


class ModelError(CuegraphError):
    """A model call gave nothing usable."""


class ModelConnectionError(ModelError):
    """The endpoint cannot be reached."""


class ModelTimeoutError(ModelError):
    """The call took longer than its `timeout`."""


class ModelHttpError(ModelError):
    """The endpoint answered with an error. `retry_after` is the wait it asked for, in seconds."""

    def __init__(self, message: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class ModelAuthenticationError(ModelHttpError):
    """The API key is missing, wrong or not allowed to use the model."""


class RateLimitError(ModelHttpError):
    """The endpoint's rate limit or quota is used up."""


class ContextOverflowError(ModelHttpError):
    """The prompt does not fit the model's context window."""


class IncompleteReplyError(ModelError):
    """The reply broke off or was empty. `text` is the part that arrived."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


class TruncatedReplyError(IncompleteReplyError):
    """The reply reached the token limit."""


class RefusalError(ModelError):
    """The model, or its provider's filter, refused to answer."""


class MalformedCallError(ModelError):
    """The model called a tool with arguments that are not a JSON object."""


class ToolsUnsupportedError(ModelError):
    """The endpoint turned out to have no native tool calling."""


class ToolLoopError(ModelError):
    """The model was still calling tools after `max_tool_rounds`."""


class InvalidLlmReturnTypeError(ModelError):
    """The model's `output` still had `violations` after the corrective call."""

    def __init__(self, message: str, output: str = "", violations: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.output = output
        self.violations = list(violations)
