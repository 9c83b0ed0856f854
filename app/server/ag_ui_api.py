"""The AG-UI protocol: a run is a turn, and a question is an interrupt that the next run resumes."""

from collections import Counter
from typing import Any
from uuid import uuid4

from ag_ui import core as ag_ui
from ag_ui.encoder import EventEncoder
from fastapi import APIRouter, Depends, Response
from pydantic import Field, model_validator

from cuegraph.assistant import Assistant
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.runtime.text import well_formed
from cuegraph.server import schemas
from cuegraph.server.capacity import Capacity
from cuegraph.server.guards import require_json
from cuegraph.server.openai_api import MAX_BODY_BYTES
from cuegraph.server.turns import IdempotencyKey, TurnResponse
from cuegraph.state.events import (
    Event,
    TextDelta,
    ToolFinished,
    ToolStarted,
    TurnFinished,
    TurnStarted,
)
from cuegraph.state.questions import Question
from cuegraph.state.reply import Reply

PARTS = 256

_encoder = EventEncoder()


class Run(ag_ui.RunAgentInput):
    """The server keeps the thread, so earlier messages, tools, state and context are ignored."""

    run_id: str = Field(max_length=4096)
    resume: list[ag_ui.ResumeEntry] | None = Field(None, max_length=1)  # one question is open
    forwarded_props: schemas.Preferences | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_what_is_ignored(cls, body: Any) -> Any:
        """Keeps only the last message. Validating thousands of unread ones would take long."""
        if not (isinstance(body, dict) and isinstance(body.get("messages"), list)):
            raise ValueError("A run must be an object with a list of messages")
        last = [it for it in body["messages"][-1:] if isinstance(it, dict)]
        new = [it for it in last if it.get("role") == "user"]
        if any(isinstance(parts := it.get("content"), list) and len(parts) > PARTS for it in new):
            raise ValueError(f"A message may have {PARTS} parts")
        return body | {"messages": new, "tools": None, "context": None}

    @property
    def new_message(self) -> ag_ui.UserMessage | None:
        return next((it for it in self.messages if isinstance(it, ag_ui.UserMessage)), None)


class RunEvents:
    """A turn as one text message, with a step for each tool that runs."""

    streams = True

    def __init__(self, run: Run) -> None:
        self._ids: dict[str, Any] = {"thread_id": run.thread_id, "run_id": well_formed(run.run_id)}
        self._message = uuid4().hex
        self._running: Counter[str] = Counter()  # the protocol has one step of a name at a time

    def whole(self, reply: Reply) -> Any:
        return schemas.plain(schemas.Reply.of(reply))

    def event(self, event: Event) -> bytes:
        return "".join(map(_encoder.encode, self._translated(event))).encode()

    def error(self, body: schemas.ErrorBody) -> bytes:
        failure = ag_ui.RunErrorEvent(message=body.error.message, code=body.error.code)
        return _encoder.encode(failure).encode()

    def _translated(self, event: Event) -> list[ag_ui.BaseEvent]:
        match event:
            case TurnStarted():
                return [
                    ag_ui.RunStartedEvent(**self._ids, protocol_version=ag_ui.PROTOCOL_VERSION),
                    ag_ui.TextMessageStartEvent(message_id=self._message, role="assistant"),
                ]
            case TextDelta(text):
                delta = well_formed(text)
                return [ag_ui.TextMessageContentEvent(message_id=self._message, delta=delta)]
            case ToolStarted(tool):
                self._running[tool] += 1
                if self._running[tool] == 1:
                    return [ag_ui.StepStartedEvent(step_name=tool)]
            case ToolFinished(step) if self._running[step.tool]:
                self._running[step.tool] -= 1
                if not self._running[step.tool]:
                    return [ag_ui.StepFinishedEvent(step_name=step.tool)]
            case TurnFinished(reply):
                return [
                    *(ag_ui.StepFinishedEvent(step_name=tool) for tool in +self._running),
                    ag_ui.TextMessageEndEvent(message_id=self._message),
                    ag_ui.RunFinishedEvent(
                        **self._ids, outcome=_outcome(reply), result=self.whole(reply)
                    ),
                ]
        return []


def add_ag_ui_api(api: APIRouter, assistant: Assistant, caller: Any, capacity: Capacity) -> None:
    @api.post(
        "/ag-ui",
        responses={200: {"content": {"text/event-stream": {}}}},
        dependencies=[Depends(require_json)],
        max_body_size=MAX_BODY_BYTES,
    )
    async def run_agent(
        run: Run, idempotency_key: IdempotencyKey = None, user: str | None = caller
    ) -> Response:
        """Take a turn on `threadId`. Only `resume` answers a question."""
        options = run.forwarded_props.model_dump() if run.forwarded_props else {}
        if run.resume:
            text = await _answer(run, run.resume[0], assistant, user)
            options |= {"reply_to": run.resume[0].interrupt_id, "idempotency_key": idempotency_key}
        elif message := run.new_message:
            text = _text_of(message)
            options |= {"seen": 0, "idempotency_key": idempotency_key or message.id}
        else:
            raise InvalidInputError("The last message must be the user's, unless the run resumes.")
        events = assistant.stream(text, thread=run.thread_id, user=user, **options)
        slot = capacity.taken_by(user)
        return TurnResponse(events, RunEvents(run), slot, outlives_client=bool(idempotency_key))


async def _answer(
    run: Run, resume: ag_ui.ResumeEntry, assistant: Assistant, user: str | None
) -> str:
    """The words that a resume stands for."""
    payload = resume.payload
    if isinstance(payload, dict) and isinstance(payload.get("approved"), bool):
        payload = payload["approved"] if len(payload) == 1 else payload  # edits are no plain yes
    if resume.status == "resolved" and not isinstance(payload, bool):
        if payload is None:
            raise InvalidInputError("A resolved interrupt needs its answer as the payload.")
        return payload if isinstance(payload, str) else schemas.to_json(payload).decode()

    asked = (turn.reply.question for turn in await assistant.history(run.thread_id, user=user))
    question = next((it for it in asked if it and it.id == resume.interrupt_id), None)
    if resume.status == "resolved":
        return _yes_or_no(question, payload) or str(payload).lower()
    never_mind = assistant.phrases().page["never_mind"]
    if message := run.new_message:  # the client must cancel an interrupt to send anything else
        return f"{never_mind} {_text_of(message)}"
    return _yes_or_no(question, False) or never_mind


def _yes_or_no(question: Question | None, agrees: object) -> str | None:
    """A confirmation's own word, which takes no model call."""
    return question.options[0 if agrees else 1] if question and question.field is None else None


def _text_of(message: ag_ui.UserMessage) -> str:
    if isinstance(message.content, str):
        return message.content
    texts = [part.text for part in message.content if isinstance(part, ag_ui.TextPart)]
    if len(texts) < len(message.content):
        raise InvalidInputError("This assistant reads text only.")
    return "\n".join(texts)


def _outcome(reply: Reply) -> ag_ui.RunFinishedOutcome:
    if question := reply.question:
        confirms = question.field is None
        interrupt = ag_ui.Interrupt(
            id=question.id,
            reason="confirmation" if confirms else "input_required",
            message=well_formed(question.text),
            response_schema={"type": "boolean" if confirms else "string"},
            metadata={"options": schemas.plain(question.options)},
        )
        return ag_ui.RunFinishedInterruptOutcome(interrupts=[interrupt])
    if reply.status == "cancelled":
        return ag_ui.RunFinishedCancelledOutcome()
    return ag_ui.RunFinishedSuccessOutcome()
