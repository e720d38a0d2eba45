"""A controller that sees nothing of an image but the keypoints that a detector finds in it."""

import torch
from lerobot.datasets.dataset_metadata import LeRobotDatasetMetadata
from torch import Tensor
from torch.nn import functional
from typing_extensions import override

from mate_policies.perception.detector import Detector
from mate_policies.perception.heat_maps import Keypoints, owner_of
from mate_policies.plugin.keypoint.configuration_keypoint import NAME, MateKeypointConfig
from mate_policies.plugin.keypoint.sampling import TrainingKeypoints
from mate_policies.plugin.regressor import Regressor

#: Each keypoint gives its place, its offset from the middle of its prop, and its confidence.
_INPUTS_PER_KEYPOINT = 5
#: These make places and offsets about as large as normalised inputs.
_PLACE_SCALE = 4.0
_OFFSET_SCALE = 8.0
#: Between these confidences, a keypoint's inputs grow from zero to their full size.
_DOUBTFUL = 0.05
_TRUSTED = 0.3


class MateKeypointPolicy(Regressor):
    """The policy `mate_keypoint`. Training never changes its detector.

    Args:
        config: Its options. Without an image among its inputs, it is a controller in training,
            which takes its keypoints from the dataset's detections.
        dataset_meta: In training, the dataset.
        **_: What LeRobot passes for the sake of other policies.

    Attributes:
        detector: The network that finds the keypoints, or None without an image.
    """

    config_class = MateKeypointConfig
    name = NAME

    def __init__(
        self,
        config: MateKeypointConfig,
        dataset_meta: LeRobotDatasetMetadata | None = None,
        **_: object,
    ) -> None:
        super().__init__(config, _INPUTS_PER_KEYPOINT * len(config.keypoints))
        names = [owner_of(name) for name in config.keypoints]
        owners = torch.tensor([names.index(name) for name in names])
        same_owner = (owners[:, None] == owners).float()
        self.register_buffer("same_owner", same_owner, persistent=False)

        self.detector: Detector | None = None
        if config.image_features:
            self.detector = Detector(config.keypoints).requires_grad_(False)
        elif dataset_meta is None:
            raise ValueError("it is a controller without its detector. Name the run's own folder.")
        else:
            self._from_dataset = TrainingKeypoints(config, dataset_meta.root, owners)

    @override
    def _camera_inputs(self, batch: dict[str, Tensor]) -> tuple[list[Tensor], Tensor | float]:
        points, confidence = self._keypoints(batch)
        trust = ((confidence - _DOUBTFUL) / (_TRUSTED - _DOUBTFUL)).clamp(0, 1)[..., None]
        # The offsets show a prop's size, and so its distance, more plainly than the places do.
        middles = self.same_owner @ (trust * points) / (self.same_owner @ trust + 1e-6)
        offsets = _OFFSET_SCALE * (points - middles)
        places = _PLACE_SCALE * points
        inputs = [trust * places, trust * offsets.clamp(-_PLACE_SCALE, _PLACE_SCALE), confidence]
        return [each.flatten(1) for each in inputs], 0.0

    def _keypoints(self, batch: dict[str, Tensor]) -> Keypoints:
        if self.detector is not None:
            ((camera, feature),) = self.config.image_features.items()
            # A dataset for fine-tuning may have images of another size.
            size = feature.shape[1:]
            images = functional.interpolate(batch[camera], size, mode="bilinear", antialias=True)
            return self.detector.find(images)
        frames = batch["index"].cpu()
        source = self._from_dataset
        points, confidence = source.sample(frames) if self.training else source.recorded(frames)
        device = self.same_owner.device
        return Keypoints(points.to(device), confidence.to(device))
