"""Keep linear algebra on one thread.

The engine makes many small calls that alternate between NumPy's BLAS and SciPy's, whose idle
threads spin against each other. One thread is faster, and its digits do not depend on the cores.
"""

import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


@cache
def _controller(has_scipy: bool) -> ThreadpoolController:
    """A controller knows only the libraries that were loaded when it was made."""
    return ThreadpoolController()


def one_thread(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        with _controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return limited
