from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._types import Reply


class AskFirstError(Exception):
    """askfirst refused a request, could not be reached, or sent what cannot be read."""

    def __init__(self, message: str, code: str = "", status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        """The API's code, such as `unauthorized`; or `unreachable`, `bad_reply` and the like."""
        self.status = status
        """The HTTP status, if there was one."""

    @property
    def is_passing(self) -> bool:
        """Whether the same request may work a little later."""
        if self.code == "paused":
            return False  # A pause lasts until an admin ends it.
        return self.code == "unreachable" or self.status in (429, 502, 503, 504)


class BadCallback(Exception):
    """A callback is forged, replayed, stale or malformed. Reply with 401."""


class NotApproved(Exception):
    """A guarded function did not run. The text is written for the agent's model."""

    def __init__(self, reply: "Reply") -> None:
        super().__init__(reply)
        self.reply = reply

    def __str__(self) -> str:
        return self.reply.message
