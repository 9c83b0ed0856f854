"""The parameters with which a request names an item, or a page of a list."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Path, Query
from pydantic import AwareDatetime

from cuegraph.assistant import ID_CHARS
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.threads.listing import Place

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


async def _place(
    after_at: Annotated[AwareDatetime | None, Query(description="The last item's `at`.")] = None,
    after_id: Annotated[str, Query(description="The last item's `id`.")] = "",
) -> Place | None:
    if after_at is None:
        return None
    if not (_EARLIEST <= after_at <= _LATEST and after_id.isprintable()):
        raise InvalidInputError("after_at and after_id must be those of a listed item.")
    return Place(after_at, after_id)


Id = Annotated[str, Path(min_length=1, max_length=ID_CHARS)]
After = Annotated[Place | None, Depends(_place)]
Limit = Annotated[int, Query(ge=1, le=200)]
Offset = Annotated[int, Query(ge=0)]
AfterTurn = Annotated[int, Query(ge=0, description="How many turns you have.")]
