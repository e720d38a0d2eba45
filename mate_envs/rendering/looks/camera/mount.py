"""How a real camera's place and lens differ from the robot's drawings."""

from dataclasses import dataclass

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.sampler import Sampler

MAX_SHIFT_M = 0.005
#: Pitch, yaw and roll. The head camera's bracket tilts, so its pitch is the least certain.
MAX_TURN_DEG = np.array([3.0, 1.5, 1.5])
FOCAL_LENGTH_FACTOR = (0.96, 1.04)


@dataclass(frozen=True, eq=False)
class MountError:
    """One camera's error.

    Attributes:
        shift_m: How far it is from its nominal position, in its link's frame.
        turn_rad: The rotation vector from its nominal orientation, in MuJoCo's camera frame.
        focal_length_factor: Its focal length, divided by the nominal one.
    """

    shift_m: Array
    turn_rad: Array
    focal_length_factor: float

    def apply(self, model: mujoco.MjModel, camera: int) -> None:
        """Move and zoom the `camera` of the `model`."""
        model.cam_pos[camera] += self.shift_m
        mujoco.mju_quatIntegrate(model.cam_quat[camera], self.turn_rad, 1)
        half_height = np.tan(np.radians(model.cam_fovy[camera]) / 2) / self.focal_length_factor
        model.cam_fovy[camera] = 2 * np.degrees(np.arctan(half_height))


def sample_mount_error(sampler: Sampler) -> MountError:
    """Returns an error within this module's ranges, from the `sampler`."""
    return MountError(
        shift_m=sampler.rng.uniform(-MAX_SHIFT_M, MAX_SHIFT_M, 3),
        turn_rad=np.radians(sampler.rng.uniform(-MAX_TURN_DEG, MAX_TURN_DEG)),
        focal_length_factor=sampler.uniform(*FOCAL_LENGTH_FACTOR),
    )
