"""IK for targets that may be anywhere: it keeps both arms within their limits and clear of the body."""

import functools
import math

import mink
import mujoco
import numpy as np
from mink import SE3, SO3

from mate_envs.arrays import Array
from mate_envs.motion.ik import arms_spec
from mate_envs.robot import g1
from mate_envs.robot.controller import ARM_SPEED_RAD_S
from mate_envs.robot.model import robot_model
from mate_teleop.retarget.poses import Placed, shortened, yawed

CLEARANCE_M = 0.012
_STEP_RAD = ARM_SPEED_RAD_S * g1.TICK_S
# Of the right arm: about what a person's can do. Beyond it lie flipped poses, from which there is no way back.
_RANGES_RAD = {
    "shoulder_pitch": (-2.4, 1.3),
    "shoulder_roll": (-1.4, -0.05),
    "shoulder_yaw": (-1.5, 1.5),
    "elbow": (-1.04, 1.35),
}
_LONGEST_PULL_M, _LONGEST_PULL_RAD = 0.05, 0.3  # a target out of reach pulls no harder than one that is this near
_NEW_WAY_RAD, _TWISTED_TICKS, _UNWOUND_TICKS = 0.8, 50, 80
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
        for radius, ends in ((0.05, (0.07, 0, 0, 0.18, 0, 0)), (0.03, (0.07, 0, 0, 0.06, 0.11 * inward, 0))):
            wrist.add_geom(type=capsule, size=(radius, 0, 0), fromto=ends, density=0)
    return spec.compile()


def to_torso(hand: Placed, height_m: float, waist_rad: float) -> Placed:
    """From the floor below the pelvis, for a robot in that posture."""
    turn = yawed(-waist_rad)
    return Placed(turn.apply(hand.position - (0, 0, height_m)) - _TORSO_M, turn @ hand.rotation)


def from_torso(hand: Placed, height_m: float, waist_rad: float) -> Placed:
    turn = yawed(waist_rad)
    return Placed(turn.apply(hand.position + _TORSO_M) + (0, 0, height_m), turn @ hand.rotation)


def _angle(first: SO3, second: SO3) -> float:
    return 2 * math.acos(min(1, abs(first.wxyz @ second.wxyz)))


def _within_pull(target: Placed, hand: Placed) -> SE3:
    position, rotation = target
    if _angle(rotation, hand.rotation) > _LONGEST_PULL_RAD:
        rotation = rotation.plus(shortened(hand.rotation.minus(rotation), _LONGEST_PULL_RAD))
    return SE3(np.concatenate([rotation.wxyz, position + shortened(hand.position - position, _LONGEST_PULL_M)]))


def _posture(model: mujoco.MjModel, cost: Array) -> mink.PostureTask:
    task = mink.PostureTask(model, cost)
    task.set_target(g1.ARMS_READY)
    return task


class Arms:
    """Poses are of the grasp points, in the torso's frame. Where both cannot be met, the place wins over the turn."""

    def __init__(self) -> None:
        model = _model()
        self._configuration = mink.Configuration(model)
        self._sites = [f"{side}/{side}_hand" for side in g1.SIDES]
        self._hands = [mink.FrameTask(site, "site", position_cost=1.0, orientation_cost=0.1) for site in self._sites]
        self._elbows_down = _posture(model, np.tile([0.004, 0.018, 0.012, 0.004, 0.004, 0.004, 0.004], 2))
        self._unwinding = [_posture(model, np.repeat(arm, 7)) for arm in np.eye(2)]
        self._twisted_ticks = [0, 0]
        self._tried: list[SO3 | None] = [None, None]
        body, limbs = (np.flatnonzero((model.geom_bodyid == 0) == fixed).tolist() for fixed in (True, False))
        self._limits = [
            mink.ConfigurationLimit(model),
            mink.VelocityLimit(model, {model.joint(joint).name: _STEP_RAD for joint in range(model.njnt)}),
            mink.CollisionAvoidanceLimit(model, [(body, limbs)], 0.3, CLEARANCE_M, 0.08),
        ]
        self._range = model.jnt_range.T
        self.put(g1.ARMS_READY)

    def put(self, joints: Array) -> None:
        self._configuration.update(np.clip(joints, *self._range))

    @property
    def joints(self) -> Array:
        return self._configuration.q

    def pose(self, hand: int) -> Placed:
        pose = self._configuration.get_transform_frame_to_world(self._sites[hand], "site")
        return Placed(pose.translation(), pose.rotation())

    def track(self, targets: list[Placed | None]) -> None:
        """One tick towards the targets. An arm without one stays as it is."""
        tasks = [self._elbows_down, *(self._task(hand, target) for hand, target in enumerate(targets) if target)]
        moving = np.repeat([target is not None for target in targets], 7)
        if len(tasks) > 1:
            step = mink.solve_ik(self._configuration, tasks, 1.0, "daqp", 4e-3, limits=self._limits)
            self._configuration.integrate_inplace(step * moving, 1.0)

    def _wound_up(self, hand: int) -> bool:
        """Whether the wrist's roll and another of its joints are at their limits."""
        wrist = slice(7 * hand + 4, 7 * hand + 7)
        roll, *others = np.abs(self.joints[wrist]) > self._range[1, wrist] - 0.05
        return bool(roll and any(others))

    def _task(self, hand: int, target: Placed) -> mink.Task:
        """A controller that is turned right over can leave the wrist wound up against its limits.

        The arm then unwinds and tries again, once for each new way that the controller points.
        """
        present, ticks, tried = self.pose(hand), self._twisted_ticks[hand], self._tried[hand]
        if ticks >= _TWISTED_TICKS:
            self._twisted_ticks[hand], self._tried[hand] = (ticks + 1) % _UNWOUND_TICKS, target.rotation
            return self._unwinding[hand]
        twisted = _angle(target.rotation, present.rotation) > _LONGEST_PULL_RAD and self._wound_up(hand)
        new = twisted and (tried is None or _angle(target.rotation, tried) > _NEW_WAY_RAD)
        self._twisted_ticks[hand], self._tried[hand] = (ticks + 1) * new, tried if twisted else None
        self._hands[hand].set_target(_within_pull(target, present))
        return self._hands[hand]
