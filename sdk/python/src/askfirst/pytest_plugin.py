"""The fixture that pytest finds once this package is installed."""

from collections.abc import Iterator

import pytest

from .testing import Server


@pytest.fixture
def askfirst_server(monkeypatch: pytest.MonkeyPatch) -> Iterator[Server]:
    """A throw-away server. A client that the test makes with no settings is its agent's."""
    with Server() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
