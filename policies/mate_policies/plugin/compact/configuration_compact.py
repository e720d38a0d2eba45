"""The options of `--policy.type=mate_compact`."""

import logging
from dataclasses import dataclass, field

from lerobot.configs import PreTrainedConfig

from mate_data.datasets.tables import IMAGES, Feature
from mate_policies.plugin.regressor_config import RegressorConfig

NAME = "mate_compact"


def labels_key(image_key: str) -> str:
    """Returns the key of the keypoints of the camera whose images are under `image_key`."""
    return f"privileged.keypoints.{image_key.removeprefix(IMAGES)}"


@PreTrainedConfig.register_subclass(NAME)
@dataclass
class MateCompactConfig(RegressorConfig):
    """The compact policy's options. Those from `keypoint_weight` on concern training alone.

    Attributes:
        channels: Those of the image encoder's finer layers. The coarser ones have twice as many.
        keypoints: How many labelled keypoints each camera has. A new policy takes this from its
            dataset.
        keypoint_weight: The weight of the keypoints' loss.
        images_per_batch: With labelled keypoints, how many of a batch's images the encoder sees.
        keypoint_noise: The standard deviation of the noise on keypoints, where an image is 2 wide
            and 2 high.
        image_shift_px: The largest random shift of an image.
        image_gain: The standard deviation of the logarithm of an image's random brightness.
    """

    channels: int = 32
    keypoints: dict[str, int] = field(default_factory=dict)

    keypoint_weight: float = 0.6
    images_per_batch: int = 32
    keypoint_noise: float = 0.012
    image_shift_px: int = 4
    image_gain: float = 0.15

    def set_dataset_feature_metadata(self, features: dict[str, Feature]) -> None:
        """Counts a new policy's keypoints. LeRobot calls this with the dataset's `features`."""
        if self.pretrained_path is not None:
            return
        self.keypoints = {}
        for key in self.image_features:
            if labels_key(key) in features:
                coordinates = features[labels_key(key)]["shape"][0]
                self.keypoints[key] = coordinates // 2
        if len(self.keypoints) < len(self.image_features):
            logging.warning(
                "Without keypoint labels, %s learns from images slowly. Export with --keypoints.",
                NAME,
            )
