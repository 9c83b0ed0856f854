"""Domain assistants from typed tools: the model understands and words, code decides."""

from .ai import (
    AgentDocument as AgentDocument,
    AgentImage as AgentImage,
    Ai as Ai,
    ContextOverflowError as ContextOverflowError,
    IncompleteReplyError as IncompleteReplyError,
    InvalidLlmReturnTypeError as InvalidLlmReturnTypeError,
    LlmOptions as LlmOptions,
    ModelAuthenticationError as ModelAuthenticationError,
    ModelConnectionError as ModelConnectionError,
    ModelError as ModelError,
    ModelHttpError as ModelHttpError,
    ModelTimeoutError as ModelTimeoutError,
    PromptRunner as PromptRunner,
    RateLimitError as RateLimitError,
    RefusalError as RefusalError,
    Subagent as Subagent,
    ToolLoopError as ToolLoopError,
    TruncatedReplyError as TruncatedReplyError,
    llm_tool as llm_tool,
    multimodal as multimodal,
    user_message as user_message,
)
from .ai.embeddings import Embeddings as Embeddings
from .assistant import Assistant as Assistant
from .building import build_graph as build_graph
from .graphs.ingestion import build_ingestion_graph as build_ingestion_graph
from .knowledge import (
    Batch as Batch,
    Concept as Concept,
    Document as Document,
    Hit as Hit,
    Hop as Hop,
    Knowledge as Knowledge,
    Neo4jSettings as Neo4jSettings,
    Page as Page,
    RelationType as RelationType,
    normalize_label as normalize_label,
)
from .runtime.budget import Usage as Usage
from .runtime.errors import (
    ApprovalError as ApprovalError,
    ConfigurationError as ConfigurationError,
    CuegraphError as CuegraphError,
    InvalidInputError as InvalidInputError,
    LimitExceededError as LimitExceededError,
    MissingExtraError as MissingExtraError,
    StorageError as StorageError,
    ThreadAccessError as ThreadAccessError,
    TurnCancelledError as TurnCancelledError,
)
from .runtime.limits import Limits as Limits
from .state.events import (
    Event as Event,
    TextDelta as TextDelta,
    ToolFinished as ToolFinished,
    ToolProgress as ToolProgress,
    ToolStarted as ToolStarted,
    TurnFinished as TurnFinished,
    TurnStarted as TurnStarted,
)
from .state.ingestion import IngestReport as IngestReport
from .state.questions import Option as Option, Question as Question
from .state.reply import Reply as Reply
from .state.sources import Source as Source
from .state.steps import Step as Step
from .threads.records import (
    Approval as Approval,
    ThreadSummary as ThreadSummary,
    ThreadUpdate as ThreadUpdate,
    Turn as Turn,
)
from .tools import (
    Ask as Ask,
    Context as Context,
    GuardedCall as GuardedCall,
    Inferred as Inferred,
    Needs as Needs,
    Plugin as Plugin,
    Result as Result,
    Subtask as Subtask,
    SubtaskOutcome as SubtaskOutcome,
    Tool as Tool,
    ToolError as ToolError,
)
from .understanding.phrases import Phrases as Phrases
