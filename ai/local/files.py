"""From a local model's name to a GGUF file on disk."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cuegraph.ai.local.default import DEFAULT
from cuegraph.runtime.errors import ConfigurationError, CuegraphError, needs_extra

# The 2 is the version of the conversion and its template: a change to either gets a new file.
DEFAULT_FILE = Path("models", "2", f"{DEFAULT.repository.partition('/')[2]}.gguf")


class LocalModelError(CuegraphError):
    """The local model cannot be downloaded, converted or loaded."""


def model_file(name: str) -> Path:
    """The file for "local", "local:FILE.gguf" or "local:OWNER/REPO/FILE.gguf"."""
    if name == "local":
        return _default_model()
    location = name.removeprefix("local:")
    if location == name or not location.lower().endswith(".gguf"):
        raise ConfigurationError(
            f"{name!r} names no local model. "
            "Use local, local:FILE.gguf or local:OWNER/REPO/FILE.gguf."
        )
    path = Path(location).expanduser()
    if path.is_file():
        return path.resolve()
    parts = location.split("/")
    # A mistyped path is not sent to the hub as a repository's name.
    if len(parts) < 3 or path.is_absolute() or Path(parts[0]).is_dir():
        raise ConfigurationError(f"The model file {path} does not exist.")
    return _hub_model("/".join(parts[:2]), "/".join(parts[2:]))


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cuegraph"


def _default_model() -> Path:
    target = _cache_folder() / DEFAULT_FILE
    if target.is_file():
        return target
    with needs_extra("local", "The local model"):
        from filelock import FileLock

        from cuegraph.ai.local.conversion import convert

    # Only the lock's holder works here, so a killed run's leftovers are resumed or overwritten.
    work = target.with_suffix(".partial")
    with _reported(f"Cannot prepare the local model in {target.parent}"):
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.is_file():
                _say(f"Downloading {DEFAULT.repository} ({DEFAULT.gigabytes} GB, only this once)")
                for file in ("config.json", "tokenizer.json", *DEFAULT.weights):
                    _download(DEFAULT.repository, file, work)
                _say(f"Converting it to {target}")
                convert(DEFAULT, work, work / target.name)
                (work / target.name).replace(target)
                shutil.rmtree(work)
    return target


def _hub_model(repository: str, file: str) -> Path:
    with needs_extra("local", "The local model"):
        from huggingface_hub import try_to_load_from_cache

    with _reported(f"Cannot download {file} from {repository}"):
        cached = try_to_load_from_cache(repository, file)
    if isinstance(cached, str):
        return Path(cached)
    _say(f"Downloading {repository}/{file} (only this once)")
    return _download(repository, file)


def _download(repository: str, file: str, folder: Path | None = None) -> Path:
    with needs_extra("local", "The local model"):
        from huggingface_hub import hf_hub_download

    with _reported(f"Cannot download {file} from {repository}"):
        return Path(hf_hub_download(repository, file, local_dir=folder))


@contextmanager
def _reported(problem: str) -> Iterator[None]:
    try:
        yield
    except CuegraphError:
        raise
    except Exception as error:  # The hub's client raises its transports' errors as they are.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise LocalModelError(f"{problem}: {reason}") from error


def _say(status: str) -> None:
    print(f"{status}...", file=sys.stderr, flush=True)
