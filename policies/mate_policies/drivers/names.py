"""Turns a path, a Hub id, a URL or `module:function` into a driver."""

from collections.abc import Collection

from mate_envs.base.files import user_path
from mate_envs.drivers.interface import DriverContext
from mate_envs.drivers.names import is_built_in_driver
from mate_policies.contract_checks import check_allowed
from mate_policies.drivers import function
from mate_policies.drivers.checkpoint import Checkpoint
from mate_policies.drivers.function import Actor
from mate_policies.hub import is_hub_id

_ALLOW_SUFFIX = ":allow="


def allowing(name: str, allow: Collection[str]) -> str:
    """Write into a policy's name the differences from its training that the user accepts.

    Args:
        name: A driver's name.
        allow: Some of `"task"`, `"agent"`, `"walker"` and `"rendering"`.

    Returns:
        A name such as `runs/relay:allow=walker`. The name of a built-in driver stays as it is.
    """
    check_allowed(allow)
    if not allow or is_built_in_driver(name):
        return name
    return name + _ALLOW_SUFFIX + ",".join(allow)


def policy_named(name: str, allow: Collection[str] = ()) -> Actor | None:
    """Make the policy that a name stands for.

    Args:
        name: A checkpoint's folder or Hub id, a `ws://` URL, `module:name` or `file.py:name`. It
            may end in a suffix such as `:allow=walker,task`.
        allow: More differences from its training that the user accepts.

    Returns:
        The driver, or None if the name is of none of these kinds.
    """
    name, *suffixes = name.split(_ALLOW_SUFFIX)
    allowed = [allow] if isinstance(allow, str) else list(allow)
    for suffix in suffixes:
        allowed += suffix.split(",")
    check_allowed(allowed)

    if name.startswith(("ws://", "wss://")):
        from mate_policies.drivers.remote import Remote  # slow to import

        return Remote(name, allowed)
    if is_built_in_driver(name):
        return None
    is_folder = name != "" and user_path(name).is_dir()
    if is_folder or is_hub_id(name):
        return Checkpoint(name, allowed)
    match = function.NAME.fullmatch(name)
    if match:
        return function.import_policy(match["source"], match["name"], allowed)
    return None


def resolve(name: str, env: DriverContext, agent: str) -> Actor | None:
    """The entry point through which `mate_envs` finds these drivers.

    Args:
        name: A driver's name.
        env: The environment. A policy is checked against it later, when it is attached.
        agent: The robot to drive.

    Returns:
        The driver, or None if the name is not one of a policy.
    """
    return policy_named(name)
