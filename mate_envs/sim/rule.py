"""A task's milestones and failures, as conditions on the world."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.sim.world import World


@dataclass(frozen=True)
class Rule:
    """A milestone or a failure. It fires once its condition has held without a break.

    Rules are checked 50 times a second, for a batch of simulations at once. Their functions
    therefore return arrays: combine conditions with `&`, `|` and `~`, not `and`, `or` and `not`.

    Attributes:
        name: The milestone's name, or the reason that `info["failure"]` reports.
        condition: Takes a `World` to booleans of shape (simulations,).
        hold_s: For how many seconds the condition must hold. With 0, one tick is enough.
        distance: Takes a `World` to floats of shape (simulations,): how far off a milestone is,
            in about metres. The dense reward pays for reducing it. Failures do not use it.

    Example:
        ```python
        Rule(
            "parked",
            lambda world: world.at("cart", "mat", 0.2) & world.still("cart"),
            hold_s=0.5,
            distance=lambda world: world.distance("cart", "mat"),
        )
        ```
    """

    name: str
    condition: Callable[[World], Array]
    hold_s: float = 0.0
    distance: Callable[[World], Array] | None = None

    def __post_init__(self) -> None:
        distance_is_valid = self.distance is None or callable(self.distance)
        if not callable(self.condition) or not distance_is_valid:
            raise InputError(
                f"The condition and the distance of the rule {self.name!r} must be functions of "
                "a World."
            )


@dataclass(frozen=True)
class OneOf(Rule):
    """A step of `any_order`. It is reached by any of its `members` that no earlier step has used.

    `Progress` tests the members in place of its own condition.
    """

    members: tuple[Rule, ...] = ()


def any_order(name: str, *rules: Rule) -> list[Rule]:
    """Make milestones that may be reached in any order. Each of them counts once.

    With three rules, the milestones are called `<name>_1_of_3`, `<name>_2_of_3` and
    `<name>_3_of_3`. `environment_state` says which rules are done, as `<rule's name>.done`. A rule
    stays done, so if all must hold at the end, add a last milestone for that.

    Args:
        name: What the steps are called.
        *rules: Rules with different names. Each must hold for the longest `hold_s` among them.

    Returns:
        A milestone for each rule. Unpack them among others: `[first, *any_order(...), last]`.

    Example:
        ```python
        can = placed("can_placed", "can", on="shelf", at="left_spot")
        jar = placed("jar_placed", "jar", on="shelf", at="right_spot")
        milestones = any_order("shelved", can, jar)
        ```
    """
    if not isinstance(name, str) or not rules or any(type(rule) is not Rule for rule in rules):
        raise InputError('any_order takes a name and some Rules, as in any_order("tidy", *rules).')
    if len({rule.name for rule in rules}) < len(rules):
        raise InputError(f"The rules of {name!r} need different names.")

    def any_holds(world: World) -> Array:
        return np.stack([rule.condition(world) for rule in rules]).any(axis=0)

    hold_s = max(rule.hold_s for rule in rules)
    steps = range(1, len(rules) + 1)
    return [
        OneOf(f"{name}_{step}_of_{len(rules)}", any_holds, hold_s, members=rules) for step in steps
    ]
