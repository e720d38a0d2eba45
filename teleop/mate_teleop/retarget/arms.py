"""IK for targets that may be anywhere: it keeps both arms within their limits and clear of the body."""

import functools
import math

import daqp
import mujoco
import numpy as np
from mink import SO3

from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_S
from mate_envs.motion.ik import arms_spec
from mate_envs.robot import g1
from mate_envs.robot.g1 import ARM_SPEED_RAD_S
from mate_envs.robot.model import robot_model
from mate_teleop.retarget.poses import Placed, yawed

CLEARANCE_M = 0.012
_STEP_RAD = ARM_SPEED_RAD_S * TICK_S
# Of the right arm: about what a person's can do. Beyond it lie flipped poses, from which there is no way back.
_RANGES_RAD = {
    "shoulder_pitch": (-2.4, 1.3),
    "shoulder_roll": (-1.4, -0.05),
    "shoulder_yaw": (-1.5, 1.5),
    "elbow": (-1.04, 1.35),
}
_LONGEST_PULL_M, _LONGEST_PULL_RAD = (
    0.05,
    0.3,
)  # a target out of reach pulls no harder than one that is this near
_NEW_WAY_RAD, _TWISTED_TICKS, _UNWOUND_TICKS = 0.8, 50, 80
# Of squared errors: a hand's place and its turn; and, to keep the elbows down, the joints' way from the start pose.
_HAND_WEIGHTS = np.tile([1, 1, 1, 0.01, 0.01, 0.01], 2)
_POSTURE_WEIGHTS = np.tile([0.004, 0.018, 0.012, 0.004, 0.004, 0.004, 0.004], (2, 1)) ** 2
_DAMPING = 4e-3
_WATCHED_M, _CLOSING_SHARE = 0.08, 0.3  # of a gap to the body, this share may close in one tick
_TORSO_M = robot_model().body("waist_roll_link").pos + (0, 0, g1.STANDING_HEIGHT_M)
# Capsules around the trunk's colliders, in the torso's frame: radius, from, to.
_BODY = (
    (0.08, (0.005, -0.025, -0.11), (0.005, -0.025, 0.23)),
    (0.08, (0.005, 0.025, -0.11), (0.005, 0.025, 0.23)),
    (0.07, (0.008, 0, 0.3), (0.008, 0, 0.415)),
)


@functools.cache
def _model() -> mujoco.MjModel:
    spec, capsule = arms_spec(g1.SIDES), mujoco.mjtGeom.mjGEOM_CAPSULE
    for radius, start, end in _BODY:
        spec.worldbody.add_geom(type=capsule, size=(radius, 0, 0), fromto=(*start, *end))
    for side, inward in zip(g1.SIDES, (-1, 1), strict=True):
        for (name, span), mirror in zip(_RANGES_RAD.items(), g1.ARM_MIRROR, strict=False):
            spec.joint(f"{side}/{side}_{name}_joint").range = np.sort(
                np.multiply(span, mirror if side == "left" else 1)
            )
        wrist = spec.body(f"{side}/{side}_wrist_yaw_link")
        spec.delete(wrist.geoms[0])
        # The palm with the fingers, then the thumb, whatever the grip.
        for radius, ends in (
            (0.05, (0.07, 0, 0, 0.18, 0, 0)),
            (0.03, (0.07, 0, 0, 0.06, 0.11 * inward, 0)),
        ):
            wrist.add_geom(type=capsule, size=(radius, 0, 0), fromto=ends, density=0)
    for geom in spec.geoms:
        of_body = geom.parent.name == "world"
        geom.contype, geom.conaffinity, geom.condim, geom.margin = (
            of_body,
            not of_body,
            1,
            _WATCHED_M * of_body,
        )
    spec.option.disableflags, spec.option.jacobian = (
        mujoco.mjtDisableBit.mjDSBL_LIMIT,
        mujoco.mjtJacobian.mjJAC_DENSE,
    )
    return spec.compile()


def to_torso(hand: Placed, height_m: float, waist_rad: float) -> Placed:
    """From the floor below the pelvis, for a robot in that posture."""
    if waist_rad:
        turn = yawed(-waist_rad)
        hand = Placed(turn.apply(hand.position), turn @ hand.rotation)
    return Placed(hand.position - _TORSO_M - (0, 0, height_m), hand.rotation)


def from_torso(hand: Placed, height_m: float, waist_rad: float) -> Placed:
    turn = yawed(waist_rad)
    return Placed(turn.apply(hand.position + _TORSO_M) + (0, 0, height_m), turn @ hand.rotation)


def _angle(first: SO3, second: SO3) -> float:
    return 2 * math.acos(min(1, abs(first.wxyz @ second.wxyz)))


def _at_most(vector: Array, length: float) -> Array:
    return vector * (length / max(length, math.hypot(*vector.tolist())))


class Arms:
    """Poses are of the grasp points, in the torso's frame. Where both cannot be met, the place wins over the turn.

    Each tick is one damped least-squares step, with MuJoCo's contact rows as its constraints. mink poses the same
    problem at several times the cost, which four operators' ticks cannot afford.
    """

    def __init__(self) -> None:
        self._model = model = _model()
        self._data = data = mujoco.MjData(model)
        self._sites = [model.site(f"{side}/{side}_hand").id for side in g1.SIDES]
        self._angles, self._places, self._axes = data.qpos, data.site_xpos, data.site_xmat
        self._low, self._high = model.jnt_range.T.copy()
        self._twisted_ticks = [0, 0]
        self._tried: list[SO3 | None] = [None, None]
        self._targets: list[Placed | None] = [None, None]
        self.put(g1.ARMS_READY)

    def put(self, joints: Array) -> None:
        self._targets = [None, None]
        self._move(joints)

    def _move(self, joints: Array) -> None:
        self._angles[:] = clamp(joints, self._low, self._high)
        mujoco.mj_fwdPosition(self._model, self._data)

    @property
    def joints(self) -> Array:
        return self._angles.copy()

    def pose(self, hand: int) -> Placed:
        mujoco.mju_mat2Quat(quat := np.empty(4), self._axes[self._sites[hand]])
        return Placed(self._places[self._sites[hand]].copy(), SO3(quat))

    def steady_target(self, hand: int) -> Placed:
        """The target that leaves a resting arm as it is: its last one, as far as that pulls.

        The hand's own pose would not, since the arm rests where that pull balances the one towards the start pose.
        """
        pose, target = self.pose(hand), self._targets[hand]
        if target is None:
            return pose
        shift = _at_most(target.position - pose.position, _LONGEST_PULL_M)
        turn = _at_most(target.rotation.minus(pose.rotation), _LONGEST_PULL_RAD)
        return Placed(pose.position + shift, pose.rotation.plus(turn))

    def track(self, targets: list[Placed | None]) -> None:
        """One tick towards the targets. An arm without one stays as it is."""
        jacobian, errors = np.zeros((2, 2, 3, 14)), np.zeros((2, 2, 3))
        posture, steps = _POSTURE_WEIGHTS.copy(), np.zeros((2, 7))
        quat, turn = np.empty(4), np.empty(3)
        for hand, target in enumerate(targets):
            if target is None:
                continue
            self._targets[hand] = target
            site, steps[hand] = self._sites[hand], _STEP_RAD
            mujoco.mju_mat2Quat(quat, self._axes[site])
            mujoco.mju_subQuat(turn, target.rotation.wxyz, quat)
            if self._unwinds(hand, target.rotation, math.hypot(*turn.tolist())):
                posture[hand] = 1
                continue
            mujoco.mj_jacSite(self._model, self._data, jacobian[hand, 0], jacobian[hand, 1], site)
            errors[hand, 0] = _at_most(target.position - self._places[site], _LONGEST_PULL_M)
            mujoco.mju_rotVecQuat(errors[hand, 1], _at_most(turn, _LONGEST_PULL_RAD), quat)
        if steps.any():
            self._step(jacobian.reshape(12, 14), errors.ravel(), posture.ravel(), steps.ravel())

    def _step(self, jacobian: Array, errors: Array, posture: Array, steps: Array) -> None:
        angles, weighted = self._angles, jacobian.T * _HAND_WEIGHTS
        curvature = weighted @ jacobian + np.diag(posture + _DAMPING)
        slope = posture * (angles - g1.ARMS_READY) - weighted @ errors
        gaps_m = np.maximum(self._data.efc_pos - CLEARANCE_M, 0)
        upper = np.concatenate([np.minimum(self._high - angles, steps), np.ones(len(gaps_m))])
        lower = np.concatenate([np.maximum(self._low - angles, -steps), -_CLOSING_SHARE * gaps_m])
        step, _, outcome, _ = daqp.solve(
            curvature, slope, self._data.efc_J.reshape(-1, 14), upper, lower
        )
        if outcome > 0:
            self._move(angles + step * (steps > 0))

    def _wound_up(self, hand: int) -> bool:
        """Whether the wrist's roll and another of its joints are at their limits."""
        wrist = slice(7 * hand + 4, 7 * hand + 7)
        roll, *others = np.abs(self._angles[wrist]) > self._high[wrist] - 0.05
        return bool(roll and any(others))

    def _unwinds(self, hand: int, target: SO3, astray_rad: float) -> bool:
        """A controller that is turned right over can leave the wrist wound up against its limits.

        The arm then unwinds and tries again, once for each new way that the controller points.
        """
        ticks, tried = self._twisted_ticks[hand], self._tried[hand]
        if ticks >= _TWISTED_TICKS:
            self._twisted_ticks[hand], self._tried[hand] = (ticks + 1) % _UNWOUND_TICKS, target
            return True
        twisted = astray_rad > _LONGEST_PULL_RAD and self._wound_up(hand)
        new = twisted and (tried is None or _angle(target, tried) > _NEW_WAY_RAD)
        self._twisted_ticks[hand], self._tried[hand] = (ticks + 1) * new, tried if twisted else None
        return False
