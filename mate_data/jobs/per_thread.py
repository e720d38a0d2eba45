"""A cache for things that one job after another uses, but never two jobs at once."""

import functools
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


def per_thread(maxsize: int) -> Callable[[Callable[Arguments, Made]], Callable[Arguments, Made]]:
    """Like `functools.lru_cache`, but each thread has its own cache, which ends with the thread.

    Args:
        maxsize: How many results each thread keeps.

    Returns:
        The decorator.
    """

    def decorate(make: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
        local = threading.local()

        @functools.wraps(make)
        def cached(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Made:
            if not hasattr(local, "make"):
                local.make = functools.lru_cache(maxsize)(make)
            return local.make(*args, **kwargs)

        return cached

    return decorate
