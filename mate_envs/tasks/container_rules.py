"""Rules for things that go into a container, such as a bin."""

from dataclasses import replace

import numpy as np

from mate_envs.base.arrays import Array, anywhere
from mate_envs.base.errors import InputError
from mate_envs.scene.containers import are_inside
from mate_envs.sim.rule import Rule
from mate_envs.sim.world import World

_OVER_RIM_M = 0.4


def put_away(name: str, site: str, *, into: str, by: str, hold_s: float = 0.3) -> Rule:
    """Make the milestone that a prop rests in a container, any way up, and no robot touches it.

    The prop's base or its grip must be below the rim, so a prop that is on the rim does not count.

    Args:
        name: The milestone's name.
        site: Where the prop is best held, as `<prop>/<site>`, such as `"bottle/grip"`.
        into: A prop with the frames of `add_inside`, such as a `Bin`.
        by: The robot whose hand the dense reward leads to the prop. Any robot may put it away.
        hold_s: For how many seconds it must rest so.

    Returns:
        A rule for a task's `milestones`, or for `any_order`.
    """
    prop = site.partition("/")[0]

    def condition(world: World) -> Array:
        is_put_down = world.supported(prop) & world.released(prop) & ~world.touching(prop, "room")
        if not anywhere(is_put_down):
            return is_put_down
        return is_put_down & world.still(prop) & (world.count_inside([prop, site], into) > 0)

    def distance(world: World) -> Array:
        return world.reach(by, site) + world.distance(prop, f"{into}/floor")

    return Rule(name, condition, hold_s, distance)


def unless_over(container: str, prop: str, *failures: Rule) -> list[Rule]:
    """Suspend failures while a prop is in a container, or up to 0.4 m above its opening.

    The prop may then be dropped into the container and fall over there, but not be thrown to it.

    Args:
        container: A prop with the frames of `add_inside`, such as a `Bin`.
        prop: The prop that goes into it.
        *failures: Rules about that prop.

    Returns:
        The rules, under the same names. Unpack them among a task's `failures`.

    Example:
        ```python
        failures = unless_over("bin", "can", *mishandled("can"))
        ```
    """
    if not all(isinstance(failure, Rule) for failure in failures):
        raise InputError("unless_over takes Rules. Unpack a list of them with *.")
    floor = f"{container}/floor"

    def suspended(failure: Rule) -> Rule:
        def condition(world: World) -> Array:
            fails = failure.condition(world)
            if not anywhere(fails):
                return fails
            top = np.add(world.relative(f"{container}/rim", floor), (0, 0, _OVER_RIM_M))
            return fails & ~are_inside(world.relative(prop, floor), rim=top, foot=top)

        return replace(failure, condition=condition)

    return [suspended(failure) for failure in failures]
