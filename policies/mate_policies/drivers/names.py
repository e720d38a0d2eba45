"""Turns a path, a URL or ``module:function`` into a driver. ``mate_envs`` finds this by entry point."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from mate_envs.drivers import Host
from mate_policies.drivers import function
from mate_policies.drivers.checkpoint import Checkpoint


def policy_named(name: str, allow: Collection[str] = ()) -> Any:
    """A driver or a function, or None if the name is none of these kinds."""
    if name.startswith(("ws://", "wss://")):
        from mate_policies.drivers.remote import Remote

        return Remote(name, allow)
    if name.partition(":")[0] in ("expert", "zero"):
        return None
    if name and Path(name).expanduser().is_dir():
        return Checkpoint(name, allow)
    return function.imported(**match.groupdict()) if (match := function.NAME.fullmatch(name)) else None


def resolve(name: str, env: Host, agent: str) -> Any:
    return policy_named(name)
