"""The model's own tool calling: the prompt that it was trained on, with OpenAI function schemas."""

import json
import re
from functools import partial

from benchmarks.accuracy.routing_cases import Problem
from cuegraph.ai import PromptRunner, ToolCall
from cuegraph.runtime.budget import Usage
from cuegraph.state.questions import Question
from cuegraph.state.reply import Reply
from cuegraph.state.steps import Step

# Quoted from the model card of HuggingFaceTB/SmolLM2-1.7B-Instruct (Apache-2.0).
TRAINED_PROMPT = """\
You are an expert in composing functions. You are given a question and \
a set of possible functions.\x20
Based on the question, you will need to make one or more function/tool calls \
to achieve the purpose.\x20
If none of the functions can be used, point it out and refuse to answer.\x20
If the given question lacks the parameters required by the function, also point it out.

You have access to the following tools:
<tools>TOOLS</tools>

The output MUST strictly adhere to the following format, and NO other text MUST be included.
The example format is as follows. Please make sure the parameter type is correct. \
If no function call is needed, please make the tool calls an empty list '[]'.
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},
... (more tool calls as required)
]</tool_call>"""
_POINTS_OUT_A_GAP = re.compile(r"\b(lacks?|missing|provide|specify)\b", re.IGNORECASE)


def _prompt(problem: Problem) -> list[dict[str, str]]:
    tools = [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
            },
        }
        for tool in problem.tools
    ]
    return [
        {"role": "system", "content": TRAINED_PROMPT.replace("TOOLS", json.dumps(tools))},
        {"role": "user", "content": problem.case.message},
    ]


async def respond(runner: PromptRunner, problem: Problem) -> Reply:
    """What a plain tool loop would do with the model's first reply."""
    completion = await runner.complete(_prompt(problem), temperature=0, max_tokens=512)
    usage = Usage(1, completion.input_tokens, completion.output_tokens, completion.cached_tokens)
    reply = partial(Reply, thread=problem.case.id, text=completion.text, usage=usage)
    tools = {tool.name: tool for tool in problem.tools}
    calls = [call for call in _calls(completion.text) if call.name in tools]
    if not calls:
        asks = problem.case.asks
        if asks and _POINTS_OUT_A_GAP.search(completion.text):
            # Its prose names no tool, so it gets the benefit of the doubt.
            return reply(status="asking", question=Question("", "", asks.tool, "", []))
        return reply(status="declined")

    steps, question = [], None
    for call in calls:
        required = tools[call.name].parameters.get("required", ())
        if missing := [name for name in required if call.arguments.get(name) in (None, "")]:
            question = Question("", "", call.name, missing[0], [])
        else:
            steps.append(Step(call.name, call.arguments, "ok", priority=0, started=0, seconds=0))
    return reply(status="asking" if question else "answered", question=question, steps=steps)


def _calls(text: str) -> list[ToolCall]:
    try:
        calls, _ = json.JSONDecoder().raw_decode(text, text.index("["))
        return [ToolCall(call["name"], dict(call.get("arguments", {}))) for call in calls]
    except (ValueError, KeyError, TypeError):
        return []
