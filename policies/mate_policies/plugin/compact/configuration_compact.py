"""The options of ``--policy.type=mate_compact``."""

from dataclasses import dataclass, field

from lerobot.configs import NormalizationMode, PreTrainedConfig
from lerobot.optim.optimizers import AdamWConfig
from lerobot.optim.schedulers import CosineAnnealingWithWarmupSchedulerConfig

NAME = "mate_compact"


@PreTrainedConfig.register_subclass(NAME)
@dataclass
class MateCompactConfig(PreTrainedConfig):
    chunk_size: int = 12
    n_action_steps: int = 4
    width: int = 256
    blocks: int = 3
    #: Each input is also given as this many sines of doubling frequency, which tell close values apart.
    octaves: int = 2
    #: Of the image encoder's first layer. Later ones have up to twice as many.
    channels: int = 32
    #: Entries of ``observation.state`` that the network does not see.
    ignored_state: list[int] = field(default_factory=list)
    #: In training: noise on the normalised inputs, the largest shift of an image, and the spread of its colours' gains.
    state_noise: float = 0.0
    image_shift_px: int = 1
    image_gain: float = 0.15
    optimizer_lr: float = 2e-3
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

    def validate_features(self) -> None:
        if self.robot_state_feature is None or self.action_feature is None:
            raise ValueError(f"{NAME} needs observation.state and action.")

    def get_optimizer_preset(self) -> AdamWConfig:
        return AdamWConfig(
            lr=self.optimizer_lr, betas=(0.9, 0.98), weight_decay=self.optimizer_weight_decay, fused=True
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
