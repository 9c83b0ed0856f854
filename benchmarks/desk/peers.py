"""The raw shop on each peer, with its own way to have a write confirmed. The customer agrees."""

from collections.abc import Awaitable, Callable, Sequence
from functools import wraps
from typing import Any

from benchmarks.cost.server import MODEL
from benchmarks.desk.raw_shop import WRITES, RawShop
from cuegraph import ToolError

Function = Callable[..., Awaitable[Any]]
Talk = Callable[[str], Awaitable[str]]  # one conversation: message -> reply


def tools_of(shop: RawShop) -> list[Function]:
    def as_tool(method: Callable[..., Any]) -> Function:
        @wraps(method)
        async def tool(*values: Any, **named: Any) -> Any:  # async, so writes keep their order
            try:
                return method(*values, **named)
            except ToolError as error:
                return f"Error: {error}"

        return tool

    return [as_tool(getattr(shop, name)) for name in vars(RawShop) if not name.startswith("_")]


def _writes(tool: Function) -> bool:
    return tool.__name__.startswith(WRITES)


def langchain(tools: Sequence[Function], policy: str, url: str) -> Talk:
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    agent = create_agent(
        ChatOpenAI(model=MODEL, base_url=url, api_key="-"),
        tools,
        system_prompt=policy,
        middleware=[HumanInTheLoopMiddleware({it.__name__: _writes(it) for it in tools})],
        checkpointer=InMemorySaver(),
    )
    config = {"configurable": {"thread_id": "visit"}}

    async def talk(message: str) -> str:
        state = await agent.ainvoke({"messages": [("user", message)]}, config)
        while interrupts := state.get("__interrupt__"):
            decisions = [{"type": "approve"} for _ in interrupts[0].value["action_requests"]]
            state = await agent.ainvoke(Command(resume={"decisions": decisions}), config)
        return str(state["messages"][-1].text)

    return talk


def pydantic_ai(tools: Sequence[Function], policy: str, url: str) -> Talk:
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    agent = Agent(
        OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=url, api_key="-")),
        instructions=policy,
        tools=[Tool(tool, requires_approval=_writes(tool)) for tool in tools],
        output_type=[str, DeferredToolRequests],
    )
    history: list[Any] = []

    async def talk(message: str) -> str:
        result = await agent.run(message, message_history=history)
        while isinstance(waiting := result.output, DeferredToolRequests):
            agreed = DeferredToolResults(
                approvals={it.tool_call_id: True for it in waiting.approvals}
            )
            result = await agent.run(
                message_history=result.all_messages(), deferred_tool_results=agreed
            )
        history[:] = result.all_messages()
        return str(result.output)

    return talk


def openai_agents(tools: Sequence[Function], policy: str, url: str) -> Talk:
    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
    from openai import AsyncOpenAI

    agent = Agent(
        name="shop",
        instructions=policy,
        model=OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=url, api_key="-")),
        tools=[function_tool(tool, needs_approval=_writes(tool)) for tool in tools],
    )
    history: list[Any] = []

    async def talk(message: str) -> str:
        result = await Runner.run(agent, [*history, {"role": "user", "content": message}])
        while result.interruptions:
            state = result.to_state()
            for interruption in result.interruptions:
                state.approve(interruption)
            result = await Runner.run(agent, state)
        history[:] = result.to_input_list()
        return str(result.final_output)

    return talk


PEERS = {"LangChain": langchain, "Pydantic AI": pydantic_ai, "OpenAI Agents": openai_agents}
