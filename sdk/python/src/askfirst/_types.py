"""What is sent and received. The names are those of the server's /openapi.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

from ._errors import AskFirstError

R_co = TypeVar("R_co", covariant=True)

Status = Literal[
    "approved",
    "awaiting_approval",
    "declined",
    "rejected",
    "halted",
    "answered",
    "expired",
    "closed",
    "no_opinion",
    "error",
]
"""The server's statuses, and `error` for a request that got no decision."""

State = Literal["open", "answered", "picked_up", "expired", "closed"]


class Fact(TypedDict):
    label: str
    value: str
    url: NotRequired[str]


class Whose(TypedDict, total=False):
    """Whose call it is."""

    user: str
    """Your own id for whoever the agent works for. `None` or a blank is refused."""


class _Common(TypedDict, total=False):
    title: str
    """A line for people, under what the agent asks to do."""
    context: Sequence[Fact]
    """Read-only facts for the card."""
    justification: str
    ref: str
    """A ticket or thread. The card shows it, and the callback echoes it."""
    session: str
    """The agent's conversation. The same call from another one is another ask."""
    session_title: str
    """What people call that conversation."""
    any_session: bool
    """All sessions are one person's, so the same call from any of them takes the answer."""
    metadata: Any
    """Up to 4 KiB of your own JSON. Replies and the callback echo it."""
    call_id: str
    ttl: float
    """Seconds that the ask stays open; a day if absent."""
    unattended: bool
    """Nobody is there: what would be asked is declined."""


class Options(_Common, Whose):
    """What any ask may have."""


class AnyUsersToolOptions(_Common, total=False):
    """`ToolOptions` without `user`, for an adapter that learns it from each run."""

    editable: bool
    """The person may change the arguments."""
    args_schema: Any
    """A JSON Schema that an edit must fit."""
    remember: bool
    """If false, the card offers no standing answer."""
    audience: str
    """The service that will act on the call. A yes then has a `receipt` for it."""
    description: str
    annotations: Any
    version: str


class ToolOptions(AnyUsersToolOptions, Options):
    """What an ask to run a tool may have."""


@dataclass(frozen=True)
class Ask:
    """An open ask."""

    id: str
    url: str
    """The link to give to a person."""
    expires_at: str
    waits_for_user: bool = False
    """The call's own `user` is to answer, with a pass. The link is then only for staff."""


@dataclass(frozen=True)
class Reply:
    """A decision. It is true only for a yes, or for the answer to a question."""

    status: Status
    message: str
    """What to do next, written for the agent's model."""
    ask: Ask | None = None
    """The ask, while it is open."""
    ask_id: str | None = None
    decision_id: str | None = None
    decided_by: Any = None
    tool: str | None = None
    args: Any = None
    """What to run with. The person may have `edited` them."""
    edited: bool = False
    note: str | None = None
    answer: str | None = None
    values: Any = None
    """The answer to a form."""
    metadata: Any = None
    result: Any = None
    """What the vendor replied, for a tool of the toolbox."""
    error: AskFirstError | None = None
    user: str | None = None
    receipt: str | None = None
    """Signed proof of the yes, for the call's `audience`."""

    @property
    def approved(self) -> bool:
        """The only go."""
        return self.status == "approved"

    @property
    def waiting(self) -> bool:
        return self.status == "awaiting_approval"

    def __bool__(self) -> bool:
        return self.status in ("approved", "answered")


@dataclass(frozen=True)
class Result(Generic[R_co]):
    """What came of a guarded call. It is true if the function ran."""

    reply: Reply
    ran: bool = False
    value: R_co | None = None
    """What the function returned."""

    def __bool__(self) -> bool:
        return self.ran


@dataclass(frozen=True)
class Callback:
    """Word that an ask was answered or has ended. It holds no answer, and is never a go."""

    type: Literal["ask.answered", "ask.expired", "ask.closed"]
    id: str
    """The ask's id."""
    state: State
    ref: str | None = None
    session: str | None = None
    metadata: Any = None
    user: str | None = None


def known_fields(shape: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out what a later server may have added."""
    return {name: given[name] for name in shape.__dataclass_fields__ if name in given}
