"""What is said to a model: messages, with their attachments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from cuegraph.ai.attachments import AgentDocument, AgentImage, File
from cuegraph.runtime.errors import InvalidInputError

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

type Json = dict[str, Any]
type Message = UserMessage | BaseMessage | Json
type Prompt = str | UserMessage | Sequence[Message]


@dataclass(frozen=True)
class UserMessage:
    """Text with images and documents. Each method returns a longer message."""

    parts: tuple[str | AgentImage | AgentDocument, ...] = ()

    def text(self, text: str) -> Self:
        return replace(self, parts=(*self.parts, text))

    def image(self, image: AgentImage | File) -> Self:
        part = image if isinstance(image, AgentImage) else AgentImage.from_file(image)
        return replace(self, parts=(*self.parts, part))

    def document(self, document: AgentDocument | File) -> Self:
        part = (
            document if isinstance(document, AgentDocument) else AgentDocument.from_file(document)
        )
        return replace(self, parts=(*self.parts, part))

    def build(self) -> Self:
        """Ends a chain for those used to builders. The message is usable without it."""
        return self

    @property
    def has_pdf(self) -> bool:
        return any(isinstance(part, AgentDocument) and part.is_pdf for part in self.parts)

    async def rendered(self, *, pdf_as_file: bool) -> Json:
        parts: list[Json] = []
        for part in self.parts:
            if isinstance(part, str):
                parts.append({"type": "text", "text": part})
            elif isinstance(part, AgentImage) or (part.is_pdf and pdf_as_file):
                parts.append(part.as_part())
            else:
                parts.append(await part.as_text_part())
        if all(part["type"] == "text" for part in parts):  # some servers take only a string
            return user("\n\n".join(part["text"] for part in parts))
        return {"role": "user", "content": parts}


def user_message(text: str = "") -> UserMessage:
    """Start a message: `user_message().document("report.pdf")`."""
    return UserMessage((text,) if text else ())


def multimodal(text: str, *images: AgentImage | File) -> UserMessage:
    """A message of text and images. Add a document with `.document(...)`."""
    message = user_message(text)
    for image in images:
        message = message.image(image)
    return message


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def assistant(text: str) -> Json:
    return {"role": "assistant", "content": text}


def text_of(message: Message) -> str:
    if isinstance(message, UserMessage):
        return "\n\n".join(part for part in message.parts if isinstance(part, str))
    content = message.get("content") if isinstance(message, dict) else message.content
    if isinstance(content, list):
        return "".join(part if isinstance(part, str) else part.get("text", "") for part in content)
    return content or ""


def with_one_system_message(context: Iterable[str], messages: Iterable[Message]) -> list[Message]:
    """Many chat templates take a system message only once, and only at the start."""
    texts, rest = list(context), []
    for message in messages:
        if _role(message) == "system":
            texts.append(text_of(message))
        else:
            rest.append(message)
    if not rest:
        raise InvalidInputError("The prompt is empty.")
    system = "\n\n".join(filter(None, texts))
    return [{"role": "system", "content": system}, *rest] if system else rest


def _role(message: Message) -> str | None:
    if isinstance(message, UserMessage):
        return "user"
    return message.get("role") if isinstance(message, dict) else message.type


def with_prompt(earlier: Sequence[Message], attached: UserMessage, prompt: Prompt) -> list[Message]:
    """The conversation to send. Attachments join the prompt, since some templates need turns."""
    messages, parts = list(earlier), attached.parts
    if not isinstance(prompt, str | UserMessage):
        return [*messages, *([attached] if parts else []), *prompt]
    if messages and isinstance(last := messages[-1], UserMessage):
        messages, parts = messages[:-1], (*last.parts, *parts)
    if isinstance(prompt, UserMessage):
        parts = (*parts, *prompt.parts)
    elif prompt.strip():
        if not parts:
            return [*messages, user(prompt)]
        parts = (*parts, prompt)
    return [*messages, UserMessage(parts)] if parts else messages
