"""The public names. Adding one is a promise, and removing one breaks a promise."""

import subprocess
import sys

import cuegraph

PUBLIC = """
Assistant build_graph build_ingestion_graph Limits Phrases
Plugin Tool Context Ask Inferred Needs Option Result Subtask SubtaskOutcome ToolError GuardedCall
Reply Question Source Step Turn Usage Approval ThreadSummary ThreadUpdate
Event TextDelta ToolFinished ToolProgress ToolStarted TurnFinished TurnStarted
Ai LlmOptions PromptRunner Subagent AgentDocument AgentImage llm_tool multimodal user_message
Knowledge Batch Concept Document Embeddings Hit Hop IngestReport Neo4jSettings Page RelationType
normalize_label
CuegraphError ConfigurationError InvalidInputError LimitExceededError MissingExtraError
ApprovalError StorageError ThreadAccessError TurnCancelledError
ModelError ContextOverflowError IncompleteReplyError InvalidLlmReturnTypeError
ModelAuthenticationError ModelConnectionError ModelHttpError ModelTimeoutError RateLimitError
RefusalError ToolLoopError TruncatedReplyError
"""


def test_the_public_names_are_these():
    assert sorted(cuegraph.__all__) == sorted(PUBLIC.split())


def test_every_error_is_under_the_root():
    named = [getattr(cuegraph, name) for name in cuegraph.__all__]
    errors = [kind for kind in named if isinstance(kind, type) and issubclass(kind, Exception)]
    assert all(issubclass(error, cuegraph.CuegraphError) for error in errors)


def test_importing_one_layer_does_not_import_them_all():
    code = "import sys; from cuegraph import Ai, Knowledge; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"langgraph", "neo4j", "openai", "cuegraph.nodes"}.intersection(loaded)
