"""llama.cpp's OpenAI-compatible server, on a loopback port of this process."""

import atexit
import json
import os
import secrets
import threading
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cuegraph.ai.local.files import LocalModelError, model_file
from cuegraph.runtime.errors import ConfigurationError, needs_extra

CONTEXT_WINDOW = 16_384
_SILENT = -1

_starting = threading.Lock()
_models: dict[str | Path, LocalModel] = {}
_servers: list[Any] = []
# A server stops when it is released, which must happen while the interpreter is still whole.
atexit.register(_servers.clear)


@dataclass(frozen=True)
class LocalModel:
    """Where a running local model answers, and what it can do."""

    base_url: str
    api_key: str = field(repr=False)
    model: str
    context_window: int
    native_tools: bool


def serve(name: str) -> LocalModel:
    """Start "local", "local:FILE.gguf" or "local:OWNER/REPO/FILE.gguf", once for this process.

    This blocks, for minutes if the model has to be downloaded.
    """
    with _starting:
        if name not in _models:
            with needs_extra("local", "The local model"):
                import xllamacpp  # type: ignore[import-untyped]

                threads = _threads()
            path = model_file(name)
            if path not in _models:
                _models[path] = _start(xllamacpp, path, threads)
            _models[name] = _models[path]
        return _models[name]


def _start(llama: Any, path: Path, threads: int) -> LocalModel:
    key = secrets.token_urlsafe(32)
    params = llama.CommonParams()
    params.model.path = str(path)
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key]
    params.n_ctx = CONTEXT_WINDOW
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    # Several prompts take turns, and each finds its own prefix in this cache. With no similarity
    # set, the server saves every prompt there, and does not overwrite one with a similar one.
    params.cache_ram_mib = 2048
    params.slot_prompt_similarity = 0
    # On a CPU, thinking would take minutes for each reply.
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    # A batch cannot be interrupted, so a small one lets a cancel or an exit through in time.
    params.n_batch = params.n_ubatch = 64
    params.verbosity = _SILENT
    params.warmup = params.fit_params = params.ui = params.endpoint_slots = False
    try:
        server = llama.Server(params)
    except RuntimeError as error:
        raise LocalModelError(
            f"Cannot load {path}: it is damaged, no GGUF chat model, or too large for the memory."
        ) from error
    _servers.append(server)
    # A stop that comes before the server's main loop has begun is lost, and the exit then hangs.
    # Only that loop answers this request.
    _get(server.listening_address, "/lora-adapters", key)
    properties = _get(server.listening_address, "/props", key)
    template = properties["chat_template_caps"]
    return LocalModel(
        base_url=f"{server.listening_address}/v1",
        api_key=key,
        model=path.stem,
        context_window=properties["default_generation_settings"]["n_ctx"],
        # llama.cpp learns to parse calls from how the template renders them.
        native_tools=template["supports_tools"] and template["supports_tool_calls"],
    )


def _get(address: str, path: str, key: str) -> Any:
    # Unlike urllib and httpx, http.client never sends loopback traffic through a proxy.
    connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
    try:
        connection.request("GET", path, headers={"Authorization": f"Bearer {key}"})
        return json.load(connection.getresponse())
    finally:
        connection.close()


def _threads() -> int:
    setting = os.environ.get("CUEGRAPH_LOCAL_THREADS", "").strip()
    if not setting:
        return _usable_cores()
    if not setting.isdecimal() or not 1 <= int(setting) <= 512:
        raise ConfigurationError(
            f"CUEGRAPH_LOCAL_THREADS must be a whole number from 1 to 512, not {setting!r}."
        )
    return int(setting)


def _usable_cores() -> int:
    """llama.cpp's threads spin as they wait, so one too many slows it several times over."""
    import psutil

    allowed = os.process_cpu_count() or 1
    limits: list[int] = [allowed, psutil.cpu_count(logical=False) or allowed]
    container_limit = Path("/sys/fs/cgroup/cpu.max")
    if container_limit.exists():
        quota, period = container_limit.read_text().split()
        if quota != "max":
            limits.append(int(quota) // int(period))
    return max(1, min(limits))
