"""The options that MATE's own policies share."""

from dataclasses import dataclass, field

from lerobot.configs import NormalizationMode, PreTrainedConfig
from lerobot.optim.optimizers import AdamWConfig
from lerobot.optim.schedulers import CosineAnnealingWithWarmupSchedulerConfig
from typing_extensions import override


@dataclass
class RegressorConfig(PreTrainedConfig):
    """The options of a `Regressor`. Those from `action_weights` on concern training alone.

    Attributes:
        chunk_size: How many actions are predicted at once.
        n_action_steps: How many of them are executed before the next prediction.
        width: The size of the hidden layers.
        blocks: The number of residual blocks.
        octaves: Each input is also given as this many sines of doubling frequency, which separate
            close values.
        ignored_state: The indices of the entries of `observation.state` that the network does not
            see. A recipe may give their names.
        remembered_step: If not 0, it is also given the speeds at this step of its last chunk. They
            tell it how far it still has to walk to a goal that has left its view. Set it to the
            number of steps between two predictions.
        action_weights: The loss's weights on the first entries of the action. The others have 1.
        state_noise: The standard deviation of the noise on the normalised state.
        forgetting: The share of samples in which the remembered speeds are left out.
        bfloat16_blocks: Whether the blocks train in bfloat16, on a device that is fast at that.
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
    ignored_state: list[int] = field(default_factory=list)
    remembered_step: int = 0

    action_weights: list[float] = field(default_factory=list)
    state_noise: float = 0.0
    forgetting: float = 0.2
    bfloat16_blocks: bool = False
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
        if not 0 <= self.remembered_step <= self.chunk_size:
            raise ValueError(f"remembered_step must be from 0 to chunk_size, {self.chunk_size}.")
        if self.n_obs_steps != 1:
            raise ValueError(f"{self.type} sees the present only: n_obs_steps must be 1.")

    @override
    def validate_features(self) -> None:
        if self.robot_state_feature is None or self.action_feature is None:
            raise ValueError(f"{self.type} needs observation.state and action.")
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
        first = -1 if self.remembered_step else 0  # the step before has the speeds to remember
        return list(range(first, self.chunk_size))

    @property
    @override
    def reward_delta_indices(self) -> None:
        return None
