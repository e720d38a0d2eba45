"""A residual network that regresses a chunk of actions from the present observation."""

from collections import deque
from typing import Any

import torch
from lerobot.policies import PreTrainedPolicy
from torch import Tensor, nn

from mate_policies.plugin.compact import encoder
from mate_policies.plugin.compact.configuration_compact import NAME, MateCompactConfig
from mate_policies.tables import ACTION, ENVIRONMENT, STATE

_MOST_INPUT = 8.0


class MateCompactPolicy(PreTrainedPolicy):
    config_class = MateCompactConfig
    name = NAME

    def __init__(self, config: MateCompactConfig, **_: Any) -> None:
        super().__init__(config)
        config.validate_features()
        self._vectors = [key for key in (STATE, ENVIRONMENT) if key in config.input_features]
        seen = torch.ones(sum(config.input_features[key].shape[0] for key in self._vectors))
        seen[config.ignored_state] = 0
        self.register_buffer("seen", seen, persistent=False)
        width, cameras = config.width, config.image_features.values()
        self.encoders = nn.ModuleList(encoder.Encoder(camera.shape[0], config.channels) for camera in cameras)
        self.entry = nn.Linear(len(seen) * (1 + config.octaves) + encoder.SIZE * len(cameras), width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
            for _ in range(config.blocks)
        )
        self.head = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, config.chunk_size * config.action_feature.shape[0])
        )
        self.reset()

    def reset(self) -> None:
        self._action_queue: deque[Tensor] = deque()

    def get_optim_params(self) -> Any:
        return self.parameters()

    def _chunk(self, batch: dict[str, Tensor]) -> Tensor:
        config = self.config
        vector = torch.cat([batch[key] for key in self._vectors], 1).clamp(-_MOST_INPUT, _MOST_INPUT)
        images = [batch[key] for key in config.image_features]
        if self.training:
            vector = vector + config.state_noise * torch.randn_like(vector)
            images = [encoder.jittered(each, config.image_shift_px, config.image_gain) for each in images]
        vector = vector * self.seen
        sines = [torch.sin(vector * 2 ** (octave + 1)) for octave in range(config.octaves)]
        features = [encode(each) for encode, each in zip(self.encoders, images, strict=True)]
        hidden = self.entry(torch.cat([vector, *sines, *features], 1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.head(hidden).unflatten(1, (config.chunk_size, -1))

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, None]:
        """The mean absolute error. Past an episode's end, the label is its last action."""
        return nn.functional.l1_loss(self._chunk(batch), batch[ACTION]), None

    @torch.no_grad()
    def predict_action_chunk(self, batch: dict[str, Tensor], **_: Any) -> Tensor:
        self.eval()
        return self._chunk(batch)

    @torch.no_grad()
    def select_action(self, batch: dict[str, Tensor], **_: Any) -> Tensor:
        if not self._action_queue:
            self._action_queue.extend(self.predict_action_chunk(batch)[:, : self.config.n_action_steps].unbind(1))
        return self._action_queue.popleft()
