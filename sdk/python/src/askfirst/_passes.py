"""Passes, with which your application's own users answer. This runs in your backend."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx

from . import _async, _sync
from ._errors import AskFirstError
from ._protocol import Exchange, Protocol, setting
from ._types import known_fields


@dataclass(frozen=True)
class Pass:
    """Whoever has its `token` or `url` can answer as the user, so keep both from the agent."""

    token: str = field(repr=False)
    url: str = field(repr=False)
    expires_at: str


class _Vouching:
    def __init__(self, url: str | None, key: str | None, retries: int) -> None:
        if not (key := setting(key, "ASKFIRST_VOUCH_KEY")):
            raise ValueError("Give a key that vouches as key or in ASKFIRST_VOUCH_KEY")
        self._protocol = Protocol(url, key, None, retries, None)

    def create(self, user: str, ask_id: str | None, seconds: float | None) -> Exchange[Pass]:
        body = {"user": _checked(user), "ask_id": ask_id, "seconds": seconds}
        made = yield from self._protocol.send("POST", "/v1/user-passes", body)
        return Pass(**known_fields(Pass, made))

    def revoke(self, user: str) -> Exchange[None]:
        path = f"/v1/user-passes?user={quote(_checked(user), safe='')}"
        yield from self._protocol.send("DELETE", path)


def _checked(user: Any) -> str:
    if isinstance(user, str) and user.strip():
        return user
    raise AskFirstError(f"`user` must be the user's id as text, and is {user!r}.", "invalid")


class Passes:
    """What is not given comes from ASKFIRST_URL and ASKFIRST_VOUCH_KEY.

    Take each `user` from your own sign-in, and never from a request's body or a message.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 4,
        http: httpx.Client | None = None,
    ) -> None:
        self._vouching = _Vouching(url, key, retries)
        self._http = http or httpx.Client()

    def create(self, user: str, *, ask_id: str | None = None, seconds: float | None = None) -> Pass:
        """Raises `AskFirstError`, with the status 404 if the ask is not this user's to answer."""
        return _sync.drive(self._http, self._vouching.create(user, ask_id, seconds))

    def revoke(self, user: str) -> None:
        """Ends all of the user's passes, as when they sign out."""
        _sync.drive(self._http, self._vouching.revoke(user))


class AsyncPasses:
    """`Passes`, for asyncio."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 4,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        self._vouching = _Vouching(url, key, retries)
        self._http = http or httpx.AsyncClient()

    async def create(
        self, user: str, *, ask_id: str | None = None, seconds: float | None = None
    ) -> Pass:
        return await _async.drive(self._http, self._vouching.create(user, ask_id, seconds))

    async def revoke(self, user: str) -> None:
        await _async.drive(self._http, self._vouching.revoke(user))
