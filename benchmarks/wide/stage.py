"""One data folder and one model, reached through Python, the CLI and HTTP."""

import asyncio
import json
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import ClientSession

from benchmarks.cost.server import MODEL
from benchmarks.cost.worker import isolated_environment
from benchmarks.wide.app import APPROVER, TOOLS_VARIABLE, USUAL_TOOLS, build_plugin
from cuegraph import Assistant, LlmOptions

APP = ("--app", "benchmarks.wide.app:plugin")
STAFF_KEY = "benchmark"
CHECKOUT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Stage:
    data: Path
    model_url: str
    tools: int = USUAL_TOOLS

    def assistant(self) -> Assistant:
        model = LlmOptions(model=MODEL, base_url=self.model_url)
        return Assistant([build_plugin(self.tools)], model=model, data=self.data)

    async def cli(self, *arguments: str) -> str:
        """Run a command to its end, and give what it printed."""
        process = await self._start(*arguments, stderr=asyncio.subprocess.PIPE)
        output, errors = await process.communicate()
        if process.returncode:
            raise RuntimeError(f"cuegraph {arguments[0]} failed: {errors.decode()}")
        return output.decode()

    @asynccontextmanager
    async def http(self) -> AsyncIterator[Client]:
        process = await self._start("serve", *APP, "--port", "0")
        try:
            announced = await process.stdout.readline()
            if not (address := re.search(r"http://[\d.:]+", announced.decode())):
                raise RuntimeError("cuegraph serve did not start.")
            async with ClientSession(address[0], raise_for_status=True) as session:
                yield Client(session)
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()

    async def _start(self, *arguments: str, **pipes: int) -> asyncio.subprocess.Process:
        own = {"OPENAI_BASE_URL": self.model_url, TOOLS_VARIABLE: str(self.tools)}
        own["CUEGRAPH_STAFF_KEYS"] = f"staff/{APPROVER}:{STAFF_KEY}"
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "cuegraph", *arguments),
            *("--model", MODEL, "--data", str(self.data)),
            env=isolated_environment() | own,
            cwd=CHECKOUT,
            stdout=asyncio.subprocess.PIPE,
            **pipes,
        )


@dataclass(frozen=True)
class Client:
    session: ClientSession

    async def ask(self, message: str, thread: str) -> str:
        """The reply's text, joined from server-sent events."""
        body = {"message": message, "stream": True}
        events = await self._events(f"/threads/{thread}/messages", body)
        return "".join(event["text"] for event in events if event["type"] == "text")

    async def complete(self, messages: list[dict[str, str]]) -> str:
        """The same through OpenAI's API."""
        chunks = await self._events("/v1/chat/completions", {"messages": messages, "stream": True})
        return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)

    async def history(self, thread: str) -> list[Any]:
        async with self.session.get(f"/threads/{thread}/messages") as response:
            return await response.json()

    async def as_staff(self, method: str, path: str, **options: Any) -> Any:
        options["headers"] = {"Authorization": f"Bearer {STAFF_KEY}"}
        async with self.session.request(method, f"/staff/{path}", **options) as response:
            return await response.json()

    async def _events(self, path: str, body: Any) -> list[Any]:
        async with self.session.post(path, json=body) as response:
            payloads = re.findall(rb"^data: (\{.*)$", await response.read(), re.MULTILINE)
        return json.loads(b"[%b]" % b",".join(payloads))
