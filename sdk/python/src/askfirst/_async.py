"""The client for asyncio. It mirrors the one that blocks."""

import asyncio
import copy
import functools
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Generic, Literal, ParamSpec, Self, TypeVar, Unpack, cast, overload

import httpx

from ._errors import NotApproved
from ._function import Function, acting_on, find, register
from ._protocol import Exchange, Protocol, Received, whose_of
from ._types import Ask, Callback, Options, Reply, Result, State, ToolOptions, Whose

P = ParamSpec("P")
R = TypeVar("R")


class AsyncAskFirst:
    """One agent's client.

    What is not given comes from ASKFIRST_URL, ASKFIRST_KEY and ASKFIRST_CALLBACK_SECRET. `on_ask`
    gets each open ask, to pass its link on; by default the link is printed on stderr.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        callback_secret: str | None = None,
        retries: int = 4,
        on_ask: Callable[[Ask], object] | None = None,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        self._protocol = Protocol(url, key, callback_secret, retries, on_ask)
        self._http = http or httpx.AsyncClient()
        self._functions: dict[str, Function[Any]] = {}

    async def ask(
        self,
        tool: str,
        args: Mapping[str, Any],
        *,
        wait: float | None = None,
        **options: Unpack[ToolOptions],
    ) -> Reply:
        """Asks to run a tool, and waits until the ask ends, or for `wait` seconds."""
        call = {**options, "kind": "tool", "tool": tool, "args": args}
        return await self._drive(self._protocol.ask(call, wait))

    async def question(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        form: Mapping[str, Any] | None = None,
        answered_by: Literal["user"] | None = None,
        wait: float | None = None,
        **options: Unpack[Options],
    ) -> Reply:
        """Asks a question. The reply has its `answer`, or the `values` of its `form`."""
        call = {
            **options,
            "kind": "question",
            "question": question,
            "choices": choices,
            "form": form,
            "answered_by": answered_by,
        }
        return await self._drive(self._protocol.ask(call, wait))

    @overload
    def guard(self, function: Callable[P, Awaitable[R]], /) -> "AsyncGuarded[P, R]": ...

    @overload
    def guard(
        self, /, *, name: str | None = None, **options: Unpack[ToolOptions]
    ) -> "Callable[[Callable[P, Awaitable[R]]], AsyncGuarded[P, R]]": ...

    def guard(
        self, function: Any = None, /, *, name: str | None = None, **options: Unpack[ToolOptions]
    ) -> Any:
        """Makes a function run only on a yes, with the approved arguments, and report back."""

        def decorate(run: Callable[P, Awaitable[R]]) -> AsyncGuarded[P, R]:
            if not inspect.iscoroutinefunction(run):
                raise TypeError("Guard a function that is not async with AskFirst")
            described = Function[Awaitable[R]](run, name, options)
            register(self._functions, described)
            guarded = AsyncGuarded[P, R](self, described)
            functools.update_wrapper(guarded, run)
            return guarded

        return decorate if function is None else decorate(function)

    async def resume(self, body: bytes | str, headers: Mapping[str, str]) -> Result[Any]:
        """Handles a callback: picks the answer up, and on a yes runs the guarded function.

        Raises `BadCallback`, or whatever the function raised, or `AskFirstError` if askfirst
        should call again.
        """
        ask_id = self.verify(body, headers).id
        found = find(self._functions, await self._drive(self._protocol.look(ask_id)))
        if isinstance(found, Reply):
            return Result(found)
        tool, whose = (found.name, found.whose) if found else (None, Whose())
        reply = await self._drive(self._protocol.claim(ask_id, tool, whose))
        return await self._run(found, reply) if found else Result(reply)

    def verify(self, body: bytes | str, headers: Mapping[str, str]) -> Callback:
        """Reads a callback's raw body. Raises `BadCallback` if it is forged, replayed or stale."""
        return self._protocol.verify(body, headers)

    async def pickup(
        self,
        ask_id: str,
        *,
        tool: str | None = None,
        wait: float | None = 0,
        **whose: Unpack[Whose],
    ) -> Reply:
        """Picks an answer up. Name the `tool` and `user`, and a yes for any other is refused."""
        return await self._drive(self._protocol.pickup(ask_id, tool, whose_of(whose), wait))

    async def state(self, ask_id: str) -> State:
        """Looks at an ask, and picks nothing up. Raises `AskFirstError`."""
        return await self._drive(self._protocol.state(ask_id))

    async def cancel(self, ask_id: str) -> None:
        """Closes an ask that has not been picked up. Raises `AskFirstError`."""
        await self._drive(self._protocol.cancel(ask_id))

    async def report(self, reply: Reply, failure: BaseException | str | None = None) -> bool:
        """Records how an approved call went. If it cannot, it logs why and gives false."""
        return await self._drive(self._protocol.report(reply, failure))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, function: Function[Awaitable[R]], reply: Reply) -> Result[R]:
        if not reply.approved:
            return Result(reply)
        try:
            with acting_on(reply):
                value = await function.run(reply.args)
        except Exception as failure:
            await self.report(reply, failure)
            raise
        await self.report(reply)
        return Result(reply, ran=True, value=value)

    async def _drive(self, exchange: Exchange[R]) -> R:
        return await drive(self._http, exchange)


async def drive(http: httpx.AsyncClient, exchange: Exchange[R]) -> R:
    received: Received = None
    while True:
        try:
            step = exchange.send(received)
        except StopIteration as end:
            return cast(R, end.value)
        if not isinstance(step, httpx.Request):
            await asyncio.sleep(step)
            continue
        try:
            received = await http.send(step, follow_redirects=False)
        except httpx.HTTPError as error:
            received = error


class AsyncGuarded(Generic[P, R]):
    """A function that runs only on a yes."""

    def __init__(self, client: AsyncAskFirst, function: Function[Awaitable[R]]) -> None:
        self._client = client
        self._function = function
        self._options: ToolOptions = {}

    async def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Asks, waits, and runs. Raises `NotApproved` for anything but a yes."""
        result = await self._attempt(args, kwargs, wait=None)
        if not result.ran:
            raise NotApproved(result.reply) from result.reply.error
        return cast(R, result.value)

    async def start(self, /, *args: P.args, **kwargs: P.kwargs) -> Result[R]:
        """Asks without waiting. It runs now if no person is needed, or else later, in `resume`."""
        return await self._attempt(args, kwargs, wait=0)

    async def pickup(
        self, ask_id: str, *, wait: float | None = 0, **whose: Unpack[Whose]
    ) -> Result[R]:
        """Runs it if that ask is about this function, and has a yes waiting."""
        whose = whose_of({**self._function.whose, **self._options, **whose})
        reply = await self._client.pickup(ask_id, tool=self._function.name, wait=wait, **whose)
        return await self._client._run(self._function, reply)

    def options(self, **options: Unpack[ToolOptions]) -> Self:
        """The same function with more options, such as one call's `ref`."""
        changed = copy.copy(self)
        changed._options = {**self._options, **options}
        return changed

    async def _attempt(self, args: Any, kwargs: Any, wait: float | None) -> Result[R]:
        client, call = self._client, self._function.call(args, kwargs, self._options)
        return await client._run(
            self._function, await client._drive(client._protocol.ask(call, wait))
        )
