"""Idempotency keys. A key is bound to its thread at once, and to its turn when that is stored."""

from dataclasses import replace

from cuegraph.nodes.work.tree import digest
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.threads.database import Database
from cuegraph.threads.message import Message


async def claim_key(database: Database, message: Message, within: object) -> Message:
    """The message, addressed to the thread that its key was first used on.

    A key counts for one user, `within` the thread or the chat that they named, if any.
    """
    if message.idempotency_key is None:
        return message
    key = digest(message.user, within, message.idempotency_key)
    request = digest(message.text, message.reply_to, message.staff_action)
    upsert = """INSERT INTO cuegraph_keys VALUES (?, ?, ?, NULL)
        ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING request, thread"""
    [(first, thread)] = await database.transact(
        lambda sql: sql(upsert, key, request, message.thread), durable=False
    )
    if first != request:
        raise InvalidInputError("That idempotency key was used for another message. Use a new one.")
    return replace(message, thread=thread, request_key=key)
