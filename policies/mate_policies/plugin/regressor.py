"""What MATE's own policies share: a residual network that regresses a chunk of actions."""

from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext

import torch
from lerobot.policies import PreTrainedPolicy
from torch import Tensor, nn
from typing_extensions import override

from mate_data.datasets.tables import ACTION, ENVIRONMENT, STATE
from mate_policies.perception.detector import fast_precision
from mate_policies.plugin.regressor_config import RegressorConfig

#: Normalised inputs are clipped to this size.
_INPUT_LIMIT = 8.0
#: The loss is quadratic below this error. With plain L1, the entries that are fitted already
#: would drown the others in the gradient.
_SMOOTH_BELOW = 0.5
#: An action begins with its forward, leftward and turning speed.
_SPEEDS = 3
#: The standard deviation of the noise on remembered, normalised speeds in training.
_MEMORY_NOISE = 0.1


class Regressor(PreTrainedPolicy):
    """Predicts a chunk from the present observation. A subclass writes `_camera_inputs`.

    Args:
        config: Its options. The sizes of the state and of the action come from the dataset.
        camera_input_size: How many numbers `_camera_inputs` gives for one sample.
    """

    config_class = RegressorConfig
    name = "mate_regressor"  # LeRobot wants one of every class

    def __init__(self, config: RegressorConfig, camera_input_size: int) -> None:
        super().__init__(config)
        config.validate_features()
        self._vector_keys = [key for key in (STATE, ENVIRONMENT) if key in config.input_features]
        vector_size = sum(config.input_features[key].shape[0] for key in self._vector_keys)
        action_size = config.action_feature.shape[0]

        state_mask = torch.ones(vector_size)
        state_mask[config.ignored_state] = 0
        self.register_buffer("state_mask", state_mask, persistent=False)
        loss_weights = torch.ones(action_size)
        loss_weights[: len(config.action_weights)] = torch.tensor(config.action_weights)
        self.register_buffer("loss_weights", loss_weights, persistent=False)

        width = config.width
        memory_size = _SPEEDS + 1 if config.remembered_step else 0
        input_size = vector_size * (1 + config.octaves) + camera_input_size + memory_size
        self.entry = nn.Linear(input_size, width)
        self.blocks = nn.ModuleList(_block(width) for _ in range(config.blocks))
        self.head = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, config.chunk_size * action_size)
        )
        self.reset()

    def _camera_inputs(self, batch: dict[str, Tensor]) -> tuple[list[Tensor], Tensor | float]:
        """The inputs that come from images, each (batch, numbers), and a loss to add for them."""
        raise NotImplementedError

    @override
    def reset(self) -> None:
        self._action_queue: deque[Tensor] = deque()
        self._last_speeds: Tensor | None = None

    @override
    def get_optim_params(self) -> Iterator[nn.Parameter]:
        return (parameter for parameter in self.parameters() if parameter.requires_grad)

    @override
    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, float]]:
        chunk, camera_loss = self._predict(batch, self._demonstrated_memory(batch))
        labels = batch[ACTION][:, -self.config.chunk_size :]
        # Padding is not masked: past an episode's end, the label is its last action.
        errors = nn.functional.smooth_l1_loss(chunk, labels, beta=_SMOOTH_BELOW, reduction="none")
        action_loss = (errors * self.loss_weights).mean()
        return action_loss + camera_loss, {"action_loss": action_loss.item()}

    @override
    @torch.no_grad()
    def predict_action_chunk(self, batch: dict[str, Tensor], **_: object) -> Tensor:
        self.eval()
        chunk, _loss = self._predict(batch, self._own_memory(batch[STATE]))
        if self.config.remembered_step:
            self._last_speeds = chunk[:, self.config.remembered_step - 1, :_SPEEDS]
        return chunk

    @override
    @torch.no_grad()
    def select_action(self, batch: dict[str, Tensor], **_: object) -> Tensor:
        if not self._action_queue:
            chunk = self.predict_action_chunk(batch)
            self._action_queue.extend(chunk[:, : self.config.n_action_steps].unbind(1))
        return self._action_queue.popleft()

    def _demonstrated_memory(self, batch: dict[str, Tensor]) -> list[Tensor]:
        """The speeds of the step before, and a 1. All are zero where it has nothing to remember."""
        if not self.config.remembered_step:
            return []
        speeds = batch[ACTION][:, 0, :_SPEEDS]
        is_known = ~batch[f"{ACTION}_is_pad"][:, :1]
        if self.training:
            speeds = speeds + _MEMORY_NOISE * torch.randn_like(speeds)
            is_known &= torch.rand_like(speeds[:, :1]) >= self.config.forgetting
        return [speeds * is_known, is_known.float()]

    def _own_memory(self, state: Tensor) -> list[Tensor]:
        """As `_demonstrated_memory`, from its own last chunk."""
        if not self.config.remembered_step:
            return []
        if self._last_speeds is None:
            return [state.new_zeros(len(state), _SPEEDS + 1)]
        return [self._last_speeds, state.new_ones(len(state), 1)]

    def _predict(
        self, batch: dict[str, Tensor], memory: list[Tensor]
    ) -> tuple[Tensor, Tensor | float]:
        """The chunk (batch, chunk_size, entries), and the loss of `_camera_inputs`."""
        vector_inputs = self._vector_inputs(batch)
        camera_inputs, camera_loss = self._camera_inputs(batch)
        return self._chunk(torch.cat([*vector_inputs, *camera_inputs, *memory], 1)), camera_loss

    def _chunk(self, inputs: Tensor) -> Tensor:
        hidden = self.entry(inputs)
        is_fast = self.training and self.config.bfloat16_blocks
        # The inputs, the sums and the actions keep their full precision.
        with fast_precision(inputs.device) if is_fast else nullcontext():
            for block in self.blocks:
                hidden = hidden + block(hidden)
        return self.head(hidden).unflatten(1, (self.config.chunk_size, -1))

    def _vector_inputs(self, batch: dict[str, Tensor]) -> list[Tensor]:
        """The state, and sines of it."""
        vector = torch.cat([batch[key] for key in self._vector_keys], 1)
        vector = vector.clamp(-_INPUT_LIMIT, _INPUT_LIMIT)
        if self.training:
            vector = vector + self.config.state_noise * torch.randn_like(vector)
        vector = self.state_mask * vector
        frequencies = [2 ** (octave + 1) for octave in range(self.config.octaves)]
        return [vector, *(torch.sin(vector * frequency) for frequency in frequencies)]


def _block(width: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
    )
