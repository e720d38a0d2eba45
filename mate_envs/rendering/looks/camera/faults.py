"""All that a look samples for one of a robot's cameras."""

import zlib
from dataclasses import dataclass

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.camera.colour import ColourFaults, sample_colour_faults
from mate_envs.rendering.looks.camera.depth import DepthFaults, sample_depth_faults
from mate_envs.rendering.looks.camera.mount import MountError, sample_mount_error
from mate_envs.rendering.looks.look import Look


@dataclass(frozen=True)
class CameraFaults:
    """How one camera differs from a perfect one, for a whole episode.

    Attributes:
        mount: The error of its place and its field of view.
        colour: What it does to colour images.
        depth: What it does to depth images.
        noise_seed: Tells its noise from that of other cameras and episodes.
    """

    mount: MountError
    colour: ColourFaults
    depth: DepthFaults
    noise_seed: int

    def frame_rng(self, qpos: Array) -> np.random.Generator:
        """Returns the source of the noise of the frame that shows the joint positions `qpos`.

        Seeding by the state, and not by a count of frames, gives every frame other noise, and still
        lets a snapshot or an export repeat it.
        """
        return np.random.default_rng([self.noise_seed, zlib.crc32(qpos.tobytes())])


def sample_camera_faults(look: Look, camera: str) -> CameraFaults:
    """Returns the faults that a `camera`, such as `"robot_0/head"`, has in that `look`."""
    sampler = look.sampler(f"camera {camera}")
    return CameraFaults(
        mount=sample_mount_error(sampler),
        colour=sample_colour_faults(sampler),
        depth=sample_depth_faults(sampler),
        noise_seed=sampler.integer(0, 2**32 - 1),
    )
