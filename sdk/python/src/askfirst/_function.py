"""A Python function as a tool: its arguments as JSON, and back."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from typing import Any, Generic, TypeVar, get_args

from ._errors import AskFirstError
from ._protocol import refusal, whose_of
from ._types import Reply, ToolOptions

R = TypeVar("R")

_JSON_TYPES: Mapping[object, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    str: "string",
}

_approval: ContextVar[Reply] = ContextVar("askfirst_approval")


def current_approval() -> Reply:
    """The yes that the running guarded function or tool has: its `receipt` and `decision_id`."""
    try:
        return _approval.get()
    except LookupError:
        raise RuntimeError("Only a guarded function has an approval, while it runs") from None


@contextmanager
def acting_on(reply: Reply) -> Iterator[None]:
    token = _approval.set(reply)
    try:
        yield
    finally:
        _approval.reset(token)


class Function(Generic[R]):
    def __init__(self, run: Callable[..., R], name: str | None, options: ToolOptions) -> None:
        self._run = run
        self._options = options
        self.whose = whose_of(options)
        self.name = name or run.__name__
        if inspect.isgeneratorfunction(run) or inspect.isasyncgenfunction(run):
            raise TypeError(
                f"{self.name} cannot be guarded: a generator has not run when it returns"
            )
        try:
            self._signature = inspect.signature(run, eval_str=True)
        except NameError:
            self._signature = inspect.signature(run)
        self._parameters = self._signature.parameters
        for it in self._parameters.values():
            if it.kind not in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY):
                raise TypeError(f"{self.name} cannot be guarded: a card must name {it}")

    def call(self, args: Any, kwargs: Any, options: ToolOptions) -> dict[str, Any]:
        """The request. It holds the defaults too, so that the card shows the whole call."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        fields: dict[str, Any] = {**self._options, **options}
        if fields.get("editable"):
            fields.setdefault("args_schema", self._schema())
        return {**fields, "kind": "tool", "tool": self.name, "args": bound.arguments}

    def run(self, approved: Mapping[str, Any]) -> R:
        return self._run(**{name: self._typed(name, it) for name, it in approved.items()})

    def _schema(self) -> dict[str, Any]:
        """Keeps a person from making an edit that the function could not take."""
        properties: dict[str, Any] = {name: {} for name in self._parameters}
        for name, it in self._parameters.items():
            if isinstance(it.annotation, type) and it.annotation in _JSON_TYPES:
                properties[name] = {"type": _JSON_TYPES[it.annotation]}
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    def _typed(self, name: str, value: Any) -> Any:
        """JSON has one kind of number, so the annotation says which the function wants."""
        wanted = self._parameters[name].annotation if name in self._parameters else None
        if type(value) in (int, float) and Decimal in (wanted, *get_args(wanted)):
            return Decimal(repr(value))
        return (
            int(value) if wanted is int and type(value) is float and value.is_integer() else value
        )


def register(known: dict[str, Function[Any]], function: Function[Any]) -> None:
    if known.setdefault(function.name, function) is not function:
        raise ValueError(f"Another function is already guarded as {function.name}: give one a name")


def find(known: Mapping[str, Function[R]], ask: Mapping[str, Any]) -> Function[R] | Reply | None:
    """The function that `ask` is about; `None` for a question; or why its answer must stay."""
    if ask.get("kind") == "question":
        return None
    # A tool of an MCP server or of a vendor may share a name with one of ours.
    if ask.get("tool") in known and not (ask.get("server") or ask.get("connection")):
        return known[ask["tool"]]
    why = f"No function that is guarded here can {ask.get('summary')}. Nothing was picked up."
    return refusal(AskFirstError(why, "unknown_tool"))
