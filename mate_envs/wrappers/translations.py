"""Other action spaces, each with its translation into the environment's own action."""

from typing import Protocol

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout, ActionSpace

_POSE_NAMES = ("x", "y", "z", "rotation_x", "rotation_y", "rotation_z")
_POSE_LOW = (-0.6, -0.7, -0.3, -np.pi, -np.pi, -np.pi)
_POSE_HIGH = (0.6, 0.7, 0.8, np.pi, np.pi, np.pi)


class Translation(Protocol):
    """Takes another kind of action to the environment's own."""

    space: ActionSpace

    def translate(self, actions: Array, holding: Array) -> Array:
        """Translate one robot's action in each environment.

        Args:
            actions: Checked actions of `space`, of shape (envs, its size).
            holding: The environment's latest actions with zero velocities, as (envs, action).

        Returns:
            The environment's actions, of shape (envs, action).
        """


class Relative(Translation):
    """Velocities as a share of their range, and targets as a share of their highest rate.

    Args:
        layout: The environment's action.
        control_hz: The environment's steps per second.
    """

    def __init__(self, layout: ActionLayout, control_hz: int) -> None:
        self.space = ActionSpace(layout.names, -np.ones(layout.size), np.ones(layout.size))
        self._layout = layout
        self._control_hz = control_hz

    @override
    def translate(self, actions: Array, holding: Array) -> Array:
        layout = self._layout
        result = holding + actions * layout.max_rate / self._control_hz
        ranges = np.where(actions > 0, layout.high, -layout.low)
        result[:, layout.velocity] = (actions * ranges)[:, layout.velocity]
        return result


class Wrists(Translation):
    """Each arm's joint targets are replaced by its hand's pose in the torso's frame.

    Args:
        layout: The environment's action.
        control_hz: The environment's steps per second.
    """

    def __init__(self, layout: ActionLayout, control_hz: int) -> None:
        from mate_envs.motion.ik import ArmIK  # slow to import

        before = slice(0, layout.arms.start)
        after = slice(layout.arms.stop, layout.size)
        pose_names = [f"{side}_hand_{name}" for side in g1.SIDES for name in _POSE_NAMES]
        self.space = ActionSpace(
            names=[*layout.names[before], *pose_names, *layout.names[after]],
            low=[*layout.low[before], *_POSE_LOW, *_POSE_LOW, *layout.low[after]],
            high=[*layout.high[before], *_POSE_HIGH, *_POSE_HIGH, *layout.high[after]],
        )
        self._poses = slice(before.stop, before.stop + len(pose_names))
        self._layout = layout
        self._step_s = 1 / control_hz
        self._arms = {side: ArmIK(side) for side in g1.SIDES}

    @override
    def translate(self, actions: Array, holding: Array) -> Array:
        from scipy.spatial.transform import Rotation  # slow to import

        before = actions[:, : self._poses.start]
        after = actions[:, self._poses.stop :]
        result = np.concatenate([before, holding[:, self._layout.arms], after], axis=1)
        poses = actions[:, self._poses].astype(float).reshape(len(actions), len(g1.SIDES), -1)
        for action, hand_poses in zip(result, poses, strict=True):
            for side, pose in zip(g1.SIDES, hand_poses, strict=True):
                position = pose[:3]
                rotation = Rotation.from_rotvec(pose[3:]).as_matrix()
                arm = self._layout.arm[side]
                action[arm] = self._arms[side].track(action[arm], position, rotation, self._step_s)
        return result
