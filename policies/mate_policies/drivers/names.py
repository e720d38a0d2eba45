"""Turns a path, a Hub id, a URL or `module:function` into a driver."""

import re
from collections.abc import Collection, Mapping

from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.control.walkers.finding import is_hash
from mate_envs.drivers.interface import DriverContext
from mate_envs.drivers.names import is_built_in_driver
from mate_policies.contract import Contract
from mate_policies.contract_checks import check_allowed
from mate_policies.drivers import function
from mate_policies.drivers.checkpoint import check_is_in_clone
from mate_policies.drivers.chunks import ChunkDriver, checked_action_steps
from mate_policies.drivers.function import Actor
from mate_policies.drivers.servers.schemes import client_for, is_server_url
from mate_policies.drivers.teams import checkpoint_for
from mate_policies.hub import is_hub_id

_ALLOW_SUFFIX = ":allow="
#: What may follow a policy's name.
SUFFIX = re.compile(":(allow|n_action_steps|trained_on|checkpoint_sha256)=")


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


def policy_named(name: str, allow: Collection[str] = (), robot: str | None = None) -> Actor | None:
    """Make the policy that a name stands for.

    Args:
        name: A checkpoint's folder or Hub id, a server's URL, `module:name` or `file.py:name`.
            It may end in the suffixes `:allow=walker,task` and `:n_action_steps=4`. A URL may also
            have `:trained_on=PATH`, with the export that the policy was trained on, and
            `:checkpoint_sha256=HASH`, which identifies its weights.
        allow: More differences from its training that the user accepts.
        robot: If the name is that of a team, the robot to drive. By default, its first.

    Returns:
        The driver, or None if the name is of none of these kinds.
    """
    name, *parts = SUFFIX.split(name)
    allowed = [allow] if isinstance(allow, str) else list(allow)
    suffixes = {}
    for key, value in zip(parts[::2], parts[1::2], strict=True):
        suffixes[key] = value
        if key == "allow":
            allowed += value.split(",")
    check_allowed(allowed)

    policy: Actor | None
    if is_server_url(name):
        policy = _server(name, allowed, suffixes)
    else:
        policy = _local(name, allowed, suffixes, robot)
    steps = suffixes.get("n_action_steps")
    if steps is not None and policy is not None:
        if not isinstance(policy, ChunkDriver):
            raise InputError(f"{name} gives no chunks of actions, so it has no n_action_steps.")
        policy.set_action_steps(checked_action_steps(int(steps) if steps.isdecimal() else steps))
    return policy


def _server(url: str, allowed: Collection[str], suffixes: Mapping[str, str]) -> Actor:
    sha256 = suffixes.get("checkpoint_sha256")
    if sha256 is not None and not is_hash(sha256.lower()):
        raise InputError(f"checkpoint_sha256 must have 64 hexadecimal digits, not {sha256!r}.")
    contract = None
    if "trained_on" in suffixes:
        contract = Contract.of_training_data(user_path(suffixes["trained_on"]))
    server = client_for(url, contract, allowed)
    if sha256 and not server.checkpoint_sha256:
        server.checkpoint_sha256 = sha256.lower()
    return server


def _local(
    name: str, allowed: Collection[str], suffixes: Mapping[str, str], robot: str | None
) -> Actor | None:
    for key in ("trained_on", "checkpoint_sha256"):
        if key in suffixes:
            raise InputError(
                f"Only a ws://, groot:// or oft+http:// URL takes :{key}=, and {name} is none."
            )
    if is_built_in_driver(name):
        return None
    is_folder = name != "" and user_path(name).is_dir()
    if is_folder or is_hub_id(name):
        return checkpoint_for(name, robot, allowed)
    match = function.NAME.fullmatch(name)
    if match:
        return function.import_policy(match["source"], match["name"], allowed)
    check_is_in_clone(name)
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
    return policy_named(name, robot=agent)
