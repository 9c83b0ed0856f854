"""LangChain's `create_agent`, with `return_direct`, tool search and the SQLite checkpointer."""

import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from langchain.agents import create_agent
from langchain.agents.middleware import ToolSearchMiddleware
from langchain.messages import AIMessageChunk
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from benchmarks.cost.contenders import Ask, Setup, peers
from benchmarks.cost.server import MODEL
from benchmarks.cost.shop import INSTRUCTIONS

warnings.filterwarnings("ignore", ".* is in beta")


@asynccontextmanager
async def start(setup: Setup) -> AsyncIterator[Ask]:
    plain, direct = peers.tools_of(setup.contender)
    tools = [*map(tool, plain), *map(tool(return_direct=True), direct)]
    search = [ToolSearchMiddleware(searchable_tools=tools)] if setup.contender.search else []
    async with AsyncSqliteSaver.from_conn_string(str(setup.folder / "threads.db")) as saver:
        await saver.conn.executescript(peers.PRAGMAS)
        model = ChatOpenAI(model=MODEL, base_url=setup.url, api_key="-")
        agent = create_agent(
            model, tools, system_prompt=INSTRUCTIONS, middleware=search, checkpointer=saver
        )

        async def ask(thread: str, message: str) -> str:
            turn = {"messages": [{"role": "user", "content": message}]}
            config = {"configurable": {"thread_id": thread}}
            # "exit" stores a turn once, at its end, as cuegraph does. The default costs more.
            if not setup.stream:
                state = await agent.ainvoke(turn, config, durability="exit")
                return state["messages"][-1].text
            text, last = "", ""
            async for part, _ in agent.astream(
                turn, config, stream_mode="messages", durability="exit"
            ):
                if isinstance(part, AIMessageChunk):
                    text += part.text
                else:
                    last = part.text
            return text or last

        yield ask
