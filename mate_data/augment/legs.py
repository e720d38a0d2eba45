"""Follows a recorded base path with the speed commands."""

import numpy as np

from mate_data.augment.reference import Reference
from mate_data.augment.shifts import Warp
from mate_data.episode.spans import spans_of
from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.base.pose import Pose
from mate_envs.motion.steering import pose_of, steer, stepping, trolley_swing
from mate_envs.robot import action as layout
from mate_envs.sim.world import World

_GAIN_PER_S = 1.8
# The clock follows the robot along the path, so that it brakes at the place where the source did, not at the time.
_LAGS_M, _CLOCK_SHARES = (-0.06, 0, 0.15), (1.5, 1, 0)
_SETTLE_ROWS = 30
_STANCE, _AIM = np.array([0.035, 0.04, 0.12]), np.array([0.018, 0.018, 0.05])
_MOST_CORRECTIONS, _CORRECTION_TICKS = 2, 150


def _own_speeds(path: Array) -> Array:
    """The speeds along a path, in its own heading."""
    (x, y, turn), cos, sin = (
        np.gradient(path, TICK_S, axis=0).T,
        np.cos(path[:, 2]),
        np.sin(path[:, 2]),
    )
    return np.column_stack([cos * x + sin * y, cos * y - sin * x, turn])


class Legs:
    """The recorded command, plus what the warp adds, plus feedback. Before handwork, it mends a poor stance."""

    def __init__(self, reference: Reference, warp: Warp, agent: str) -> None:
        self._agent, self._walking = agent, reference.walking[agent].tolist()
        path, recorded = warp.path(agent), reference.intended[agent][:, layout.VELOCITY]
        self._path = [Pose(*row) for row in path.tolist()]
        self._speeds = recorded + _own_speeds(path) - _own_speeds(reference.path(agent))
        self._axles: dict[int, tuple[str, Pose]] = {}
        hauling = np.zeros(len(path), bool)
        for prop in reference.world.index.movable:
            handled = reference.handling(agent, prop)
            hauling |= handled & reference.world.supported(prop)
            if (axle := f"{prop}/axle") in reference.world.index.frames:
                pushed = warp.path(axle)
                self._axles |= {
                    r: (axle, Pose(*pushed[r]))
                    for r in np.flatnonzero(handled & (recorded[:, 0] > 0)).tolist()
                }
        events = reference.event_rows(agent)
        #: The rows at which the robot has come to stand for handwork.
        self._stances = [
            stand.begin + _SETTLE_ROWS
            for stand in spans_of(~reference.walking[agent], shortest=_SETTLE_ROWS + 1)
            if any(stand.begin + _SETTLE_ROWS < row <= stand.end for row in events)
            and not hauling[stand.begin]
        ]
        self._corrections, self._correcting, self._settling, self._beyond = 0, 0, 0, np.zeros(3)
        self._overrun = 0
        #: By what share of its rate the clock should advance.
        self.share = 1.0

    @property
    def until(self) -> float:
        """The row beyond which the clock must not go yet."""
        return self._stances[0] if self._stances else np.inf

    def command(self, world: World, row: int, rate: float) -> Array:
        me, self.share = pose_of(world, self._agent), 1.0
        error = me.error_to(self._path[row])
        if row >= self.until:
            return self._take_stance(error)
        if not self._walking[row]:
            return np.zeros(3)
        if (
            row == len(self._path) - 1
        ):  # the source ended as it succeeded, which the robot may be just short of
            self._overrun += 1
            return self._speeds[row] * (self._overrun < TICK_HZ)
        speeds, feedback = self._speeds[row], _GAIN_PER_S * error
        if row in self._axles:
            error, feedback = self._push(world, me, row)
        heading = speeds / (np.linalg.norm(speeds * (1, 1, 0.5)) + 0.05)
        self.share = float(np.interp((error * (1, 1, 0.25)) @ heading, _LAGS_M, _CLOCK_SHARES))
        command = rate * speeds + feedback
        return stepping(command) if rate > 0.2 else command

    def _push(self, world: World, me: Pose, row: int) -> tuple[Array, Array]:
        """A pushed trolley runs away from a robot that only keeps to its own path, so the axle is steered instead."""
        name, wanted = self._axles[row]
        axle = pose_of(world, name)
        ahead_m, off_line_m, heading = wanted.error_to(axle)
        lever_m = max(0.3, me.error_to(axle)[0])
        swing = trolley_swing(lever_m, off_line_m, heading)
        askew = wrap_angle(axle.yaw - me.yaw - (wanted.yaw - self._path[row].yaw))
        return np.array([-ahead_m, 0, 0]), np.array(
            [-ahead_m, swing, 1.5 * askew - swing / lever_m]
        )

    def _take_stance(self, error: Array) -> Array:
        if self._correcting:
            self._correcting = (
                0 if (np.abs(error + self._beyond) < _AIM).all() else self._correcting - 1
            )
            self._settling = _SETTLE_ROWS + 10
            return steer(error + self._beyond)
        if self._settling:
            self._settling -= 1
        elif (np.abs(error) > _STANCE).any() and self._corrections < _MOST_CORRECTIONS:
            self._beyond = np.clip(
                0.7 * error * self._corrections, -0.04, 0.04
            )  # it settles off its aim, each time alike
            self._corrections, self._correcting = self._corrections + 1, _CORRECTION_TICKS
        else:
            self._corrections = 0
            self._stances.pop(0)
        return np.zeros(3)
