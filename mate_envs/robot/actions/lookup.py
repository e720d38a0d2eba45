"""Finds the layout of an action mode."""

import functools
import importlib
import pkgutil
from collections.abc import Sequence

from mate_envs.base.errors import unknown
from mate_envs.robot.actions import modes
from mate_envs.robot.actions.layout import ActionLayout


def action_layout(mode: object) -> ActionLayout:
    """The layout of an action mode.

    Args:
        mode: The value of the option `action_mode`. It may come from a file, so only the names of
            the files in `modes` are taken.

    Returns:
        The layout. Each mode has one object.
    """
    return _imported(str(mode))


def layout_with_names(names: Sequence[str]) -> ActionLayout | None:
    """The layout of an action that a dataset or a checkpoint describes.

    Args:
        names: The stored name of each entry of the action, in order.

    Returns:
        The layout with exactly these entries, or None if no action mode has them.
    """
    return next((layout for layout in all_layouts() if layout.names == tuple(names)), None)


def all_layouts() -> list[ActionLayout]:
    """Returns the layout of every action mode, the standard one first."""
    names = dict.fromkeys(["standard", *_mode_names()])
    return [action_layout(name) for name in names]


def _mode_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(modes.__path__)]


@functools.cache
def _imported(mode: str) -> ActionLayout:
    known = _mode_names()
    if mode not in known:
        raise unknown("action_mode", mode, known)
    return importlib.import_module(f"{modes.__name__}.{mode}").LAYOUT
