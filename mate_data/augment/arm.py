"""Tracks a recorded wrist pose relative to the prop that the hand works on."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mate_data.augment.reference import Reference
from mate_data.augment.shifts import Shift, Warp
from mate_data.episode.spans import mask_of, spans_of
from mate_envs.base.arrays import Array, clamp, yaw_matrix
from mate_envs.base.clock import TICK_S
from mate_envs.motion.ik import ArmIK
from mate_envs.sim.world import World

#: IK corrects the targets while the hand is this near to its place on the prop.
_NEAR_M = 0.3
#: How long a reach for a prop takes.
_REACHING_TICKS = 50
_CORRECTION_RAD_S = 0.8
_FADING_S = 1.0
#: The correction changes slowly, and IK is the most expensive part of following.
_SOLVE_EVERY_TICKS = 3
_MAX_GRASP_OFFSET_M = 0.16
_PLACING_GAIN_PER_S = 2.0
_MAX_PLACING_OFFSET_M = 0.08
_MAX_TILT_RAD = 0.25


class _ContactEvent(NamedTuple):
    """The hand first touches a prop (`is_grasp`), or leaves it."""

    prop: str
    t: int
    is_grasp: bool
    shift: Shift
    #: Where the hand is on the prop, in the prop's frame.
    point: Array
    #: The movable container that the hand leaves the prop in, or `""`.
    container: str


def _nearest_events(
    reference: Reference, warp: Warp, agent: str, side: str
) -> list[_ContactEvent | None]:
    """For each state, the contact event that the hand works towards or comes from, if any."""
    states = reference.last_tick + 1
    stands = spans_of(~reference.walking[agent])
    events: list[_ContactEvent | None] = [None] * states
    least_ticks_apart = np.full(states, np.inf)
    for touch in reference.touches_of(agent):
        if touch.side != side:
            continue
        hand_on_prop = reference.world.relative(f"{agent}/{side}_hand", touch.prop)
        point = hand_on_prop[min(touch.span.begin + _REACHING_TICKS, touch.span.middle)]
        is_near = np.linalg.norm(hand_on_prop - point, axis=1) < _NEAR_M
        container = reference.container_of(touch)
        for t, is_grasp in ((touch.span.begin, True), (touch.span.end, False)):
            # An event counts for as long as the robot stands there, and a grasp also in its reach.
            counts = mask_of([stand for stand in stands if stand.begin <= t < stand.end], states)
            if is_grasp:
                counts[max(0, t - _REACHING_TICKS) : t] = True
            ticks_apart = np.where(counts & is_near, np.abs(np.arange(states) - t), np.inf)
            event = _ContactEvent(touch.prop, t, is_grasp, warp.at(touch.prop, t), point, container)
            for nearer in np.flatnonzero(ticks_apart < least_ticks_apart).tolist():
                events[nearer] = event
            least_ticks_apart = np.minimum(least_ticks_apart, ticks_apart)
    return events


def _in_world_frame(world: World, prop: str, point: Array, t: int) -> Array:
    return world.position(prop)[t] + world.rotation(prop)[t] @ point


class Arm:
    """Gives one arm its joint targets.

    Near a contact event, IK puts the hand where the recorded targets put it, as seen from the prop.
    Elsewhere the recorded joint targets serve as they are, and the correction fades.

    Args:
        reference: The source.
        warp: The warp of the robot's paths.
        agent: The robot.
        side: `"left"` or `"right"`.
    """

    def __init__(self, reference: Reference, warp: Warp, agent: str, side: str) -> None:
        self._source = reference.world
        self._agent = agent
        self._torso = f"{agent}/torso"
        self._ik = ArmIK(side)
        self._events = _nearest_events(reference, warp, agent, side)

        self._event: _ContactEvent | None = None
        self._ticks_on_event = 0
        self._has_touched = False
        # What is added to the hand's goal, in the world frame: metres, and a rotation vector.
        self._offset = np.zeros(3)
        self._tilt = np.zeros(3)
        # What is added to the recorded joint targets, and how much that changes per tick.
        joints = len(reference.layout.names[reference.layout.arm[side]])
        self._correction = np.zeros(joints)
        self._correction_step = np.zeros(joints)

    def targets(self, world: World, t: int, recorded: Array) -> Array:
        """Compute the joint targets for one tick.

        Args:
            world: The present state of the variant.
            t: The tick of the source that the robot is at.
            recorded: The arm's joint targets in the source, in radians.

        Returns:
            The corrected joint targets.
        """
        event = self._events[t]
        if event is None:
            self._event = None
            self._correction = self._correction * (1 - TICK_S / _FADING_S)
            return recorded + self._correction
        if event is not self._event:
            self._begin(event)
        if self._ticks_on_event % _SOLVE_EVERY_TICKS == 0:
            self._plan_correction(world, t, event, recorded)
        self._ticks_on_event += 1
        self._correction = self._correction + self._correction_step
        return recorded + self._correction

    def _begin(self, event: _ContactEvent) -> None:
        if self._event is None or event.is_grasp:
            self._offset = np.zeros(3)
            self._tilt = np.zeros(3)
        self._event = event
        self._has_touched = False
        self._ticks_on_event = 0

    def _plan_correction(self, world: World, t: int, event: _ContactEvent, recorded: Array) -> None:
        if t < event.t:
            if event.is_grasp:
                self._aim_at_prop(world, t, event)
            else:
                self._allow_for_grasp(world, t, event)
        change = self._solve_ik(world, t, event, recorded) - recorded - self._correction
        ticks_at_top_speed = np.abs(change).max() / (_CORRECTION_RAD_S * TICK_S)
        self._correction_step = change / max(_SOLVE_EVERY_TICKS, ticks_at_top_speed)

    def _solve_ik(self, world: World, t: int, event: _ContactEvent, recorded: Array) -> Array:
        """The joint targets that put the hand at its shifted pose."""
        hand_position, hand_rotation = self._ik.pose(recorded)  # in the torso's frame
        source_axes = self._source.rotation(self._torso)[t]
        source_position = self._source.position(self._torso)[t] + source_axes @ hand_position
        position = event.shift.points(source_position) + self._offset
        turn = Rotation.from_rotvec(self._tilt).as_matrix() @ yaw_matrix(event.shift.turn)

        axes = world.rotation(self._torso)[0]
        goal_position = (position - world.position(self._torso)[0]) @ axes
        goal_rotation = axes.T @ turn @ source_axes @ hand_rotation
        start = recorded + self._correction
        return self._ik.track(start, goal_position, goal_rotation, TICK_S, posture=recorded)

    def _position_error(self, world: World, t: int, event: _ContactEvent, point: Array) -> Array:
        """How far a point of the prop is from where the shifted source has it."""
        actual = _in_world_frame(world, event.prop, point, 0)
        recorded = _in_world_frame(self._source, event.prop, point, t)
        return actual - event.shift.points(recorded)

    def _container_error(self, world: World, event: _ContactEvent) -> Array:
        """How far the prop's place in its container is from where the shifted source has it."""
        floor = f"{event.container}/floor"
        recorded = self._source.position(event.prop)[event.t]
        offset = recorded - self._source.position(floor)[event.t]
        place = offset @ self._source.rotation(floor)[event.t]
        return _in_world_frame(world, floor, place, 0) - event.shift.points(recorded)

    def _aim_at_prop(self, world: World, t: int, event: _ContactEvent) -> None:
        """Aim at where the prop really is, until it is touched: then the hand would chase it."""
        is_reaching = t > event.t - _REACHING_TICKS
        if is_reaching and world.touching(event.prop, self._agent)[0]:
            self._has_touched = True
        if not self._has_touched:
            error = self._position_error(world, t, event, event.point)
            self._offset = clamp(error, -_MAX_GRASP_OFFSET_M, _MAX_GRASP_OFFSET_M)

    def _allow_for_grasp(self, world: World, t: int, event: _ContactEvent) -> None:
        """Allow for how the prop lies in the hand, for as long as this robot alone carries it."""
        prop = event.prop
        if not (self._carries_alone(world, 0, prop) and self._carries_alone(self._source, t, prop)):
            return
        gain = _PLACING_GAIN_PER_S * _SOLVE_EVERY_TICKS * TICK_S
        error = self._position_error(world, t, event, np.zeros(3))
        if event.container:
            error -= self._container_error(world, event)
        offset = self._offset - gain * error
        self._offset = clamp(offset, -_MAX_PLACING_OFFSET_M, _MAX_PLACING_OFFSET_M)

        up = world.rotation(prop)[0, :, 2]
        wanted_up = yaw_matrix(event.shift.turn) @ self._source.rotation(prop)[t, :, 2]
        tilt = self._tilt + gain * np.cross(up, wanted_up)
        self._tilt = clamp(tilt, -_MAX_TILT_RAD, _MAX_TILT_RAD)

    def _carries_alone(self, world: World, t: int, prop: str) -> bool:
        partners = [agent for agent in world.index.agents if agent != self._agent]
        return world.carried_by(prop, self._agent)[t] and not world.touching(prop, *partners)[t]
