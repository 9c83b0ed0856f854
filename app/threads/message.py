"""What starts a turn."""

from dataclasses import dataclass, field

from cuegraph.state.context import StaffAction
from cuegraph.state.preferences import Preferences
from cuegraph.threads.records import Approval, RunningTurn


@dataclass(frozen=True, kw_only=True)
class Message:
    text: str
    thread: str
    user: str | None
    reply_to: str | None = None
    seen: int | None = None  # how many of the thread's turns its writer had seen
    preferences: Preferences = field(default_factory=Preferences)
    staff_action: StaffAction | None = None
    deciding: Approval | None = None  # as staff saw it
    confirms_writes: bool = False
    idempotency_key: str | None = None  # as the caller gave it
    request_key: str | None = None  # as `claim_key` stores it

    @property
    def as_running(self) -> RunningTurn | None:
        """What the user's other clients may know of it before it is stored."""
        return None if self.staff_action else RunningTurn(self.text, self.idempotency_key)
