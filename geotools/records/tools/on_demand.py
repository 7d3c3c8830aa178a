"""Outputs that are costly at millions of rows, and so are then built only if asked for."""

from collections.abc import Callable
from typing import Any

MANY_ROWS = 200_000


class OnDemand(dict[str, Any]):
    """A result's outputs, of which one is built at once if it comes from few rows."""

    def __init__(self, name: str, build: Callable[[], Any], rows: int) -> None:
        self._builders = {name: build}
        if rows < MANY_ROWS:
            self[name] = build()

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, self._builders[name]())
