"""The client for code that blocks."""

import copy
import functools
import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Literal, ParamSpec, Self, TypeVar, Unpack, cast, overload

import httpx

from ._errors import NotApproved
from ._function import Function, acting_on, find, register
from ._protocol import Exchange, Protocol, Received, whose_of
from ._types import Ask, Callback, Options, Reply, Result, State, ToolOptions, Whose

P = ParamSpec("P")
R = TypeVar("R")


class AskFirst:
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
        http: httpx.Client | None = None,
    ) -> None:
        self._protocol = Protocol(url, key, callback_secret, retries, on_ask)
        self._http = http or httpx.Client()
        self._functions: dict[str, Function[Any]] = {}

    def ask(
        self,
        tool: str,
        args: Mapping[str, Any],
        *,
        wait: float | None = None,
        **options: Unpack[ToolOptions],
    ) -> Reply:
        """Asks to run a tool, and waits until the ask ends, or for `wait` seconds."""
        call = {**options, "kind": "tool", "tool": tool, "args": args}
        return self._drive(self._protocol.ask(call, wait))

    def question(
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
        return self._drive(self._protocol.ask(call, wait))

    @overload
    def guard(self, function: Callable[P, R], /) -> "Guarded[P, R]": ...

    @overload
    def guard(
        self, /, *, name: str | None = None, **options: Unpack[ToolOptions]
    ) -> "Callable[[Callable[P, R]], Guarded[P, R]]": ...

    def guard(
        self, function: Any = None, /, *, name: str | None = None, **options: Unpack[ToolOptions]
    ) -> Any:
        """Makes a function run only on a yes, with the approved arguments, and report back."""

        def decorate(run: Callable[P, R]) -> Guarded[P, R]:
            if inspect.iscoroutinefunction(run):
                raise TypeError("Guard an async function with AsyncAskFirst")
            described = Function(run, name, options)
            register(self._functions, described)
            guarded = Guarded[P, R](self, described)
            functools.update_wrapper(guarded, run)
            return guarded

        return decorate if function is None else decorate(function)

    def resume(self, body: bytes | str, headers: Mapping[str, str]) -> Result[Any]:
        """Handles a callback: picks the answer up, and on a yes runs the guarded function.

        Raises `BadCallback`, or whatever the function raised, or `AskFirstError` if askfirst
        should call again.
        """
        ask_id = self.verify(body, headers).id
        found = find(self._functions, self._drive(self._protocol.look(ask_id)))
        if isinstance(found, Reply):
            return Result(found)
        tool, whose = (found.name, found.whose) if found else (None, Whose())
        reply = self._drive(self._protocol.claim(ask_id, tool, whose))
        return self._run(found, reply) if found else Result(reply)

    def verify(self, body: bytes | str, headers: Mapping[str, str]) -> Callback:
        """Reads a callback's raw body. Raises `BadCallback` if it is forged, replayed or stale."""
        return self._protocol.verify(body, headers)

    def pickup(
        self,
        ask_id: str,
        *,
        tool: str | None = None,
        wait: float | None = 0,
        **whose: Unpack[Whose],
    ) -> Reply:
        """Picks an answer up. Name the `tool` and `user`, and a yes for any other is refused."""
        return self._drive(self._protocol.pickup(ask_id, tool, whose_of(whose), wait))

    def state(self, ask_id: str) -> State:
        """Looks at an ask, and picks nothing up. Raises `AskFirstError`."""
        return self._drive(self._protocol.state(ask_id))

    def cancel(self, ask_id: str) -> None:
        """Closes an ask that has not been picked up. Raises `AskFirstError`."""
        self._drive(self._protocol.cancel(ask_id))

    def report(self, reply: Reply, failure: BaseException | str | None = None) -> bool:
        """Records how an approved call went. If it cannot, it logs why and gives false."""
        return self._drive(self._protocol.report(reply, failure))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, function: Function[R], reply: Reply) -> Result[R]:
        if not reply.approved:
            return Result(reply)
        try:
            with acting_on(reply):
                value = function.run(reply.args)
        except Exception as failure:
            self.report(reply, failure)
            raise
        self.report(reply)
        return Result(reply, ran=True, value=value)

    def _drive(self, exchange: Exchange[R]) -> R:
        return drive(self._http, exchange)


def drive(http: httpx.Client, exchange: Exchange[R]) -> R:
    received: Received = None
    while True:
        try:
            step = exchange.send(received)
        except StopIteration as end:
            return cast(R, end.value)
        if not isinstance(step, httpx.Request):
            time.sleep(step)
            continue
        try:
            received = http.send(step, follow_redirects=False)
        except httpx.HTTPError as error:
            received = error


class Guarded(Generic[P, R]):
    """A function that runs only on a yes."""

    def __init__(self, client: AskFirst, function: Function[R]) -> None:
        self._client = client
        self._function = function
        self._options: ToolOptions = {}

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Asks, waits, and runs. Raises `NotApproved` for anything but a yes."""
        result = self._attempt(args, kwargs, wait=None)
        if not result.ran:
            raise NotApproved(result.reply) from result.reply.error
        return cast(R, result.value)

    def start(self, /, *args: P.args, **kwargs: P.kwargs) -> Result[R]:
        """Asks without waiting. It runs now if no person is needed, or else later, in `resume`."""
        return self._attempt(args, kwargs, wait=0)

    def pickup(self, ask_id: str, *, wait: float | None = 0, **whose: Unpack[Whose]) -> Result[R]:
        """Runs it if that ask is about this function, and has a yes waiting."""
        whose = whose_of({**self._function.whose, **self._options, **whose})
        reply = self._client.pickup(ask_id, tool=self._function.name, wait=wait, **whose)
        return self._client._run(self._function, reply)

    def options(self, **options: Unpack[ToolOptions]) -> Self:
        """The same function with more options, such as one call's `ref`."""
        changed = copy.copy(self)
        changed._options = {**self._options, **options}
        return changed

    def _attempt(self, args: Any, kwargs: Any, wait: float | None) -> Result[R]:
        client, call = self._client, self._function.call(args, kwargs, self._options)
        return client._run(self._function, client._drive(client._protocol.ask(call, wait)))
