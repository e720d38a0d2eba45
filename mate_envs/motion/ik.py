"""Arm joint targets for a hand pose, by mink on a model of that arm alone."""

import functools
from collections.abc import Sequence

import mink
import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.g1 import ARM_SPEED_RAD_S
from mate_envs.robot.model import robot_spec


def arms_spec(sides: Sequence[str]) -> mujoco.MjSpec:
    """Seven joints for each side, without fingers. Its world frame is the torso's."""
    arms = mujoco.MjSpec()
    for side in sides:
        robot = robot_spec()
        for link in g1.FINGER_LINKS.values():
            robot.delete(robot.body(f"{side}_{link}"))
        arms.compiler.degree, arms.option.integrator = False, robot.option.integrator
        arms.worldbody.add_frame().attach_body(
            robot.body(f"{side}_shoulder_pitch_link"), f"{side}/", ""
        )
        # Keep the upper arm out of the torso.
        roll = arms.joint(f"{side}/{side}_shoulder_roll_joint")
        roll.range = (0.05, roll.range[1]) if side == "left" else (roll.range[0], -0.05)
    arms.option.disableflags = mujoco.mjtDisableBit.mjDSBL_CONTACT
    return arms


@functools.cache
def _arm_model(side: str) -> mujoco.MjModel:
    return arms_spec([side]).compile()


class ArmIK:
    """Poses are of the hand's grasp point, in the torso's frame: x along the fingers, z up when the palm is upright."""

    def __init__(self, side: str) -> None:
        model = _arm_model(side)
        self._site = f"{side}/{side}_hand"
        self._configuration = mink.Configuration(model)
        self._hand = mink.FrameTask(
            self._site, "site", position_cost=1.0, orientation_cost=0.3, lm_damping=0.1
        )
        self._posture = mink.PostureTask(model, cost=0.01)
        self._ready = g1.ARMS_READY.reshape(2, 7)[g1.SIDES.index(side)]
        self._limits = [mink.ConfigurationLimit(model)]
        self._range = model.jnt_range.T

    def pose(self, joints: Array) -> tuple[Array, Array]:
        """The position and rotation that the seven joint angles give."""
        self._configuration.update(np.asarray(joints, float))
        site = self._configuration.data.site(self._site)
        return site.xpos.copy(), site.xmat.reshape(3, 3).copy()

    def track(
        self,
        joints: Array,
        position: Array,
        rotation: Array,
        step_s: float,
        posture: Array | None = None,
    ) -> Array:
        """Joint angles nearer to the pose, by as much as the arm may move from ``joints`` in ``step_s``.

        The spare freedom leans towards ``posture``, or else the start pose.
        """
        self._posture.set_target(self._ready if posture is None else posture)
        max_step_rad, iterations = ARM_SPEED_RAD_S * step_s, 1 if step_s < 0.05 else 3
        start = np.clip(joints, *self._range)
        self._configuration.update(start)
        self._hand.set_target(
            mink.SE3.from_rotation_and_translation(mink.SO3.from_matrix(rotation), position)
        )
        for _ in range(iterations):
            change = mink.solve_ik(
                self._configuration,
                [self._hand, self._posture],
                1.0,
                "daqp",
                1e-4,
                limits=self._limits,
            )
            self._configuration.integrate_inplace(
                change * min(1, 0.3 / (np.abs(change).max() + 1e-9)), 1.0
            )
        change = self._configuration.q - joints
        return joints + change * min(1, max_step_rad / (np.abs(change).max() + 1e-9))
