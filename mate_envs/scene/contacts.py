"""Which robot, prop or part of a hand each geom of a scene belongs to."""

from collections.abc import Sequence
from itertools import combinations

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, Names, unknown
from mate_envs.robot import g1

#: The parts of a hand whose contacts are told apart. The first two oppose the last two.
HAND_PARTS = ("thumb", "palm", "middle", "index")
NO_OWNER = -1


class ContactIndex:
    """Numbers everything that can touch: robots, then props, then the parts of the hands.

    Args:
        model: The compiled scene.
        agents: Its robots.
        props: Its props.
        movable: Those of the props that have joints, except the beads.
        beads: Those of the props that are a `Bead`. They are only in `ids`, `owners` and `pair`.

    Attributes:
        ids: The number of each, by a name such as `robot_0`, `bottle` or `robot_0/left_thumb`.
            `prop_ids`, `solid_ids` and `movable_ids` have those of some props, and refuse others.
        owners: Per geom, the number of its robot or prop, and that of its part of a hand.
            Either may be `NO_OWNER`.
        props: The numbers of the props.
        movable: The numbers of the movable props.
        hands: The numbers of the `HAND_PARTS`, as (robot, side, part).
        pairs: The pairs of robots and props of which at least one can move.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        agents: Sequence[str],
        props: Sequence[str],
        movable: Sequence[str],
        beads: Sequence[str],
    ) -> None:
        props = [name for name in props if name not in beads]
        root_of_geom = model.body_rootid[model.geom_bodyid]
        solid_roots = set(root_of_geom[model.geom_contype != 0].tolist())
        solid = [name for name in props if model.body(name).id in solid_roots or name in movable]
        roots = {agent: model.body(f"{agent}/pelvis").id for agent in agents}
        roots |= {name: model.body(name).id for name in props}
        roots |= {name: model.body(name).id for name in beads}
        hand_parts = _hand_parts(model, agents)

        names = [*roots, *hand_parts]
        self.ids = {name: i for i, name in enumerate(names)}
        self.prop_ids = Names("prop", {name: self.ids[name] for name in props})
        self.solid_ids = Names("solid prop", {name: self.ids[name] for name in solid})
        self.movable_ids = Names("movable prop", {name: self.ids[name] for name in movable})
        self._touchable = [*agents, *solid, *beads, *hand_parts]
        self._moving = {*agents, *movable, *beads, *hand_parts}
        self._checked_pairs: dict[tuple[str, str], tuple[int, int]] = {}
        self.owners = np.full((model.ngeom, 2), NO_OWNER)
        for name, root in roots.items():
            self.owners[root_of_geom == root, 0] = self.ids[name]
        for name, bodies in hand_parts.items():
            for body in bodies:
                self.owners[model.geom_bodyid == body, 1] = self.ids[name]

        self.props = self.numbers(props)
        self.movable = self.numbers(movable)
        self.hands = self.numbers(list(hand_parts)).reshape(len(agents), len(g1.SIDES), -1)
        all_pairs = combinations([*agents, *props], 2)
        self.pairs = [pair for pair in all_pairs if self._moving.intersection(pair)]

    def pair(self, first: str, second: str) -> tuple[int, int]:
        """Returns the numbers of `first` and `second`, or raises if the two can never touch."""
        if (first, second) not in self._checked_pairs:
            for name in (first, second):
                if name not in self._touchable:
                    wholes = [each for each in self._touchable if "/" not in each]
                    raise unknown("robot or solid prop", name, wholes)
            if first == second or self._moving.isdisjoint((first, second)):
                raise InputError(
                    f"A contact needs two things of which one can move, not {first} and {second}."
                )
            self._checked_pairs[first, second] = (self.ids[first], self.ids[second])
        return self._checked_pairs[first, second]

    def numbers(self, names: Sequence[str]) -> Array:
        """Look up several names.

        Args:
            names: Robots, props or parts of hands.

        Returns:
            Their numbers.
        """
        return np.array([self.ids[name] for name in names], np.int64)


def _hand_parts(model: mujoco.MjModel, agents: Sequence[str]) -> dict[str, list[int]]:
    """The bodies of each part of each hand."""
    parents = model.body_parentid.tolist()
    parts = {}
    for agent in agents:
        for side in g1.SIDES:
            for part in HAND_PARTS:
                if part == "palm":
                    bodies = [model.body(f"{agent}/{side}_wrist_yaw_link").id]
                else:
                    first_link = model.body(f"{agent}/{side}_{g1.FINGER_LINKS[part]}").id
                    bodies = _subtree(parents, first_link)
                parts[f"{agent}/{side}_{part}"] = bodies
    return parts


def _subtree(parents: Sequence[int], root: int) -> list[int]:
    # MuJoCo numbers bodies depth first, so those of a subtree follow each other.
    bodies = [root]
    for body in range(root + 1, len(parents)):
        if parents[body] not in bodies:
            break
        bodies.append(body)
    return bodies
