"""What a stereo camera does to a depth image."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.camera.noise import smooth_noise
from mate_envs.rendering.looks.sampler import Sampler

#: The depth of a pixel at which the camera has measured nothing.
NO_READING = 0.0
NOISE_AT_1_M = (0.001, 0.005)
NEAREST_M = (0.1, 0.2)
FARTHEST_M = (6.0, 10.0)
EDGE_HOLES = (0.2, 0.8)
PATCH_HOLES = (0.001, 0.03)
SEE_THROUGH_HOLES = (0.4, 0.9)

#: The distance between a D435's two imagers.
_BASELINE_M = 0.05
_STEPS_PER_M = 1000
#: At an edge, the depths of neighbouring pixels differ by more than this share.
_EDGE_JUMP = 0.08
#: How many blotches of noise, and how many patches, fit across the view.
_NOISE_CELLS = 64
_PATCH_CELLS = 20


def _lowest(noise: Array, share: float) -> Array:
    """Marks about that `share` of the pixels of standard normal `noise`."""
    return noise < NormalDist().inv_cdf(share)


def _edges(depth: Array) -> Array:
    """Marks the pixels on both sides of a jump in depth."""
    jumps_x = np.abs(np.diff(depth, axis=1)) > _EDGE_JUMP * depth[:, 1:]
    jumps_y = np.abs(np.diff(depth, axis=0)) > _EDGE_JUMP * depth[1:]
    edges = np.zeros(depth.shape, bool)
    edges[:, 1:] |= jumps_x
    edges[:, :-1] |= jumps_x
    edges[1:] |= jumps_y
    edges[:-1] |= jumps_y
    return edges


def _hidden_from_right_imager(depth: Array, focal_length_px: float) -> Array:
    """Marks the band to the left of each near thing, where stereo matching has one view only."""
    disparity = focal_length_px * _BASELINE_M / depth
    right_x = np.arange(depth.shape[1], dtype=np.float32) - disparity
    # A pixel is covered if one further right lands on it, or beyond it, in the other image.
    leftmost_of_rest = np.minimum.accumulate(right_x[:, ::-1], axis=1)[:, ::-1]
    return right_x > leftmost_of_rest


@dataclass(frozen=True)
class DepthFaults:
    """One camera's faults.

    Attributes:
        noise_at_1_m: The standard deviation in metres. It grows with the square of the depth.
        nearest_m: Nothing nearer gives a reading.
        farthest_m: Nothing farther gives a reading.
        edge_holes: The share of the pixels at edges that give no reading.
        patch_holes: The share of the image that is lost in patches, as from glare.
        see_through_holes: The share of the pixels of see-through things that give no reading.
    """

    noise_at_1_m: float
    nearest_m: float
    farthest_m: float
    edge_holes: float
    patch_holes: float
    see_through_holes: float

    def apply(
        self, depth: Array, is_see_through: Array, focal_length_px: float, rng: np.random.Generator
    ) -> Array:
        """Measure a depth image as this camera does.

        Args:
            depth: The true depths in metres, as float32 of shape (height, width).
            is_see_through: Whether each pixel shows glass or clear plastic.
            focal_length_px: The focal length along the image's rows.
            rng: The source of this frame's noise.

        Returns:
            Depths in whole millimetres, as float32 metres, and `NO_READING` in the holes.
        """
        blotches = smooth_noise(rng, depth.shape, _NOISE_CELLS)
        measured = depth + self.noise_at_1_m * depth**2 * blotches
        measured = np.rint(measured * _STEPS_PER_M) / _STEPS_PER_M

        ragged = smooth_noise(rng, depth.shape, _NOISE_CELLS)
        holes = (depth < self.nearest_m) | (depth > self.farthest_m)
        holes |= _hidden_from_right_imager(depth, focal_length_px)
        holes |= _edges(depth) & _lowest(ragged, self.edge_holes)
        holes |= is_see_through & _lowest(ragged, self.see_through_holes)
        holes |= _lowest(smooth_noise(rng, depth.shape, _PATCH_CELLS), self.patch_holes)
        measured[holes] = NO_READING
        return measured


def sample_depth_faults(sampler: Sampler) -> DepthFaults:
    """Returns faults within this module's ranges, from the `sampler`."""
    return DepthFaults(
        noise_at_1_m=sampler.uniform(*NOISE_AT_1_M),
        nearest_m=sampler.uniform(*NEAREST_M),
        farthest_m=sampler.uniform(*FARTHEST_M),
        edge_holes=sampler.uniform(*EDGE_HOLES),
        patch_holes=sampler.uniform(*PATCH_HOLES),
        see_through_holes=sampler.uniform(*SEE_THROUGH_HOLES),
    )
