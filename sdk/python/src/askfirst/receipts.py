"""Checks, in the service that acts, that a person approved exactly this call.

Needs the extra `receipts`.
"""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Any

import jwt

from . import _json
from ._errors import AskFirstError

__all__ = ["NO_USER", "BadReceipt", "Receipt", "Receipts"]


class _NoUser(Enum):
    NO_USER = "no user"


NO_USER = _NoUser.NO_USER
"""The `user` of a call that is nobody's. `None` is refused, since it may be an id that was lost."""

_Args = Mapping[str, Any] | str | bytes


class BadReceipt(Exception):
    """The receipt does not cover this call. Do not act, and reply with 403."""


@dataclass(frozen=True)
class Receipt:
    decision_id: str
    args: dict[str, Any]
    ref: str | None
    decided_by: dict[str, Any]


class Receipts:
    """Checks the receipts that `issuer` gave to the agent with the id `agent`, for `audience`.

    `spend` records a receipt's id in one atomic step, and gives `True` only if it was new. With
    `allow_rules`, a yes that no person gave counts too.
    """

    def __init__(
        self,
        *,
        issuer: str,
        agent: str,
        audience: str,
        spend: Callable[[str], bool | Awaitable[bool] | None],
        allow_rules: bool = False,
    ) -> None:
        for name, it in {"issuer": issuer, "agent": agent, "audience": audience}.items():
            if not _is_text(it):
                raise ValueError(f"Give the {name} that a receipt must name")
        self._issuer = issuer.strip().rstrip("/")
        if not self._issuer.lower().startswith(("http://", "https://")):
            raise ValueError("The issuer is askfirst's public address, with http:// or https://")
        if not callable(spend):
            raise ValueError("Give spend, a function that uses a receipt's id up")
        self._agent, self._audience = agent.strip(), audience.strip()
        self._spend, self._allow_rules = spend, allow_rules is True
        keys = f"{self._issuer}/.well-known/jwks.json"
        self._keys = jwt.PyJWKClient(keys, timeout=10, cooldown_duration=1)

    def verify(
        self, receipt: str | None, *, user: str | _NoUser, tool: str, args: _Args
    ) -> Receipt:
        """Spends the receipt if it covers this call. `args` is an object, or its JSON text.

        Raises `BadReceipt`, or `AskFirstError` if askfirst's keys cannot be fetched.
        """
        if inspect.iscoroutinefunction(self._spend):
            raise TypeError("With an async spend, use averify")
        checked = self._check(receipt, user, tool, args)
        return _if_new(checked, self._spend(checked.decision_id))

    async def averify(
        self, receipt: str | None, *, user: str | _NoUser, tool: str, args: _Args
    ) -> Receipt:
        """`verify` for asyncio. `spend` may be async."""
        checked = await asyncio.to_thread(self._check, receipt, user, tool, args)
        spent = self._spend(checked.decision_id)
        return _if_new(checked, await spent if inspect.isawaitable(spent) else spent)

    def _check(self, receipt: str | None, user: str | _NoUser, tool: str, args: _Args) -> Receipt:
        if user is not NO_USER and not _is_text(user):
            raise BadReceipt("Give the user that you act for, or NO_USER")
        claims = self._claims(receipt)
        call, decided_by = claims["call"], claims["decided_by"]
        if not (isinstance(call, dict) and isinstance(decided_by, dict) and claims["jti"]):
            raise BadReceipt("The token is not a receipt")
        if call.get("user") != (None if user is NO_USER else user):
            raise BadReceipt("The receipt is for another user")
        if not _is_text(tool) or call.get("tool") != tool:
            raise BadReceipt("The receipt is for another tool")
        try:
            approved = _exact(call["args"])
            given = _exact(args if isinstance(args, str | bytes) else _json.dumps(args))
        except (KeyError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            raise BadReceipt("The arguments are not JSON") from error
        if not isinstance(approved, dict) or approved != given:
            raise BadReceipt("The receipt is for other arguments")
        if decided_by.get("stage") not in ("person", "user") and not self._allow_rules:
            raise BadReceipt("No person approved this call")
        return Receipt(claims["jti"], _json.loads(call["args"]), call.get("ref"), decided_by)

    def _claims(self, receipt: str | None) -> dict[str, Any]:
        if not (isinstance(receipt, str) and receipt.strip()):
            raise BadReceipt("There is no receipt")
        try:
            return jwt.decode(
                receipt.strip(),
                self._keys.get_signing_key_from_jwt(receipt.strip()),
                algorithms=["ES256"],
                issuer=self._issuer,
                subject=self._agent,
                audience=self._audience,
                # A clock that is a second behind askfirst's must not refuse a fresh receipt.
                options={
                    "require": ["exp", "sub", "jti", "call", "decided_by"],
                    "verify_iat": False,
                },
            )
        except jwt.PyJWKClientConnectionError as error:
            why = f"askfirst's keys could not be fetched: {error}"
            raise AskFirstError(why, "unreachable") from error
        except (jwt.PyJWTError, ValueError) as error:
            raise BadReceipt(f"The receipt is not valid: {error}") from error


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _if_new(receipt: Receipt, was_new: object) -> Receipt:
    if was_new is not True:
        raise BadReceipt("The receipt was already spent, or spend did not give True")
    return receipt


def _exact(text: str | bytes) -> Any:
    """JSON to compare. Each number is boxed, since Python takes `True` for 1."""

    def number(digits: str) -> tuple[Decimal]:
        return (Decimal(digits),)

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            raise ValueError("A key appears twice")
        return fields

    return json.loads(text, parse_int=number, parse_float=number, object_pairs_hook=unique)
