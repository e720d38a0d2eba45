"""Follows a recorded wrist pose relative to the thing that the hand works on."""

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

_NEAR_M, _REACHING_ROWS = 0.3, 50
_CORRECTION_RAD_S, _FADING_S = 0.8, 1.0
_SOLVE_TICKS = 3  # the correction changes slowly, and IK is the dearest part of following
_PLACING_PER_S, _MOST_OFFSET_M, _MOST_TILT_RAD = 2.0, 0.08, 0.25


class _Aim(NamedTuple):
    """A contact event of this hand. ``point`` is where the hand is on the prop, in the prop's frame."""

    prop: str
    row: int
    taking: bool
    shift: Shift
    point: Array


def _on_prop(world: World, prop: str, point: Array, row: int) -> Array:
    return world.position(prop)[row] + world.rotation(prop)[row] @ point


class Arm:
    """Near a contact event, IK puts the hand where the recorded targets put it, as seen from the prop.

    Elsewhere the recorded joint targets serve as they are, and the correction fades.
    """

    def __init__(self, reference: Reference, warp: Warp, agent: str, side: str) -> None:
        self._source, self._agent, self._torso = reference.world, agent, f"{agent}/torso"
        self._ik, self._ticks = ArmIK(side), 0
        self._correction, self._step = np.zeros((2, 7))
        self._aim: _Aim | None = None
        self._offset, self._tilt, self._touched = np.zeros(3), np.zeros(3), False
        world, hand, count = reference.world, f"{agent}/{side}_hand", reference.last_row + 1
        stands = spans_of(~reference.walking[agent])
        self._aims: list[_Aim | None] = [None] * count
        nearest = np.full(count, np.inf)
        for touch in (touch for touch in reference.touches_of(agent) if touch.side == side):
            prop, held_at = touch.prop, min(touch.rows.begin + _REACHING_ROWS, sum(touch.rows) // 2)
            point = world.relative(hand, prop)[held_at]
            near = np.linalg.norm(world.relative(hand, prop) - point, axis=1) < _NEAR_M
            for row, taking in zip(touch.rows, (True, False), strict=True):
                rows = mask_of([stand for stand in stands if stand.begin <= row < stand.end], count)
                rows[max(0, row - _REACHING_ROWS * taking) : row] = True
                apart = np.where(rows & near, np.abs(np.arange(count) - row), np.inf)
                aim = _Aim(prop, row, taking, warp.at(prop, row), point)
                for each in np.flatnonzero(apart < nearest).tolist():
                    self._aims[each] = aim
                nearest = np.minimum(nearest, apart)

    def targets(self, world: World, row: int, recorded: Array) -> Array:
        if (aim := self._aims[row]) is None:
            self._aim, self._correction = None, self._correction * (1 - TICK_S / _FADING_S)
            return recorded + self._correction
        if aim is not self._aim:
            if self._aim is None or aim.taking:
                self._offset, self._tilt = np.zeros((2, 3))
            self._aim, self._touched, self._ticks = aim, False, 0
        if self._ticks % _SOLVE_TICKS == 0:
            if row < aim.row:
                (self._watch if aim.taking else self._place)(world, row, aim)
            change = self._solve(world, row, aim, recorded) - recorded - self._correction
            self._step = change / max(
                _SOLVE_TICKS, np.abs(change).max() / (_CORRECTION_RAD_S * TICK_S)
            )
        self._ticks, self._correction = self._ticks + 1, self._correction + self._step
        return recorded + self._correction

    def _solve(self, world: World, row: int, aim: _Aim, recorded: Array) -> Array:
        position, rotation = self._ik.pose(recorded)
        source_axes, axes = self._source.rotation(self._torso)[row], world.rotation(self._torso)[0]
        position = (
            aim.shift.points(self._source.position(self._torso)[row] + source_axes @ position)
            + self._offset
        )
        turn = Rotation.from_rotvec(self._tilt).as_matrix() @ yaw_matrix(aim.shift.turn)
        goal = (
            (position - world.position(self._torso)[0]) @ axes,
            axes.T @ turn @ source_axes @ rotation,
        )
        return self._ik.track(recorded + self._correction, *goal, TICK_S, posture=recorded)

    def _astray(self, world: World, row: int, aim: _Aim, point: Array) -> Array:
        """How far a point of the prop is from where the shifted recording has it."""
        return _on_prop(world, aim.prop, point, 0) - aim.shift.points(
            _on_prop(self._source, aim.prop, point, row)
        )

    def _watch(self, world: World, row: int, aim: _Aim) -> None:
        """Aim at the prop where it really is, until the hand is on it: after that it would chase what it pushes."""
        self._touched |= row > aim.row - _REACHING_ROWS and bool(
            world.touching(aim.prop, self._agent)[0]
        )
        if not self._touched:
            self._offset = clamp(
                self._astray(world, row, aim, aim.point), -2 * _MOST_OFFSET_M, 2 * _MOST_OFFSET_M
            )

    def _place(self, world: World, row: int, aim: _Aim) -> None:
        """Allow for how the prop lies in the hand, for as long as this hand alone bears it."""
        partners = [agent for agent in world.index.agents if agent != self._agent]
        if all(
            w.carried_by(aim.prop, self._agent)[r] and not w.touching(aim.prop, *partners)[r]
            for w, r in ((world, 0), (self._source, row))
        ):
            step = _PLACING_PER_S * _SOLVE_TICKS * TICK_S
            self._offset = clamp(
                self._offset - step * self._astray(world, row, aim, np.zeros(3)),
                -_MOST_OFFSET_M,
                _MOST_OFFSET_M,
            )
            up = yaw_matrix(aim.shift.turn) @ self._source.rotation(aim.prop)[row, :, 2]
            self._tilt = clamp(
                self._tilt + step * np.cross(world.rotation(aim.prop)[0, :, 2], up),
                -_MOST_TILT_RAD,
                _MOST_TILT_RAD,
            )
