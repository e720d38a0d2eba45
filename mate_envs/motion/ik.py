"""Arm joint targets for a hand pose, by mink on a model of that arm alone."""

import functools
import threading
from collections.abc import Sequence

import mink
import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.motion.clearance import LegClearance, add_obstacles
from mate_envs.motion.hand_points import grasp_point, palm_point
from mate_envs.motion.lower_body import Legs
from mate_envs.robot import g1
from mate_envs.robot.g1 import ARM_SPEED_RAD_S
from mate_envs.robot.model import robot_spec

_MIN_SHOULDER_ROLL_RAD = 0.05  # keeps the upper arm out of the torso
_MAX_ITERATION_STEP_RAD = 0.3
_STIFFNESS = g1.KP[g1.ARMS][: len(g1.ARM_JOINTS)]


def arms_spec(sides: Sequence[str]) -> mujoco.MjSpec:
    """Make a model of the arms alone: seven joints each, without fingers or contacts.

    Args:
        sides: `"left"`, `"right"` or both. The names of each arm get the prefix `<side>/`.

    Returns:
        A spec whose world frame is the torso's.
    """
    arms = mujoco.MjSpec()
    arms.compiler.degree = False
    for side in sides:
        robot = robot_spec()
        for link in g1.FINGER_LINKS.values():
            robot.delete(robot.body(f"{side}_{link}"))
        arms.option.integrator = robot.option.integrator
        shoulder = robot.body(f"{side}_shoulder_pitch_link")
        arms.worldbody.add_frame().attach_body(shoulder, f"{side}/", "")
        roll = arms.joint(f"{side}/{side}_shoulder_roll_joint")
        if side == "left":
            roll.range = (_MIN_SHOULDER_ROLL_RAD, roll.range[1])
        else:
            roll.range = (roll.range[0], -_MIN_SHOULDER_ROLL_RAD)
    arms.option.disableflags = mujoco.mjtDisableBit.mjDSBL_CONTACT
    return arms


@functools.cache
def _arm_model(side: str) -> mujoco.MjModel:
    spec = arms_spec([side])
    add_obstacles(spec, side)
    spec.memory = 2**16  # the default of 13 MB is slow to allocate for thousands of experts
    return spec.compile()


def _limit_step(change: Array, max_rad: float) -> Array:
    """Scale a change of joint angles down, so that none exceeds `max_rad`."""
    return change * min(1, max_rad / (np.abs(change).max() + 1e-9))


class ArmIK:
    """Forward and differential inverse kinematics of one arm.

    Poses are those of the hand's grasp point, in the torso's frame. The hand's x axis runs along
    the fingers, and its z axis points up when the palm is upright.

    Args:
        side: `"left"` or `"right"`.
    """

    def __init__(self, side: str) -> None:
        model = _arm_model(side)
        self._site = f"{side}/{side}_hand"
        self._configuration = mink.Configuration(model)
        self._hand = mink.FrameTask(
            self._site, "site", position_cost=1.0, orientation_cost=0.3, lm_damping=0.1
        )
        self._posture = mink.PostureTask(model, cost=0.01)
        self._clearance = LegClearance()
        self._ready = g1.ARMS_READY.reshape(2, 7)[g1.SIDES.index(side)]
        self._limits = [mink.ConfigurationLimit(model)]
        self._to_palm = np.subtract(palm_point(side), grasp_point(side))
        self._range = model.jnt_range.T

    def pose(self, joints: Array) -> tuple[Array, Array]:
        """Returns the hand's position (m) and rotation matrix at the seven angles `joints`."""
        self._configuration.update(np.asarray(joints, float))
        site = self._configuration.data.site(self._site)
        return site.xpos.copy(), site.xmat.reshape(3, 3).copy()

    def intrusion(self, joints: Array, legs: Legs) -> float:
        """Returns by how many metres the arm at `joints` is too near the `legs`, or 0."""
        legs.place(self._configuration.data)
        self._configuration.update(np.asarray(joints, float))
        return self._clearance.measure(self._configuration)

    def deflection(self, joints: Array, force: Array) -> Array:
        """Find how far the servos' targets must lie beyond the joints, for the hand to push.

        Args:
            joints: The seven angles, in radians.
            force: What the middle of the hand exerts, in newtons in the hand's frame.

        Returns:
            Seven angles to add to the targets.
        """
        self._configuration.update(np.asarray(joints, float))
        jacobian = self._configuration.get_frame_jacobian(self._site, "site")  # in the hand's frame
        torque = np.cross(self._to_palm, force)
        return jacobian.T @ np.concatenate([force, torque]) / _STIFFNESS

    def track(
        self,
        joints: Array,
        position: Array,
        rotation: Array,
        step_s: float,
        posture: Array | None = None,
        legs: Legs | None = None,
    ) -> Array:
        """Move the arm's joint angles one step towards a hand pose.

        Args:
            joints: The seven present angles, in radians.
            position: The hand's goal, in metres.
            rotation: The goal's rotation matrix.
            step_s: The length of the step in seconds, which limits how far the joints move.
            posture: The angles that the arm's redundant freedom leans towards. The default is
                the start pose.
            legs: Where the legs are. If given, the arm keeps clear of them, even if the hand then
                misses its goal.

        Returns:
            Seven new angles.
        """
        if legs is not None:
            legs.place(self._configuration.data)
        self._configuration.update(np.clip(joints, *self._range))
        self._posture.set_target(self._ready if posture is None else posture)
        goal = mink.SE3.from_rotation_and_translation(mink.SO3.from_matrix(rotation), position)
        self._hand.set_target(goal)
        iterations = 1 if step_s < 0.05 else 3
        for _ in range(iterations):
            tasks: list[mink.Task] = [self._hand, self._posture]
            if legs is not None and self._clearance.measure(self._configuration) > 0:
                tasks.append(self._clearance)
            # With dt = 1, mink's velocity is the change of the angles.
            change = mink.solve_ik(
                self._configuration,
                tasks,
                dt=1.0,
                solver="daqp",
                damping=1e-4,
                limits=self._limits,
            )
            self._configuration.integrate_inplace(_limit_step(change, _MAX_ITERATION_STEP_RAD), 1.0)
        return joints + _limit_step(self._configuration.q - joints, ARM_SPEED_RAD_S * step_s)


class _Solvers(threading.local):
    def __init__(self) -> None:
        self.of_side = functools.cache(ArmIK)


_SOLVERS = _Solvers()


def shared_ik(side: str) -> ArmIK:
    """Returns this thread's solver for a `side`. It remembers nothing, so any robot may use it."""
    return _SOLVERS.of_side(side)
