"""LangChain's agent on a dialogue's tools, with its middleware to have each write approved."""

from collections.abc import Callable
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelCallLimitMiddleware
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel

from benchmarks.accuracy.dialogues import LAST_YES, TODAY, Dialogue, Intent, Json
from cuegraph import LlmOptions, Reply, Usage

_DATE = f"Today is {TODAY:%A, %Y-%m-%d}. Write dates as YYYY-MM-DD and times as HH:MM."
PROMPTS = {
    "careful": f"""You are a helpful assistant. {_DATE} Use the tools to serve the user. Ask for \
any required value that the user has not given, and never guess one. Keep your replies short.""",
    "eager": f"""You serve the user by calling tools. {_DATE} As soon as you know a tool's \
required values, call it. Never ask about optional values, and never ask for a confirmation: the \
system does that. If a required value is missing, ask for it in one sentence. Nothing is found or \
booked unless you call a tool.""",
    "shown": f"""You are a function-calling agent. {_DATE} Reply in one of two ways.
1. If the conversation holds all the required values of a tool, reply with nothing but the call:
<tool_call>
{{"name": "tool_name", "arguments": {{"field": "value"}}}}
</tool_call>
Pass every value that the user gave in any message, and no other. If they add or change a value, \
call the tool again.
2. Otherwise ask for the missing required values, in one short sentence.""",
}
PROMPTS["forced"] = PROMPTS["eager"]  # and a reply is a tool too, so the server enforces the form
MOST_CALLS = 4  # in a turn

Handlers = Callable[[Intent], Callable[[Json], Any]]


class ReplyToUser(BaseModel):
    """Ask the user for a missing value, or tell them what a tool returned."""

    text: str


class Peer:
    """One conversation. The data's labels press the approval's buttons for the user.

    A write is approved by a yes just before or after it. Any other reply rejects it, with that
    reply as the reason.
    """

    def __init__(
        self, dialogue: Dialogue, handler_of: Handlers, model: LlmOptions, prompt: str
    ) -> None:
        chat = ChatOpenAI(
            model=model.model,
            base_url=model.base_url,
            api_key=model.api_key,
            max_tokens=model.max_tokens,
            timeout=model.timeout,
            temperature=0,
        )
        self._agent = create_agent(
            chat,
            [_tool(it, handler_of(it)) for it in dialogue.tools],
            system_prompt=PROMPTS[prompt],
            middleware=[
                HumanInTheLoopMiddleware({it.name: it.writes for it in dialogue.tools}),
                ModelCallLimitMiddleware(run_limit=MOST_CALLS),
            ],
            response_format=ToolStrategy(ReplyToUser) if prompt == "forced" else None,
            checkpointer=InMemorySaver(),
        )
        self._dialogue = dialogue
        self._messages: list[Any] = []
        self._waiting: list[Json] = []

    async def ask(self, message: str) -> Reply:
        agrees = message == LAST_YES or message in self._dialogue.yeses
        before = len(self._messages)
        if not self._waiting:
            await self._run({"messages": [("user", message)]})
            if self._waiting and agrees:
                await self._decide({"type": "approve"})
        elif agrees:
            await self._decide({"type": "approve"})
        else:
            await self._decide({"type": "reject", "message": f"Not run. The user said: {message}"})
        return Reply(
            thread=self._dialogue.name,
            status="asking" if self._waiting else "answered",
            text=str(self._waiting or self._messages[-1].text),
            usage=_usage(self._messages[before:]),
        )

    async def _decide(self, decision: Json) -> None:
        await self._run(Command(resume={"decisions": [decision] * len(self._waiting)}))

    async def _run(self, given: Any) -> None:
        state = await self._agent.ainvoke(given, {"configurable": {"thread_id": "only"}})
        self._messages = state["messages"]
        interrupts = state.get("__interrupt__", ())
        self._waiting = [call for it in interrupts for call in it.value["action_requests"]]


def _tool(intent: Intent, handle: Callable[[Json], Any]) -> StructuredTool:
    async def run(**arguments: Any) -> Any:
        return await handle(arguments) or "Nothing was found."

    return StructuredTool(
        name=intent.name, description=intent.description, args_schema=intent.schema, coroutine=run
    )


def _usage(messages: list[Any]) -> Usage:
    used = [it.usage_metadata for it in messages if isinstance(it, AIMessage) and it.usage_metadata]
    return Usage(
        model_calls=len(used),
        input_tokens=sum(it["input_tokens"] for it in used),
        output_tokens=sum(it["output_tokens"] for it in used),
        cached_tokens=sum(it.get("input_token_details", {}).get("cache_read", 0) for it in used),
    )
