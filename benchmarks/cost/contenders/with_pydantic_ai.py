"""Pydantic AI, with output functions and tool search. It ships no SQLite store, so this has one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from pydantic_ai import Agent, ModelMessagesTypeAdapter, ToolOutput
from pydantic_ai.capabilities import ToolSearch
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.cost.contenders import Ask, Setup, peers
from benchmarks.cost.server import MODEL
from benchmarks.cost.shop import INSTRUCTIONS


@asynccontextmanager
async def start(setup: Setup) -> AsyncIterator[Ask]:
    plain, direct = peers.tools_of(setup.contender)
    provider = OpenAIProvider(base_url=setup.url, api_key="-")
    agent = Agent(
        OpenAIChatModel(MODEL, provider=provider),
        name="shop",
        instructions=INSTRUCTIONS,
        tools=plain,
        output_type=[str, *(ToolOutput(tool, name=tool.__name__) for tool in direct)],
        # Five results, as LangChain's search gives. The default of ten sends more bytes.
        capabilities=[ToolSearch(tools="all", max_results=5)] if setup.contender.search else [],
    )
    with closing(peers.connect(setup.folder / "threads.db")) as store:
        store.execute("CREATE TABLE turns (thread TEXT, messages BLOB)")
        store.execute("CREATE INDEX turns_by_thread ON turns (thread)")

        async def ask(thread: str, message: str) -> str:
            rows = store.execute(
                "SELECT messages FROM turns WHERE thread = ? ORDER BY rowid", [thread]
            )
            history = [m for (row,) in rows for m in ModelMessagesTypeAdapter.validate_json(row)]
            if setup.stream:
                async with agent.run_stream_events(message, message_history=history) as events:
                    result = [event async for event in events][-1].result
            else:
                result = await agent.run(message, message_history=history)
            store.execute("INSERT INTO turns VALUES (?, ?)", [thread, result.new_messages_json()])
            return result.output

        yield ask
