"""IK for targets that may be anywhere. It keeps the arms in their limits and off the body."""

import math
from collections.abc import Sequence

import daqp
import mujoco
import numpy as np
from mink import SO3

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.compiled import compiled
from mate_envs.motion.lower_body import Legs
from mate_envs.robot import g1
from mate_teleop.retarget.arm_model import arm_model
from mate_teleop.retarget.poses import Pose, capped, norm

#: The distance that the arms keep from the trunk and the legs.
CLEARANCE_M = 0.012
# The fraction of the remaining distance to the trunk that may close in one tick.
_MAX_CLOSING_FRACTION = 0.3
# A knee that rises into an arm pushes it away by at most this much in one tick.
_MAX_RETREAT_M = 0.01
_MAX_STEP_RAD = g1.ARM_SPEED_RAD_S * TICK_S
# Errors are capped, so that a target out of reach pulls no harder than one that is this near.
_MAX_ERROR_M = 0.05
_MAX_ERROR_RAD = 0.3

# The weights of the squared errors of each hand's position and orientation.
_HAND_WEIGHTS = np.tile([1, 1, 1, 0.01, 0.01, 0.01], 2)
# The weights of each joint's squared distance from the start pose, which keep the elbows down.
_POSTURE_WEIGHTS = np.tile([0.004, 0.018, 0.012, 0.004, 0.004, 0.004, 0.004], (2, 1)) ** 2
_DAMPING = 4e-3

_WRIST = slice(4, 7)  # roll, pitch and yaw, among the joints of one arm
_NEAR_LIMIT_RAD = 0.05
_STUCK_TICKS = 50
_UNWINDING_TICKS = 30
_NEW_TARGET_RAD = 0.8


def _angle_between(first: SO3, second: SO3) -> float:
    return 2 * math.acos(min(1, abs(first.wxyz @ second.wxyz)))


@compiled
def _cost(
    jacobian: Array, errors: Array, posture_weights: Array, posture_errors: Array
) -> tuple[Array, Array]:
    """The Hessian and the gradient of the weighted squared errors, by the step of each joint."""
    joints = len(posture_weights)
    hessian = np.zeros((joints, joints))
    gradient = np.zeros(joints)
    for i in range(joints):
        for axis in range(len(errors)):
            weighted = jacobian[axis, i] * _HAND_WEIGHTS[axis]
            gradient[i] -= weighted * errors[axis]
            for j in range(joints):
                hessian[i, j] += weighted * jacobian[axis, j]
        hessian[i, i] += posture_weights[i] + _DAMPING
        gradient[i] += posture_weights[i] * posture_errors[i]
    return hessian, gradient


@compiled
def _bounds(
    angles: Array, low: Array, high: Array, max_steps: Array, distances_m: Array
) -> tuple[Array, Array]:
    """The lower and upper bounds as DAQP takes them: each joint's step, then each contact's."""
    joints = len(angles)
    lower = np.empty(joints + len(distances_m))
    upper = np.empty(joints + len(distances_m))
    for joint in range(joints):
        lower[joint] = max(low[joint] - angles[joint], -max_steps[joint])
        upper[joint] = min(high[joint] - angles[joint], max_steps[joint])
    for contact, distance_m in enumerate(distances_m):
        lower[joints + contact] = -_MAX_CLOSING_FRACTION * max(distance_m - CLEARANCE_M, 0.0)
        upper[joints + contact] = 1.0  # no step comes near this
    return lower, upper


class _WristRecovery:
    """A controller that is turned right over can leave a wrist wound up against its limits.

    The arm then unwinds and tries again, once for each new way that the controller points.
    """

    def __init__(self) -> None:
        self._ticks = 0
        self._tried: SO3 | None = None

    def should_unwind(self, target: SO3, stuck: bool) -> bool:
        """Call once per tick. `stuck` says that the wrist is at its limits and off its target."""
        if self._ticks >= _STUCK_TICKS:
            self._ticks = (self._ticks + 1) % (_STUCK_TICKS + _UNWINDING_TICKS)
            self._tried = target
            return True
        if not stuck:
            self._ticks = 0
            self._tried = None
        elif self._tried is None or _angle_between(target, self._tried) > _NEW_TARGET_RAD:
            self._ticks += 1
        else:
            self._ticks = 0
        return False


class Arms:
    """Differential IK for both arms. Poses are those of the grasp points, in the torso frame.

    Each tick is one damped least-squares step, with MuJoCo's contacts as its constraints. mink
    poses the same problem at several times the cost, which four operators' ticks cannot afford.
    Where both cannot be met, a hand's position wins over its orientation.

    Args:
        with_legs: Whether the arms avoid the legs too. `track` must then be told where these are.
    """

    def __init__(self, with_legs: bool = False) -> None:
        self._with_legs = with_legs
        self._model = arm_model(with_legs)
        self._legs: Legs | None = None
        self._data = mujoco.MjData(self._model)
        self._sites = [self._model.site(f"{side}/{side}_hand").id for side in g1.SIDES]
        # These are views of MuJoCo's arrays, so they stay up to date.
        self._angles = self._data.qpos
        self._site_positions = self._data.site_xpos
        self._site_matrices = self._data.site_xmat
        self._low, self._high = self._model.jnt_range.T.copy()
        self._recoveries = [_WristRecovery(), _WristRecovery()]
        self._targets: list[Pose | None] = [None, None]
        self.set_joints(g1.ARMS_READY)

    @property
    def joints(self) -> Array:
        """A copy of the joint angles of the left and the right arm, (14,) in radians."""
        return self._angles.copy()

    def set_joints(self, joints: Array) -> None:
        """Put the arms at `joints`, (14,) in radians, and forget their targets."""
        self._targets = [None, None]
        self._move(joints)

    def pose(self, side: int) -> Pose:
        """Returns the present pose of the hand on that `side`."""
        position = self._site_positions[self._sites[side]].copy()
        return Pose(position, SO3(self._quat(side)))

    def steady_target(self, side: int) -> Pose:
        """Returns the target that leaves the resting arm on that `side` as it is.

        That is its last target, as far as it pulls. The hand's own pose would not do, since the
        arm rests where that pull balances the one towards the start pose.
        """
        pose = self.pose(side)
        target = self._targets[side]
        if target is None:
            return pose
        shift = capped(target.position - pose.position, _MAX_ERROR_M)
        rotvec = capped(target.rotation.minus(pose.rotation), _MAX_ERROR_RAD)
        return Pose(pose.position + shift, pose.rotation.plus(rotvec))

    def track(self, targets: Sequence[Pose | None], legs: Legs | None = None) -> None:
        """Move for one tick.

        Args:
            targets: For the left and the right hand. An arm whose target is None stays as it is.
            legs: Where the legs are in this tick, if the arms avoid them.
        """
        if legs is not None and legs is not self._legs:
            self._legs = legs
            legs.place(self._data)
            mujoco.mj_fwdPosition(self._model, self._data)
        # The first axes are the side, then position or orientation, then x, y and z.
        jacobian = np.zeros((2, 2, 3, len(self._angles)))
        errors = np.zeros((2, 2, 3))
        posture_weights = _POSTURE_WEIGHTS.copy()
        max_steps = np.zeros(_POSTURE_WEIGHTS.shape)
        rotvec = np.empty(3)
        for side, target in enumerate(targets):
            if target is None:
                continue
            self._targets[side] = target
            max_steps[side] = _MAX_STEP_RAD
            quat = self._quat(side)
            mujoco.mju_subQuat(rotvec, target.rotation.wxyz, quat)
            stuck = norm(rotvec) > _MAX_ERROR_RAD and self._wrist_at_limits(side)
            if self._recoveries[side].should_unwind(target.rotation, stuck):
                posture_weights[side] = 1
                continue
            site = self._sites[side]
            mujoco.mj_jacSite(self._model, self._data, jacobian[side, 0], jacobian[side, 1], site)
            errors[side, 0] = capped(target.position - self._site_positions[site], _MAX_ERROR_M)
            mujoco.mju_rotVecQuat(errors[side, 1], capped(rotvec, _MAX_ERROR_RAD), quat)
        if max_steps.any():
            flat_jacobian = jacobian.reshape(errors.size, -1)
            self._step(flat_jacobian, errors.ravel(), posture_weights.ravel(), max_steps.ravel())

    def _step(
        self, jacobian: Array, errors: Array, posture_weights: Array, max_steps: Array
    ) -> None:
        """Solve a quadratic program for the change of the joint angles, and apply it."""
        angles = self._angles
        hessian, gradient = _cost(jacobian, errors, posture_weights, angles - g1.ARMS_READY)
        lower, upper = _bounds(angles, self._low, self._high, max_steps, self._data.efc_pos)
        contact_jacobian = self._data.efc_J.reshape(-1, len(angles))
        attempts = [lower]
        if self._with_legs:
            # An arm may be unable to retreat so fast. It then only comes no nearer.
            attempts.insert(0, lower + self._retreats(contact_jacobian, max_steps))
        for attempt in attempts:
            step, _, exit_flag, _ = daqp.solve(hessian, gradient, contact_jacobian, upper, attempt)
            if exit_flag > 0:
                step[max_steps == 0] = 0  # the solver meets bounds only within its tolerance
                self._move(angles + step)
                return

    def _retreats(self, contact_jacobian: Array, max_steps: Array) -> Array:
        """What to add to the lower bounds, so that an arm gives way to a leg that has moved."""
        too_near_m = (CLEARANCE_M - self._data.efc_pos).clip(0, _MAX_RETREAT_M)
        possible_m = _MAX_CLOSING_FRACTION * np.abs(contact_jacobian) @ max_steps
        return np.concatenate([np.zeros_like(max_steps), np.minimum(too_near_m, possible_m)])

    def _move(self, joints: Array) -> None:
        self._angles[:] = np.minimum(np.maximum(joints, self._low), self._high)
        mujoco.mj_fwdPosition(self._model, self._data)

    def _quat(self, side: int) -> Array:
        quat = np.empty(4)
        mujoco.mju_mat2Quat(quat, self._site_matrices[self._sites[side]])
        return quat

    def _wrist_at_limits(self, side: int) -> bool:
        """Whether the wrist's roll and another of its joints are at their limits."""
        angles = self._angles.reshape(2, -1)[side, _WRIST]
        limits = self._high.reshape(2, -1)[side, _WRIST]
        roll, pitch, yaw = np.abs(angles) > limits - _NEAR_LIMIT_RAD
        return bool(roll and (pitch or yaw))
