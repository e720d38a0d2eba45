"""The driver that follows one robot of a recording, closed-loop."""

from typing import Any

import numpy as np

from mate_data.augment.arm import Arm
from mate_data.augment.clock import Clock, Timing
from mate_data.augment.legs import Legs
from mate_data.augment.reference import Reference
from mate_data.augment.shifts import Shifts, Warp
from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_HZ
from mate_envs.drivers.interface import Driver, DriverContext
from mate_envs.observations.spaces import Observation
from mate_envs.robot import action as layout
from mate_envs.robot import g1


class Follower(Driver):
    """Good for one episode. The followers of a team share ``clocks``."""

    obs_mode = None

    def __init__(
        self,
        env: DriverContext,
        agent: str,
        reference: Reference,
        shifts: Shifts,
        timing: Timing,
        clocks: dict[str, Clock],
    ) -> None:
        self._env, self._reference, self._agent = env, reference, agent
        warp = Warp(reference, shifts, agent)
        self.clock, self._legs = (
            Clock(reference, agent, timing, clocks),
            Legs(reference, warp, agent),
        )
        self._arms = {
            layout.ARM[side].start: Arm(reference, warp, agent, side) for side in g1.SIDES
        }
        self._actions = reference.actions[agent]
        self._noise = self._actions - reference.intended[agent]
        self._noise[:, layout.VELOCITY] = 0  # the path holds its effect already
        self._handovers = self._find_handovers()

    def _find_handovers(self) -> list[tuple[int, str, str]]:
        """The rows at which this robot starts to open its hand on a prop that a partner goes on holding."""
        reference, found = self._reference, []
        for touch in reference.touches_of(self._agent):
            grip = reference.intended[self._agent][slice(*touch.rows), layout.GRIP[touch.side]]
            opens = touch.rows.begin + int(np.flatnonzero(grip >= grip.max() - 0.02)[-1])
            later = min(touch.rows.end + TICK_HZ, reference.last_row)
            for partner in (agent for agent in reference.agents if agent != self._agent):
                held = reference.world.held_by(touch.prop, partner)
                if held[opens] and held[later] and later > touch.rows.end:
                    found.append((opens, touch.prop, partner))
        return sorted(found)

    def act(self, observation: Observation) -> Array:
        world, clock = self._env.simulation.world, self.clock
        row = int(clock.row)
        following, share = min(row + 1, self._reference.last_row), clock.row - row
        action, noise = (
            rows[row] + share * (rows[following] - rows[row])
            for rows in (self._actions, self._noise)
        )
        action[layout.VELOCITY] = self._legs.command(world, row, clock.rate)
        for first, arm in self._arms.items():
            action[first : first + 7] = arm.targets(world, row, action[first : first + 7])

        until = self._legs.until
        if self._handovers:  # nobody lets go before the partner holds
            opens, prop, partner = self._handovers[0]
            until = min(until, opens)
            if row >= opens - 5 and world.held_by(prop, partner)[0]:
                self._handovers.pop(0)
        clock.advance(self._legs.share, until)
        self.intended_action = clamp(action - noise, layout.LOW, layout.HIGH)
        return action

    def describe(self) -> dict[str, Any]:
        """It is a script, also when it follows a person. The operator is kept for credit and for selection."""
        source = self._reference.episode.provenance.get("drivers", {}).get(self._agent, {})
        kept = {"operator": source["operator"]} if "operator" in source else {}
        return {
            "kind": "scripted",
            "name": "follower",
            "follows": source.get("follows", source.get("kind")),
            **kept,
        }
