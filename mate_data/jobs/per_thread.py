"""A cache for things that one job after another uses, and that two jobs must never use at once."""

import functools
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


def per_thread(maxsize: int) -> Callable[[Callable[Arguments, Made]], Callable[Arguments, Made]]:
    """``functools.lru_cache``, with a cache of its own for each thread, which ends with that thread."""

    def decorate(make: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
        local = threading.local()

        @functools.wraps(make)
        def cached(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Made:
            if not hasattr(local, "make"):
                local.make = functools.lru_cache(maxsize)(make)
            return local.make(*args, **kwargs)

        return cached

    return decorate
