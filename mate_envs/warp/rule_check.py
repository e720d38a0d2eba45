"""Tries a task's rules on the device, so that one that cannot stay there is named."""

import warnings

from mate_envs.base.errors import InputError
from mate_envs.sim.rule_sets import set_members
from mate_envs.sim.task import Task
from mate_envs.sim.world import World
from mate_envs.warp.arrays.array import DeviceArray


def check_rules_on_device(task: Task, world: World) -> None:
    """Warn of the rules that copy to the host, and refuse one that fails.

    Args:
        task: A task whose rules work on the host.
        world: A state of its scene, on the device.
    """
    copying = {}
    for rule in (*set_members(task.milestones), *task.milestones, *task.failures):
        copies_before = DeviceArray.copies_to_host
        try:
            rule.condition(world)
            if rule.distance is not None:
                rule.distance(world)
        except Exception as error:  # it is the user's code
            raise InputError(
                f"The rule {rule.name!r} fails with physics='warp': {error} The functions that a "
                "rule can use there are in docs/reference/warp.md."
            ) from error
        if DeviceArray.copies_to_host > copies_before:
            copying[rule.name] = rule
    if copying:
        warnings.warn(
            f"The rules {', '.join(copying)} copy arrays to the host, so each tick waits for the "
            "device. Their answers are right. The usual cause is a list of arrays: write "
            "np.stack([a, b]).all(axis=0) for np.all([a, b], axis=0). See docs/reference/warp.md.",
            stacklevel=1,
        )
