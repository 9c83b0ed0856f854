"""Texts as vectors, from an OpenAI-compatible endpoint or a model in this process."""

import atexit
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from cuegraph.ai.connect import HTTP_SETTINGS, openai_address
from cuegraph.ai.names import OPENAI_URL, default_model, environment_url, is_local, split_name
from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import ConfigurationError, CuegraphError, needs_extra

if TYPE_CHECKING:
    import numpy as np
    from fastembed import TextEmbedding
    from numpy.typing import NDArray
    from openai import OpenAI

    from cuegraph.ai.options import LlmOptions

type Vectors = NDArray[np.float32]

_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_TEXTS_PER_CALL = 32  # the most that every common server takes by default
_loading = threading.Lock()


class EmbeddingError(CuegraphError):
    """The embedding model cannot be loaded or reached."""


@dataclass(frozen=True)
class Embeddings:
    """An embedding model. Nothing is loaded or downloaded before the first `embed`.

    `model` is "local", "local:NAME" for any model that fastembed lists, or the name of a model at
    `base_url` (by default, the endpoint in `OPENAI_BASE_URL` and `OPENAI_API_KEY`).
    """

    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 60.0

    @classmethod
    def beside(cls, model: str, chat: LlmOptions) -> Self:
        """A model at the same endpoint as a chat model, so that documents go nowhere else."""
        provider = split_name(chat.model or default_model())[0]
        if provider not in (None, "openai") and not is_local(model):
            raise ConfigurationError(
                f"The embedding model {model!r} needs an OpenAI-compatible endpoint, and the chat "
                f'model is at {provider}. Pass Embeddings(name, base_url, api_key), or "local".'
            )
        return cls(model, chat.base_url, chat.api_key.get_secret_value() if chat.api_key else None)

    @property
    def id(self) -> str:
        """Names the vector space: vectors under different ids must never be compared."""
        return f"local:{_LOCAL_MODEL}" if self.model == "local" else self.model

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, so that a dot product is a cosine."""
        encode = self._encode_here if self.id.startswith("local:") else self._encode_remotely
        rows: list[Any] = []
        for start in range(0, len(texts), _TEXTS_PER_CALL):
            rows += await in_thread(encode, list(texts[start : start + _TEXTS_PER_CALL]))
        return await in_thread(_unit_rows, rows)

    def _encode_here(self, texts: list[str]) -> list[Any]:
        with _loading:
            model = _local_model(self.id.removeprefix("local:"))
        # On a CPU, padding a batch to its longest text costs more than batching saves.
        return list(model.embed(texts, batch_size=1))

    def _encode_remotely(self, texts: list[str]) -> list[Any]:
        import openai

        url = self.base_url or environment_url()
        key = (self.api_key or os.environ.get("OPENAI_API_KEY", "")).strip()
        if not url and not key:
            raise ConfigurationError(
                f"The embedding model {self.model!r} needs an endpoint. Set OPENAI_API_KEY or "
                'OPENAI_BASE_URL, or use embeddings="local".'
            )
        client = _client(url or OPENAI_URL, key, self.timeout, os.getpid())
        problem = f"The embedding model {self.model!r} at {client.base_url.host}"
        try:
            reply = client.embeddings.create(model=self.model, input=texts, encoding_format="float")
        except openai.APIStatusError as error:
            detail = (error.message.replace(key, "***") if key else error.message)[:300]
            raise EmbeddingError(f"{problem} refused the request: {detail}") from None
        except openai.OpenAIError as error:
            raise EmbeddingError(f"{problem} cannot be reached: {type(error).__name__}.") from None
        rows = getattr(reply, "data", None) or []
        if len(rows) != len(texts):
            raise EmbeddingError(f"{problem} gave {len(rows)} vectors for {len(texts)} texts.")
        # Gemini leaves an index of 0 out.
        return [row.embedding for row in sorted(rows, key=lambda row: row.index or 0)]


def _unit_rows(rows: list[Any]) -> Vectors:
    import numpy as np

    if not rows:
        return np.zeros((0, 0), np.float32)
    vectors = np.asarray(rows, np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors


@cache
def _client(url: str, key: str, timeout: float, process: int) -> OpenAI:
    """One for each process, since a fork must not share its parent's connections."""
    from openai import DefaultHttpxClient, OpenAI

    http_client = DefaultHttpxClient(**HTTP_SETTINGS)
    atexit.register(http_client.close)
    return OpenAI(**openai_address(url, key), timeout=timeout, http_client=http_client)


@cache
def _local_model(name: str) -> TextEmbedding:
    with needs_extra("embeddings", "A local embedding model"):
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from huggingface_hub.constants import HF_HUB_CACHE

    listed = {model["model"] for model in TextEmbedding.list_supported_models()}
    if name == _LOCAL_MODEL and name not in listed:
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), dim=384)
    threads = os.environ.get("OMP_NUM_THREADS", "")
    try:
        return TextEmbedding(name, HF_HUB_CACHE, int(threads) if threads.isdigit() else None)
    except (ValueError, OSError) as error:
        raise EmbeddingError(f"The embedding model {name!r} cannot be loaded: {error}") from error
