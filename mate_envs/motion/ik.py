"""Arm joint targets for a hand pose, from mink's tasks on a model of that arm alone."""

import functools
import threading
from collections.abc import Sequence

import daqp
import mink
import mujoco
import numpy as np

from mate_envs.base.arrays import Array, clamp
from mate_envs.base.compiled import compiled
from mate_envs.base.errors import MateError
from mate_envs.motion.clearance import LegClearance, add_obstacles
from mate_envs.motion.hand_points import grasp_point, palm_point
from mate_envs.motion.lower_body import Legs
from mate_envs.robot import g1
from mate_envs.robot.g1 import ARM_SPEED_RAD_S
from mate_envs.robot.model import robot_spec

_MIN_SHOULDER_ROLL_RAD = 0.05  # keeps the upper arm out of the torso
_MAX_ITERATION_STEP_RAD = 0.3
_POSTURE_COST = 0.01
_DAMPING = 1e-4
#: The share of the way to its limit that a joint may go in one iteration.
_LIMIT_GAIN = 0.95
_NO_CONSTRAINTS = np.zeros((0, len(g1.ARM_JOINTS)))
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


@compiled
def _moved_towards(start: Array, goal: Array, max_rad: float) -> Array:
    """The angles on the straight way from `start` to `goal` at which none has gone too far."""
    largest_rad = 0.0
    for joint in range(len(start)):
        largest_rad = max(largest_rad, abs(goal[joint] - start[joint]))
    share = min(1.0, max_rad / (largest_rad + 1e-9))
    angles = start.copy()
    for joint in range(len(start)):
        angles[joint] += share * (goal[joint] - start[joint])
    return angles


@compiled
def _quadratic_program(
    jacobian: Array, errors: Array, damping: float, angles: Array, posture: Array, ranges: Array
) -> tuple[Array, Array, Array, Array]:
    """The Hessian, the gradient, and the upper and lower bounds, by the step of each joint.

    Args:
        jacobian: The weighted Jacobians of mink's tasks, one below the other.
        errors: What the step should add to each of those rows.
        damping: The tasks' Levenberg-Marquardt damping.
        angles: The present joint angles.
        posture: The angles to lean towards.
        ranges: The lowest and the highest angles, of shape (2, joints).
    """
    joints = len(angles)
    hessian = np.zeros((joints, joints))
    gradient = np.zeros(joints)
    upper = np.zeros(joints)
    lower = np.zeros(joints)
    for i in range(joints):
        for row in range(len(errors)):
            gradient[i] -= errors[row] * jacobian[row, i]
            for j in range(joints):
                hessian[i, j] += jacobian[row, i] * jacobian[row, j]
        hessian[i, i] += _POSTURE_COST**2 + _DAMPING + damping
        gradient[i] += _POSTURE_COST**2 * (angles[i] - posture[i])
        lower[i] = _LIMIT_GAIN * (ranges[0, i] - angles[i])
        upper[i] = _LIMIT_GAIN * (ranges[1, i] - angles[i])
    return hessian, gradient, upper, lower


class ArmIK:
    """Forward and differential inverse kinematics of one arm.

    Poses are those of the hand's grasp point, in the torso's frame. The hand's x axis runs along
    the fingers, and its z axis points up when the palm is upright.

    Args:
        side: `"left"` or `"right"`.
    """

    def __init__(self, side: str) -> None:
        model = _arm_model(side)
        self._side = side
        self._site = f"{side}/{side}_hand"
        self._configuration = mink.Configuration(model)
        self._hand = mink.FrameTask(
            self._site, "site", position_cost=1.0, orientation_cost=0.3, lm_damping=0.1
        )
        self._clearance = LegClearance()
        self._ready = g1.ARMS_READY.reshape(2, 7)[g1.SIDES.index(side)]
        self._to_palm = np.subtract(palm_point(side), grasp_point(side))
        self._range = model.jnt_range.T.copy()
        # These are views of MuJoCo's arrays, so they stay up to date.
        self._angles = self._configuration.data.qpos
        site = self._configuration.data.site(self._site)
        self._position = site.xpos
        self._rotation = site.xmat.reshape(3, 3)
        # Numba compiles or loads a function at its first call, for which a tick has no time.
        self.track(self._ready, *self.pose(self._ready), step_s=0)

    def __reduce__(self) -> tuple[type["ArmIK"], tuple[str]]:
        """A copy is a new solver, since the views of MuJoCo's arrays would not survive."""
        return ArmIK, (self._side,)

    def pose(self, joints: Array) -> tuple[Array, Array]:
        """Returns the hand's position (m) and rotation matrix at the seven angles `joints`."""
        self._angles[:] = joints
        mujoco.mj_kinematics(self._configuration.model, self._configuration.data)
        return self._position.copy(), self._rotation.copy()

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
        # New arrays, so that the compiled functions get only one kind.
        start = np.array(joints, float)
        posture = np.array(self._ready if posture is None else posture, float)
        goal = np.empty(7)
        mujoco.mju_mat2Quat(goal[:4], rotation.ravel())
        goal[4:] = position
        self._hand.set_target(mink.SE3(goal))

        angles = clamp(start, self._range[0], self._range[1])
        iterations = 1 if step_s < 0.05 else 3
        for _ in range(iterations):
            step = self._best_step(angles, posture, avoids_legs=legs is not None)
            angles = _moved_towards(angles, angles + step, _MAX_ITERATION_STEP_RAD)
        return _moved_towards(start, angles, float(ARM_SPEED_RAD_S * step_s))

    def _best_step(self, angles: Array, posture: Array, avoids_legs: bool) -> Array:
        """What `mink.solve_ik` gives with a posture task and joint limits, at a third of its cost.

        Its cost is in Python, where it puts the quadratic program together.
        """
        configuration = self._configuration
        self._angles[:] = angles
        configuration.update()
        jacobian, errors, damping = self._hand.compute_qp_residual(configuration)
        if avoids_legs and self._clearance.measure(configuration) > 0:
            leg_jacobian, leg_errors, _ = self._clearance.compute_qp_residual(configuration)
            jacobian = np.vstack([jacobian, leg_jacobian])
            errors = np.concatenate([errors, leg_errors])
        hessian, gradient, upper, lower = _quadratic_program(
            jacobian, errors, damping, angles, posture, self._range
        )
        step, _, exit_flag, _ = daqp.solve(hessian, gradient, _NO_CONSTRAINTS, upper, lower)
        if exit_flag <= 0:
            raise MateError(f"The IK of {self._site} has no solution at the angles {angles}.")
        return step


class _Solvers(threading.local):
    def __init__(self) -> None:
        self.of_side = functools.cache(ArmIK)


_SOLVERS = _Solvers()


def shared_ik(side: str) -> ArmIK:
    """Returns this thread's solver for a `side`. It remembers nothing, so any robot may use it."""
    return _SOLVERS.of_side(side)
