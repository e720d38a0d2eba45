"""Lets the code of a tick run on arrays that lie on a GPU.

NumPy expressions do so as they are, and new arrays are made `like=` an existing one. A compiled
loop cannot. So each loop is `dispatched`, and `mate_envs.warp.forms` has its *device form*: the
same result as array expressions. A test holds each form to its loop.
"""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])

#: For each `dispatched` function, its other forms by the type of their first argument.
FORMS: dict[Callable[..., object], dict[type, Callable[..., object]]] = defaultdict(dict)


def dispatched(function: Function) -> Function:
    """Let `FORMS` replace a function, as `functools.singledispatch` does at thrice the cost.

    Args:
        function: The form for NumPy's arrays.

    Returns:
        A function that takes its arguments by position. Compiled code cannot call it.
    """

    @functools.wraps(function, updated=())
    def dispatch(*arguments: object) -> object:
        return forms.get(type(arguments[0]), function)(*arguments)

    forms = FORMS[dispatch]
    return cast(Function, dispatch)
