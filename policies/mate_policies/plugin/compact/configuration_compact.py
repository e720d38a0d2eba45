"""The options of `--policy.type=mate_compact`."""

import logging
from dataclasses import dataclass, field

from lerobot.configs import NormalizationMode, PreTrainedConfig
from lerobot.optim.optimizers import AdamWConfig
from lerobot.optim.schedulers import CosineAnnealingWithWarmupSchedulerConfig
from typing_extensions import override

from mate_policies.tables import IMAGES, Feature

NAME = "mate_compact"


def labels_key(image_key: str) -> str:
    """Returns the key of the keypoints of the camera whose images are under `image_key`."""
    return f"privileged.keypoints.{image_key.removeprefix(IMAGES)}"


@PreTrainedConfig.register_subclass(NAME)
@dataclass
class MateCompactConfig(PreTrainedConfig):
    """The compact policy's options. Those from `action_weights` on concern training alone.

    Attributes:
        chunk_size: How many actions are predicted at once.
        n_action_steps: How many of them are executed before the next prediction.
        width: The size of the hidden layers.
        blocks: The number of residual blocks.
        octaves: Each input is also given as this many sines of doubling frequency, which separate
            close values.
        channels: Those of the image encoder's finer layers. The coarser ones have twice as many.
        keypoints: How many labelled keypoints each camera has. A new policy takes this from its
            dataset.
        ignored_state: The indices of the entries of `observation.state` that the network does not
            see. A recipe may give their names.
        action_weights: The loss's weights on the first entries of the action. The others have 1.
        keypoint_weight: The weight of the keypoints' loss.
        images_per_batch: With labelled keypoints, how many of a batch's images the encoder sees.
        state_noise: The standard deviation of the noise on the normalised state.
        keypoint_noise: The same for keypoints, where an image is 2 wide and 2 high.
        image_shift_px: The largest random shift of an image.
        image_gain: The standard deviation of the logarithm of an image's random brightness.
        optimizer_lr: The highest learning rate.
        optimizer_weight_decay: AdamW's weight decay.
        scheduler_warmup_steps: The steps over which the learning rate rises.
        normalization_mapping: How each kind of feature is normalised.
    """

    chunk_size: int = 12
    n_action_steps: int = 4
    width: int = 256
    blocks: int = 3
    octaves: int = 2
    channels: int = 32
    keypoints: dict[str, int] = field(default_factory=dict)
    ignored_state: list[int] = field(default_factory=list)

    action_weights: list[float] = field(default_factory=list)
    keypoint_weight: float = 0.6
    images_per_batch: int = 32
    state_noise: float = 0.0
    keypoint_noise: float = 0.012
    image_shift_px: int = 4
    image_gain: float = 0.15
    optimizer_lr: float = 3e-3
    optimizer_weight_decay: float = 0.05
    scheduler_warmup_steps: int = 200
    normalization_mapping: dict[str, NormalizationMode] = field(
        default_factory=lambda: {
            "VISUAL": NormalizationMode.IDENTITY,
            "STATE": NormalizationMode.MEAN_STD,
            "ENV": NormalizationMode.MEAN_STD,
            "ACTION": NormalizationMode.MEAN_STD,
        }
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.n_action_steps <= self.chunk_size:
            raise ValueError(f"n_action_steps must be from 1 to chunk_size, {self.chunk_size}.")
        if self.n_obs_steps != 1:
            raise ValueError(f"{NAME} sees the present only: n_obs_steps must be 1.")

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

    @override
    def validate_features(self) -> None:
        if self.robot_state_feature is None or self.action_feature is None:
            raise ValueError(f"{NAME} needs observation.state and action.")
        state_size = self.robot_state_feature.shape[0]
        action_size = self.action_feature.shape[0]
        fits_state = all(index in range(state_size) for index in self.ignored_state)
        if not fits_state or len(self.action_weights) > action_size:
            raise ValueError(
                f"ignored_state must be below {state_size}, "
                f"and action_weights at most {action_size} numbers."
            )

    @override
    def get_optimizer_preset(self) -> AdamWConfig:
        return AdamWConfig(
            lr=self.optimizer_lr,
            betas=(0.9, 0.98),
            weight_decay=self.optimizer_weight_decay,
            fused=True,
        )

    @override
    def get_scheduler_preset(self) -> CosineAnnealingWithWarmupSchedulerConfig:
        return CosineAnnealingWithWarmupSchedulerConfig(self.scheduler_warmup_steps)

    @property
    @override
    def observation_delta_indices(self) -> None:
        return None

    @property
    @override
    def action_delta_indices(self) -> list[int]:
        return list(range(self.chunk_size))

    @property
    @override
    def reward_delta_indices(self) -> None:
        return None
