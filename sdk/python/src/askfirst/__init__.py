"""Ask a person before your agent acts. Only a yes lets a call go; every error is a no."""

from ._async import AsyncAskFirst, AsyncGuarded
from ._errors import AskFirstError, BadCallback, NotApproved
from ._function import current_approval
from ._passes import AsyncPasses, Pass, Passes
from ._sync import AskFirst, Guarded
from ._types import Ask, Callback, Fact, Options, Reply, Result, State, Status, ToolOptions

__all__ = [
    "Ask",
    "AskFirst",
    "AskFirstError",
    "AsyncAskFirst",
    "AsyncGuarded",
    "AsyncPasses",
    "BadCallback",
    "Callback",
    "Fact",
    "Guarded",
    "NotApproved",
    "Options",
    "Pass",
    "Passes",
    "Reply",
    "Result",
    "State",
    "Status",
    "ToolOptions",
    "current_approval",
]
