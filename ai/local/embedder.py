"""The small embedding model that goes with the local model."""

from importlib.util import find_spec

from cuegraph.ai.embeddings import Embeddings

LOCAL_EMBEDDINGS = Embeddings("local")


def local_embeddings(*, may_download: bool) -> Embeddings | None:
    """The local embedding model, if its extra is installed and it is on disk or may be fetched."""
    if find_spec("fastembed") is None:
        return None
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(LOCAL_EMBEDDINGS.id.removeprefix("local:"), "onnx/model.onnx")
    return LOCAL_EMBEDDINGS if may_download or isinstance(weights, str) else None
