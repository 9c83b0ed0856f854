"""The OpenAI Agents SDK, with `StopAtTools` and `SQLiteSession`.

Its tool search is a hosted feature of the Responses API, so here it sends every tool.
"""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    Runner,
    SQLiteSession,
    StopAtTools,
    function_tool,
    set_tracing_disabled,
)
from openai import AsyncOpenAI

from benchmarks.cost.contenders import Ask, Setup, peers
from benchmarks.cost.server import MODEL
from benchmarks.cost.shop import INSTRUCTIONS


class Session(SQLiteSession):
    """With the same SQLite settings as the others, for which it has no option."""

    @staticmethod
    def _configure_connection(conn: sqlite3.Connection) -> None:
        conn.executescript(peers.PRAGMAS)


@asynccontextmanager
async def start(setup: Setup) -> AsyncIterator[Ask]:
    set_tracing_disabled(True)
    plain, direct = peers.tools_of(setup.contender)
    path = setup.folder / "threads.db"
    client = AsyncOpenAI(base_url=setup.url, api_key="-")
    agent = Agent(
        name="shop",
        instructions=INSTRUCTIONS,
        model=OpenAIChatCompletionsModel(MODEL, client),
        tools=[function_tool(tool) for tool in (*plain, *direct)],
        tool_use_behavior=StopAtTools(stop_at_tool_names=[tool.__name__ for tool in direct]),
    )

    async def ask(thread: str, message: str) -> str:
        session = Session(thread, path)
        try:
            if not setup.stream:
                return (await Runner.run(agent, message, session=session)).final_output
            result = Runner.run_streamed(agent, message, session=session)
            async for _ in result.stream_events():
                pass
            return result.final_output
        finally:
            session.close()

    # Closing a file's last connection makes SQLite write its log back, so keep one open.
    with closing(peers.connect(path)) as idle:
        idle.execute("SELECT * FROM sqlite_schema").fetchall()
        yield ask
