"""Run array work on a few threads. NumPy, Arrow and GEOS release the interpreter meanwhile."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import TypeVar

import numpy as np

from geotools.core.progress import listening

Part = TypeVar("Part")
Answer = TypeVar("Answer")

# The work is bound by memory, which more threads than this do not help.
THREADS = min(4, os.cpu_count() or 1)


def in_threads(work: Callable[[Part], Answer], parts: Sequence[Part]) -> list[Answer]:
    """Return ``work(part)`` for each part, in order."""
    return list(each_in_threads(work, parts))


def each_in_threads(work: Callable[[Part], Answer], parts: Sequence[Part]) -> Iterator[Answer]:
    """Yield ``work(part)`` for each part, in order, so that each can be used and let go."""
    if len(parts) < 2:
        yield from map(work, parts)
        return
    # A new thread would otherwise not know which of NumPy's warnings are silenced.
    errors = np.geterr()
    with ThreadPoolExecutor(THREADS) as threads:
        yield from threads.map(np.errstate(**errors)(work), parts)


@contextmanager
def meanwhile(work: Callable[[], Answer]) -> Iterator[Future[Answer]]:
    """Do some work on another thread. It ends at its next step once the enclosed code has."""
    is_unwanted = Event()

    def stop_if_unwanted(*progress: object) -> None:
        if is_unwanted.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1) as thread:
        try:
            yield thread.submit(listening(stop_if_unwanted)(work))
        finally:
            is_unwanted.set()


def slices(length: int, step: int) -> list[slice]:
    """Cut a length into one or more pieces."""
    return [slice(start, start + step) for start in range(0, length or 1, step)]
