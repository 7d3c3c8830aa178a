"""Work that splits into parts: one code path for one core, many cores and a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from geotools.core.blas import one_thread
from geotools.core.errors import InputError
from geotools.core.progress import listening, track

Part = TypeVar("Part")
Answer = TypeVar("Answer")

_placement: ContextVar[tuple[int, str | None]] = ContextVar("placement", default=(1, None))


@contextmanager
def placed(jobs: int, scheduler: str | None) -> Iterator[None]:
    """Run the enclosed calls of ``map_parts`` on so many processes, or on a Dask cluster."""
    token = _placement.set((jobs, scheduler))
    try:
        yield
    finally:
        _placement.reset(token)


def map_parts(work: Callable[[Part], Answer], parts: Sequence[Part], label: str) -> list[Answer]:
    """Return ``work(part)`` for each part, in order.

    A part must carry its own seed and must not depend on the number of jobs, so that the result
    does not depend on where it ran.
    """
    jobs, scheduler = _placement.get()
    if scheduler is None and (jobs == 1 or len(parts) < 2):
        return [_quietly(work, part) for part in track(parts, label)]

    from joblib import Parallel, delayed

    calls = (delayed(_quietly)(work, part) for part in parts)
    with _backend(jobs, scheduler):
        return list(track(Parallel(return_as="generator")(calls), label, len(parts)))


def _quietly(work: Callable[[Part], Answer], part: Part) -> Answer:
    with listening(None), placed(1, None):
        return one_thread(work)(part)


@contextmanager
def _backend(jobs: int, scheduler: str | None) -> Iterator[None]:
    from joblib import parallel_config

    if scheduler is None:
        with parallel_config("loky", n_jobs=jobs):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install geotools with its [dask] extra."
        ) from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client, parallel_config("dask", n_jobs=-1):
        yield
