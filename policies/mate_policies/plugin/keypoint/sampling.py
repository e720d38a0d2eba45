"""The keypoints that a controller trains on: a dataset's detections, with new noise each time."""

from pathlib import Path

import torch
from torch import Tensor

from mate_envs.base.errors import InputError
from mate_policies.perception.augmentation import similarity
from mate_policies.perception.detections import DATASET_FILE, Detections
from mate_policies.perception.heat_maps import Keypoints, in_view
from mate_policies.plugin.keypoint.configuration_keypoint import MateKeypointConfig

#: A larger error is a mix-up with something else, and is not scaled.
_NEAR_MISS = 0.15
_SMALLEST_ERROR_FACTOR = 0.5
#: As shares of the `camera_noise`: the standard deviations of the zoom, and of the roll in radians.
_ZOOM = 0.3
_ROLL = 0.3
#: As a share of the `dropout`: how often all keypoints of a prop are left out together.
_WHOLE_PROP = 0.5


class TrainingKeypoints:
    """Samples keypoints for the frames of a dataset.

    Args:
        config: The policy's options.
        dataset: The folder of a dataset with detections.
        owners: For each keypoint, the number of its prop or robot.
    """

    def __init__(self, config: MateKeypointConfig, dataset: Path, owners: Tensor) -> None:
        if not (dataset / DATASET_FILE).is_file():
            raise InputError(f"{dataset} has neither images nor the file {DATASET_FILE}.")
        detections = Detections.read(dataset / DATASET_FILE)
        self._labels = torch.from_numpy(detections.labels)
        self._points = torch.from_numpy(detections.points)
        self._confidence = torch.from_numpy(detections.confidence)
        self._config = config
        self._owners = owners

    def recorded(self, frames: Tensor) -> Keypoints:
        """Returns the keypoints of these `frames`, without added noise."""
        if self._config.detector_errors:
            return Keypoints(self._points[frames].float(), self._confidence[frames].float())
        labels = self._labels[frames].float()
        return Keypoints(labels, in_view(labels)[..., 0])

    def sample(self, frames: Tensor) -> Keypoints:
        """Returns the keypoints of these `frames`, with noise from PyTorch's random numbers."""
        config = self._config
        points, confidence = self.recorded(frames)
        errors = points - self._labels[frames]
        is_near_miss = errors.abs().amax(-1, keepdim=True) < _NEAR_MISS
        factors = torch.empty(len(frames), 1, 1)
        factors.uniform_(_SMALLEST_ERROR_FACTOR, config.largest_error_factor)
        points = points + is_near_miss * (factors - 1) * errors
        points = self._with_camera_error(points) + config.keypoint_noise * torch.randn_like(points)

        is_kept = torch.rand_like(confidence) >= config.dropout
        is_prop_kept = torch.rand_like(confidence) >= _WHOLE_PROP * config.dropout
        return Keypoints(points, confidence * (is_kept & is_prop_kept[:, self._owners]))

    def _with_camera_error(self, points: Tensor) -> Tensor:
        zoom, roll, *shift = self._config.camera_noise * torch.randn(4, len(points))
        transform = similarity(1 + _ZOOM * zoom, _ROLL * roll)
        return points @ transform.mT + torch.stack(shift, 1)[:, None]
