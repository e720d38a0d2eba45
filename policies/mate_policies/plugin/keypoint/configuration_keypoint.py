"""The options of `--policy.type=mate_keypoint`."""

from dataclasses import dataclass, field

from lerobot.configs import PreTrainedConfig
from typing_extensions import override

from mate_policies.plugin.regressor_config import RegressorConfig

NAME = "mate_keypoint"


@PreTrainedConfig.register_subclass(NAME)
@dataclass
class MateKeypointConfig(RegressorConfig):
    """The keypoint policy's options. Those from `detector_errors` on concern training alone.

    Distances are in units in which an image is 2 wide and 2 high.

    Attributes:
        keypoints: The name of each of the detector's keypoints.
        detector_errors: Whether it learns from the detector's keypoints, and not the true ones.
        largest_error_factor: The detector's errors are made up to this many times as large.
        keypoint_noise: The standard deviation of the noise on each keypoint.
        camera_noise: That of a shift of all keypoints, as from a camera that is turned.
        dropout: The share of keypoints that are left out, as if the detector had missed them.
    """

    keypoints: list[str] = field(default_factory=list)

    detector_errors: bool = True
    largest_error_factor: float = 2.0
    keypoint_noise: float = 0.006
    camera_noise: float = 0.03
    dropout: float = 0.04

    @override
    def validate_features(self) -> None:
        super().validate_features()
        if not self.keypoints or len(self.image_features) > 1:
            raise ValueError(
                f"{NAME} needs a trained detector, and one camera. "
                "`mate train robust-pixels --task TASK` makes one."
            )
