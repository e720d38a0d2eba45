"""The options of ``--policy.type=mate_compact``."""

import logging
from dataclasses import dataclass, field
from typing import Any

from lerobot.configs import NormalizationMode, PreTrainedConfig
from lerobot.optim.optimizers import AdamWConfig
from lerobot.optim.schedulers import CosineAnnealingWithWarmupSchedulerConfig

from mate_policies.tables import IMAGES

NAME = "mate_compact"


def labels_key(image_key: str) -> str:
    return f"privileged.keypoints.{image_key.removeprefix(IMAGES)}"


@PreTrainedConfig.register_subclass(NAME)
@dataclass
class MateCompactConfig(PreTrainedConfig):
    chunk_size: int = 12
    n_action_steps: int = 4
    width: int = 256
    blocks: int = 3
    #: Each input is also given as this many sines of doubling frequency, which tell close values apart.
    octaves: int = 2
    #: Of the image encoder's finer layers. The coarser ones have twice as many.
    channels: int = 32
    #: How many labelled keypoints each image has. A new policy takes this from its dataset.
    keypoints: dict[str, int] = field(default_factory=dict)
    #: Entries of ``observation.state`` that the network does not see.
    ignored_state: list[int] = field(default_factory=list)

    # The rest concerns training alone.
    #: The loss's weights on the first entries of the action. The others have 1.
    action_weights: list[float] = field(default_factory=list)
    keypoint_weight: float = 0.6
    #: With labelled keypoints: how many of a batch's images the encoder sees.
    images_per_batch: int = 32
    #: Noise on the normalised inputs and on keypoints, the largest shift of an image, and the spread of its gains.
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
            **dict.fromkeys(("STATE", "ENV", "ACTION"), NormalizationMode.MEAN_STD),
        }
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.n_action_steps <= self.chunk_size:
            raise ValueError(f"n_action_steps must be from 1 to chunk_size, {self.chunk_size}.")
        if self.n_obs_steps != 1:
            raise ValueError(f"{NAME} sees the present only: n_obs_steps must be 1.")

    def set_dataset_feature_metadata(self, features: dict[str, dict[str, Any]]) -> None:
        if self.pretrained_path is None:
            labelled = (key for key in self.image_features if labels_key(key) in features)
            self.keypoints = {key: features[labels_key(key)]["shape"][0] // 2 for key in labelled}
            if len(self.keypoints) < len(self.image_features):
                logging.warning(
                    "Without keypoint labels, %s learns from images slowly. Export with --keypoints.",
                    NAME,
                )

    def validate_features(self) -> None:
        if self.robot_state_feature is None or self.action_feature is None:
            raise ValueError(f"{NAME} needs observation.state and action.")
        states, actions = self.robot_state_feature.shape[0], self.action_feature.shape[0]
        if not set(self.ignored_state) <= set(range(states)) or len(self.action_weights) > actions:
            raise ValueError(
                f"ignored_state must be below {states}, and action_weights at most {actions} numbers."
            )

    def get_optimizer_preset(self) -> AdamWConfig:
        return AdamWConfig(
            lr=self.optimizer_lr,
            betas=(0.9, 0.98),
            weight_decay=self.optimizer_weight_decay,
            fused=True,
        )

    def get_scheduler_preset(self) -> CosineAnnealingWithWarmupSchedulerConfig:
        return CosineAnnealingWithWarmupSchedulerConfig(self.scheduler_warmup_steps)

    @property
    def observation_delta_indices(self) -> None:
        return None

    @property
    def action_delta_indices(self) -> list[int]:
        return list(range(self.chunk_size))

    @property
    def reward_delta_indices(self) -> None:
        return None
