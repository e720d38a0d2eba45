"""The driver that tracks one robot of a source, closed-loop."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from mate_data.augment.arm import Arm
from mate_data.augment.clock import Clock
from mate_data.augment.legs import Legs
from mate_data.augment.reference import Reference
from mate_data.augment.shifts import Shifts, Warp
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.interface import Driver, DriverContext
from mate_envs.observations.spaces import Observation
from mate_envs.robot import g1
from mate_envs.sim.world import World

#: A hand has begun to open when its grip is this far below the tightest.
_OPENING = 0.02
#: The partner's grasp is checked this long before the hand would open.
_HANDOVER_LEAD_TICKS = 5


class _Handover(NamedTuple):
    """At tick `t`, the robot starts to open its hand on a prop that a partner goes on holding."""

    t: int
    prop: str
    partner: str


def _find_handovers(reference: Reference, agent: str) -> list[_Handover]:
    partners = [partner for partner in reference.agents if partner != agent]
    handovers = []
    for touch in reference.touches_of(agent):
        begin, end = touch.span
        grip = reference.layout.grip(reference.intended[agent][begin:end], touch.side)
        closed_ticks = np.flatnonzero(grip >= grip.max() - _OPENING)
        opens = begin + int(closed_ticks[-1])
        later = min(end + TICK_HZ, reference.last_tick)
        for partner in partners:
            is_held = reference.world.held_by(touch.prop, partner)
            if is_held[opens] and is_held[later] and later > end:
                handovers.append(_Handover(opens, touch.prop, partner))
    return sorted(handovers)


class Follower(Driver):
    """Drives one robot through one variant.

    Args:
        env: The environment of the variant.
        agent: The robot.
        reference: The source.
        shifts: How the scene's things are moved.
        clocks: The clock of each robot. The follower advances its own, and waits for the others.
    """

    obs_mode = None

    def __init__(
        self,
        env: DriverContext,
        agent: str,
        reference: Reference,
        shifts: Shifts,
        clocks: Mapping[str, Clock],
    ) -> None:
        self._env = env
        self._agent = agent
        self._reference = reference
        self._clocks = clocks
        warp = Warp(reference, shifts, agent)
        self._legs = Legs(reference, warp, agent)
        self._arms = [Arm(reference, warp, agent, side) for side in g1.SIDES]
        self._handovers = deque(_find_handovers(reference, agent))
        self._arm_entries = [reference.layout.arm[side] for side in g1.SIDES]

        actions = reference.actions[agent]
        noise = actions - reference.intended[agent]
        noise[:, reference.layout.velocity] = 0  # the path holds its effect already
        # For each tick, the action and its noise, and how both change until the next tick.
        self._recorded = np.stack([actions, noise], axis=1)
        self._slopes = np.diff(self._recorded, axis=0, append=self._recorded[-1:])

    @override
    def act(self, observation: Observation) -> Array:
        world = self._env.simulation.world
        clock = self._clocks[self._agent]
        t = int(clock.t)
        recorded = self._recorded[t] + (clock.t - t) * self._slopes[t]
        action = recorded[0]
        noise = recorded[1]

        legs = self._legs.command(world, t, clock.rate)
        action[self._reference.layout.velocity] = legs.velocity
        for arm, entries in zip(self._arms, self._arm_entries, strict=True):
            targets = action[entries]
            targets += arm.correction(world, t, targets)

        until = min(self._legs.until, self._wait_for_handover(world, t))
        clock.advance(legs.rate_scale, until, self._clocks)
        self.intended_action = action - noise  # like the action, it is clipped by whoever asks
        return action

    def _wait_for_handover(self, world: World, t: int) -> float:
        """The tick that the clock must not pass: nobody lets go before the partner holds."""
        if not self._handovers:
            return np.inf
        handover = self._handovers[0]
        is_due = t >= handover.t - _HANDOVER_LEAD_TICKS
        if is_due and world.held_by(handover.prop, handover.partner)[0]:
            self._handovers.popleft()
        return handover.t

    @override
    def describe(self) -> JsonObject:
        # It is a script, also when it follows a person.
        source = self._reference.episode.provenance.get("drivers", {}).get(self._agent, {})
        description: JsonObject = {
            "kind": "scripted",
            "name": "follower",
            "follows": source.get("follows", source.get("kind")),
        }
        if "operator" in source:  # kept for credit and for selection
            description["operator"] = source["operator"]
        return description
