"""Messages and progress bars on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from geotools.core.progress import listening


class _Bars(logging.StreamHandler):
    """One bar for the step in hand. It shows on a terminal, once the step proves long."""

    bar: Any = None

    def advance(self, label: str, done: int, total: int | None) -> None:
        from tqdm import tqdm

        if self.bar is None or self.bar.desc != label or done < self.bar.n:
            self.clear()
            self.bar = tqdm(desc=label, total=total, delay=0.5, leave=False, unit=" steps")
        self.bar.update(done - self.bar.n)

    def clear(self) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None

    def emit(self, record: logging.LogRecord) -> None:
        self.clear()
        super().emit(record)


@contextmanager
def reporting(level: int) -> Iterator[None]:
    """Show the library's messages from this level up, and its progress."""
    log = logging.getLogger("geotools")
    bars = _Bars(sys.stderr)
    log.addHandler(bars)
    log.setLevel(level)
    try:
        with listening(bars.advance if level <= logging.INFO and sys.stderr.isatty() else None):
            yield
    finally:
        bars.clear()
        log.removeHandler(bars)
