"""Turns a path, a Hub id, a URL or ``module:function`` into a driver. ``mate_envs`` finds this by entry point."""

from collections.abc import Collection
from typing import Any

from mate_envs.base.files import user_path
from mate_envs.drivers.interface import DriverContext
from mate_envs.drivers.names import BUILT_IN
from mate_policies.contract_checks import check_allowed
from mate_policies.drivers import function
from mate_policies.drivers.checkpoint import Checkpoint
from mate_policies.hub import is_hub_id

_ALLOW = ":allow="


def allowing(name: str, allow: Collection[str]) -> str:
    """The name under which a policy accepts these differences from what it was trained for."""
    check_allowed(allow)
    return (
        f"{name}{_ALLOW}{','.join(allow)}"
        if allow and name.partition(":")[0] not in BUILT_IN
        else name
    )


def policy_named(name: str, allow: Collection[str] = ()) -> Any:
    """A driver, or None if the name is none of these kinds."""
    name, *suffixes = name.split(_ALLOW)
    allow = [
        *([allow] if isinstance(allow, str) else allow),
        *(word for each in suffixes for word in each.split(",")),
    ]
    check_allowed(allow)
    if name.startswith(("ws://", "wss://")):
        from mate_policies.drivers.remote import Remote

        return Remote(name, allow)
    if name.partition(":")[0] in BUILT_IN:
        return None
    if (name and user_path(name).is_dir()) or is_hub_id(name):
        return Checkpoint(name, allow)
    match = function.NAME.fullmatch(name)
    return match and function.imported(match["source"], match["name"], allow)


def resolve(name: str, env: DriverContext, agent: str) -> Any:
    return policy_named(name)
