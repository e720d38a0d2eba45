"""Tracks a recorded base path with the velocity commands.

Velocities and errors are in the robot's heading frame: forward (m), leftward (m) and turn (rad).
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from mate_data.augment.detours import path_round_furniture
from mate_data.augment.reference import Reference
from mate_data.augment.shifts import Warp
from mate_data.episode.spans import spans_of
from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.base.pose import Pose
from mate_envs.motion.steering import pose_of, steer, stepping, trolley_swing
from mate_envs.sim.world import World

_GAIN_PER_S = 1.8
#: Below this rate of the clock the robot is about to stop, so it may enter the gait's dead zone.
_STOPPING_RATE = 0.2

# The clock slows down when the robot lags behind on the path. So the robot brakes at the place
# where the source did, not at the time.
_STOPPING_LAG_M = 0.15
#: The clock speeds up when the robot is ahead. Without its limit, it would double at this lead.
_DOUBLING_LEAD_M = 0.12
_MAX_RATE_SCALE = 1.5
_SPEED_WEIGHTS = (1, 1, 0.5)
_ERROR_WEIGHTS = (1, 1, 0.25)
#: Below about this speed, the direction of travel is too uncertain to measure a lag along it.
_SLOW_M_S = 0.05

_LEAST_LEVER_M = 0.3
_TROLLEY_TURN_GAIN_PER_S = 1.5

#: How long a robot takes to come to rest after its last step.
_SETTLE_TICKS = 30
_SETTLE_AFTER_CORRECTION_TICKS = 40
#: A stance with a larger error is corrected, until the error is below `_CORRECTED_ERROR`.
_STANCE_ERROR = np.array([0.035, 0.04, 0.12])
_CORRECTED_ERROR = np.array([0.018, 0.018, 0.05])
_MOST_CORRECTIONS = 2
_CORRECTION_TICKS = 150
_OVERSHOOT_GAIN = 0.7
_MAX_OVERSHOOT = 0.04


def _velocities_along(path: Array) -> Array:
    """The velocities along a path, in its own heading frame."""
    x_speed, y_speed, yaw_rate = np.gradient(path, TICK_S, axis=0).T
    cos = np.cos(path[:, 2])
    sin = np.sin(path[:, 2])
    forward = cos * x_speed + sin * y_speed
    leftward = cos * y_speed - sin * x_speed
    return np.column_stack([forward, leftward, yaw_rate])


class _Axle(NamedTuple):
    """The fixed axle of a trolley, and where it should be."""

    frame: str
    pose: Pose


def _pushed_axles(reference: Reference, warp: Warp, agent: str) -> dict[int, _Axle]:
    """The axle to steer, for each tick in which the robot pushes a trolley."""
    forward_speeds = reference.intended[agent][:, reference.layout.velocity.start]
    axles = {}
    for prop in reference.world.index.movable:
        frame = f"{prop}/axle"
        if frame in reference.world.index.frames:
            path = warp.path(frame)
            is_pushing = reference.handling(agent, prop) & (forward_speeds > 0)
            for t in np.flatnonzero(is_pushing).tolist():
                axles[t] = _Axle(frame, Pose(*path[t].tolist()))
    return axles


def _stance_ticks(reference: Reference, agent: str) -> list[int]:
    """The ticks at which the robot has come to stand, to work with its hands."""
    is_hauling = np.zeros(reference.last_tick + 1, bool)
    for prop in reference.world.index.movable:
        is_hauling |= reference.handling(agent, prop) & reference.world.supported(prop)
    events = reference.event_ticks(agent)
    ticks = []
    for stand in spans_of(~reference.walking[agent], shortest=_SETTLE_TICKS + 1):
        settled = stand.begin + _SETTLE_TICKS
        has_event = any(settled < t <= stand.end for t in events)
        if has_event and not is_hauling[stand.begin]:
            ticks.append(settled)
    return ticks


class _StanceCorrection:
    """Steps towards one stance, waits until the robot is at rest, and checks the error again."""

    def __init__(self) -> None:
        self.is_done = False
        self._corrections = 0
        self._stepping_ticks = 0
        self._settling_ticks = 0
        self._overshoot = np.zeros(3)

    def command(self, error: Array) -> Array:
        """The velocity command, given the `error` of the robot's pose."""
        if self._stepping_ticks:
            aim = error + self._overshoot
            self._stepping_ticks -= 1
            if (np.abs(aim) < _CORRECTED_ERROR).all():
                self._stepping_ticks = 0
            self._settling_ticks = _SETTLE_AFTER_CORRECTION_TICKS
            return steer(aim)
        if self._settling_ticks:
            self._settling_ticks -= 1
        elif (np.abs(error) > _STANCE_ERROR).any() and self._corrections < _MOST_CORRECTIONS:
            # The robot settles off its aim, each time alike, so a further try aims beyond.
            overshoot = _OVERSHOOT_GAIN * error * self._corrections
            self._overshoot = np.clip(overshoot, -_MAX_OVERSHOOT, _MAX_OVERSHOOT)
            self._corrections += 1
            self._stepping_ticks = _CORRECTION_TICKS
        else:
            self.is_done = True
        return np.zeros(3)


class LegCommand(NamedTuple):
    """What the legs want in one tick.

    Attributes:
        velocity: The forward speed (m/s), leftward speed (m/s) and yaw rate (rad/s).
        rate_scale: A factor for the clock's rate. It is below 1 while the robot lags behind.
    """

    velocity: Array
    rate_scale: float = 1.0


_STANDING = LegCommand(np.zeros(3))


def _rate_scale(lag_m: float) -> float:
    if lag_m > 0:
        return max(0.0, 1 - lag_m / _STOPPING_LAG_M)
    return min(_MAX_RATE_SCALE, 1 - lag_m / _DOUBLING_LEAD_M)


class Legs:
    """Gives one robot its velocities: the recorded ones, plus what the warp adds, plus feedback.

    Before the robot works with its hands, it corrects its stance if that is too far off.

    Args:
        reference: The source.
        warp: The warp of the robot's paths.
        agent: The robot.
    """

    def __init__(self, reference: Reference, warp: Warp, agent: str) -> None:
        self._agent = agent
        self._walking = reference.walking[agent].tolist()
        path = path_round_furniture(reference, warp, agent)
        self._path = [Pose(*pose) for pose in path.tolist()]
        recorded = reference.intended[agent][:, reference.layout.velocity]
        source_path = reference.path(agent)
        self._velocities = recorded + _velocities_along(path) - _velocities_along(source_path)
        speeds = np.linalg.norm(self._velocities * _SPEED_WEIGHTS, axis=1, keepdims=True)
        # An error's product with these is the lag along the direction of travel.
        self._lag_weights = _ERROR_WEIGHTS * self._velocities / (speeds + _SLOW_M_S)
        self._axles = _pushed_axles(reference, warp, agent)
        self._stances = deque(_stance_ticks(reference, agent))
        self._correction = _StanceCorrection()
        self._ticks_past_end = 0

    @property
    def until(self) -> float:
        """The tick of the source that the clock must not pass yet."""
        return self._stances[0] if self._stances else np.inf

    def command(self, world: World, t: int, rate: float) -> LegCommand:
        """Compute the command for one tick.

        Args:
            world: The present state of the variant.
            t: The tick of the source that the robot is at.
            rate: The rate of the robot's clock.

        Returns:
            The velocities, and how fast the clock should go on.
        """
        if t >= self.until:
            error = pose_of(world, self._agent).error_to(self._path[t])
            return LegCommand(self._correct_stance(error))
        if not self._walking[t]:
            return _STANDING
        recorded = self._velocities[t]
        if t == len(self._path) - 1:
            # The source ended as it succeeded, which the robot may be just short of.
            self._ticks_past_end += 1
            return LegCommand(recorded) if self._ticks_past_end < TICK_HZ else _STANDING

        pose = pose_of(world, self._agent)
        if t in self._axles:
            error, feedback = self._steer_trolley(world, pose, t)
        else:
            error = pose.error_to(self._path[t])
            feedback = _GAIN_PER_S * error
        velocity = rate * recorded + feedback
        if rate > _STOPPING_RATE:
            velocity = stepping(velocity)
        lag_m = float(error.dot(self._lag_weights[t]))
        return LegCommand(velocity, _rate_scale(lag_m))

    def _steer_trolley(self, world: World, pose: Pose, t: int) -> tuple[Array, Array]:
        """The axle's error along its path, and the feedback that steers the axle.

        A pushed trolley runs away from a robot that only keeps to its own path.
        """
        frame, wanted = self._axles[t]
        axle = pose_of(world, frame)
        ahead_m, off_line_m, heading = wanted.error_to(axle)
        lever_m = max(_LEAST_LEVER_M, pose.error_to(axle)[0])
        swing = trolley_swing(lever_m, off_line_m, heading)
        wanted_angle = wanted.yaw - self._path[t].yaw
        angle_error = wrap_angle(axle.yaw - pose.yaw - wanted_angle)
        yaw_rate = _TROLLEY_TURN_GAIN_PER_S * angle_error - swing / lever_m
        return np.array([-ahead_m, 0, 0]), np.array([-ahead_m, swing, yaw_rate])

    def _correct_stance(self, error: Array) -> Array:
        velocity = self._correction.command(error)
        if self._correction.is_done:
            self._stances.popleft()
            self._correction = _StanceCorrection()
        return velocity
