"""Tracks a recorded wrist pose relative to the prop that the hand works on."""

from typing import NamedTuple

import mujoco
import numpy as np

from mate_data.augment.reference import Reference
from mate_data.augment.shifts import Shift, Warp
from mate_data.episode.spans import mask_of, spans_of
from mate_envs.base.arrays import Array, clamp, quat_to_matrix, yaw_matrix
from mate_envs.base.clock import TICK_S
from mate_envs.motion.ik import shared_ik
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


class _ShiftedSource(NamedTuple):
    """The source, moved as the prop of one contact event is. Each array has a row per state."""

    torso_positions: Array
    torso_axes: Array
    #: Where the event's point of the prop is.
    points: Array
    #: The prop's z axis.
    ups: Array
    is_carried_alone: Array


class _ContactEvent(NamedTuple):
    """The hand first touches a prop (`is_grasp`), or leaves it."""

    prop: str
    t: int
    is_grasp: bool
    #: What is aimed at, in the prop's frame: the hand's place in a grasp, and else the origin.
    point: Array
    #: The movable container that the hand leaves the prop in, or `""`.
    container: str
    source: _ShiftedSource


def _carries_alone(world: World, agent: str, prop: str) -> Array:
    partners = [partner for partner in world.index.agents if partner != agent]
    return world.carried_by(prop, agent) & ~world.touching(prop, *partners)


def _shifted_source(
    source: World, shift: Shift, agent: str, prop: str, point: Array
) -> _ShiftedSource:
    turn = yaw_matrix(shift.turn)
    prop_axes = source.rotation(prop)
    return _ShiftedSource(
        torso_positions=shift.points(source.position(f"{agent}/torso")),
        torso_axes=turn @ source.rotation(f"{agent}/torso"),
        points=shift.points(source.position(prop) + prop_axes @ point),
        ups=prop_axes[:, :, 2] @ turn.T,
        is_carried_alone=_carries_alone(source, agent, prop),
    )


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
        on_prop = hand_on_prop[min(touch.span.begin + _REACHING_TICKS, touch.span.middle)]
        is_near = np.linalg.norm(hand_on_prop - on_prop, axis=1) < _NEAR_M
        container = reference.container_of(touch)
        for t, is_grasp in ((touch.span.begin, True), (touch.span.end, False)):
            # An event counts for as long as the robot stands there, and a grasp also in its reach.
            counts = mask_of([stand for stand in stands if stand.begin <= t < stand.end], states)
            if is_grasp:
                counts[max(0, t - _REACHING_TICKS) : t] = True
            ticks_apart = np.where(counts & is_near, np.abs(np.arange(states) - t), np.inf)
            shift = warp.at(touch.prop, t)
            point = on_prop if is_grasp else np.zeros(3)
            source = _shifted_source(reference.world, shift, agent, touch.prop, point)
            event = _ContactEvent(touch.prop, t, is_grasp, point, container, source)
            for nearer in np.flatnonzero(ticks_apart < least_ticks_apart).tolist():
                events[nearer] = event
            least_ticks_apart = np.minimum(least_ticks_apart, ticks_apart)
    return events


def _axes_of(world: World, frame: str) -> Array:
    """As `world.rotation(frame)[0]`, at half the cost."""
    return quat_to_matrix(world.quat(frame)[0])


def _rotation_by(rotvec: Array) -> Array:
    """The matrix of a rotation vector. SciPy takes longer for this than the IK for its step."""
    quat = np.array([1.0, 0.0, 0.0, 0.0])
    mujoco.mju_quatIntegrate(quat, rotvec, 1)
    return quat_to_matrix(quat)


class Arm:
    """Corrects the joint targets of one arm.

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
        self._ik = shared_ik(side)
        self._events = _nearest_events(reference, warp, agent, side)

        self._event: _ContactEvent | None = None
        self._ticks_on_event = 0
        self._has_touched = False
        # What is added to the hand's goal, in the world frame: metres, and a rotation vector.
        self._offset = np.zeros(3)
        self._tilt = np.zeros(3)
        self._tilt_matrix = np.eye(3)
        # What is added to the recorded joint targets, and how much that changes per tick.
        joints = len(reference.layout.names[reference.layout.arm[side]])
        self._correction = np.zeros(joints)
        self._correction_step = np.zeros(joints)

    def correction(self, world: World, t: int, recorded: Array) -> Array:
        """Compute what to add to the recorded joint targets in one tick.

        Args:
            world: The present state of the variant.
            t: The tick of the source that the robot is at.
            recorded: The arm's joint targets in the source, in radians.

        Returns:
            An angle for each joint. The next call overwrites them.
        """
        event = self._events[t]
        if event is None:
            self._event = None
            self._correction *= 1 - TICK_S / _FADING_S
            return self._correction
        if event is not self._event:
            self._begin(event)
        if self._ticks_on_event % _SOLVE_EVERY_TICKS == 0:
            self._plan_correction(world, t, event, recorded)
        self._ticks_on_event += 1
        self._correction += self._correction_step
        return self._correction

    def _begin(self, event: _ContactEvent) -> None:
        if self._event is None or event.is_grasp:
            self._offset = np.zeros(3)
            self._tilt = np.zeros(3)
            self._tilt_matrix = np.eye(3)
        self._event = event
        self._has_touched = False
        self._ticks_on_event = 0

    def _plan_correction(self, world: World, t: int, event: _ContactEvent, recorded: Array) -> None:
        if t < event.t:
            if event.is_grasp:
                self._aim_at_prop(world, t, event)
            else:
                self._allow_for_grasp(world, t, event)
        corrected = recorded + self._correction
        position, rotation = self._hand_goal(world, t, event, recorded)
        change = self._ik.track(corrected, position, rotation, TICK_S, recorded) - corrected
        ticks_at_top_speed = np.abs(change).max() / (_CORRECTION_RAD_S * TICK_S)
        self._correction_step = change / max(_SOLVE_EVERY_TICKS, ticks_at_top_speed)

    def _hand_goal(
        self, world: World, t: int, event: _ContactEvent, recorded: Array
    ) -> tuple[Array, Array]:
        """The hand's shifted position and rotation, in the frame of the torso as it is now."""
        hand_position, hand_rotation = self._ik.pose(recorded)  # in the torso's frame
        source_axes = event.source.torso_axes[t]
        position = event.source.torso_positions[t] + source_axes.dot(hand_position) + self._offset
        rotation = self._tilt_matrix.dot(source_axes).dot(hand_rotation)

        into_torso = _axes_of(world, self._torso).T
        return into_torso.dot(position - world.position(self._torso)[0]), into_torso.dot(rotation)

    def _container_error(self, world: World, event: _ContactEvent) -> Array:
        """How far the prop's place in its container is from where the shifted source has it."""
        floor = f"{event.container}/floor"
        offset = self._source.position(event.prop)[event.t] - self._source.position(floor)[event.t]
        place = offset @ quat_to_matrix(self._source.quat(floor)[event.t])
        actual = world.position(floor)[0] + _axes_of(world, floor) @ place
        return actual - event.source.points[event.t]

    def _aim_at_prop(self, world: World, t: int, event: _ContactEvent) -> None:
        """Aim at where the prop really is, until it is touched: then the hand would chase it."""
        is_reaching = t > event.t - _REACHING_TICKS
        if is_reaching and world.touching(event.prop, self._agent)[0]:
            self._has_touched = True
        if not self._has_touched:
            point = world.position(event.prop)[0] + _axes_of(world, event.prop).dot(event.point)
            error = point - event.source.points[t]
            self._offset = clamp(error, -_MAX_GRASP_OFFSET_M, _MAX_GRASP_OFFSET_M)

    def _allow_for_grasp(self, world: World, t: int, event: _ContactEvent) -> None:
        """Allow for how the prop lies in the hand, for as long as this robot alone carries it."""
        prop = event.prop
        if not (event.source.is_carried_alone[t] and _carries_alone(world, self._agent, prop)[0]):
            return
        gain = _PLACING_GAIN_PER_S * _SOLVE_EVERY_TICKS * TICK_S
        error = world.position(prop)[0] - event.source.points[t]
        if event.container:
            error -= self._container_error(world, event)
        offset = self._offset - gain * error
        self._offset = clamp(offset, -_MAX_PLACING_OFFSET_M, _MAX_PLACING_OFFSET_M)

        tilt_error = np.empty(3)
        up = _axes_of(world, prop)[:, 2].copy()
        mujoco.mju_cross(tilt_error, up, event.source.ups[t])
        self._tilt = clamp(self._tilt + gain * tilt_error, -_MAX_TILT_RAD, _MAX_TILT_RAD)
        self._tilt_matrix = _rotation_by(self._tilt)
