"""A residual network that regresses a chunk of actions from the present observation."""

from collections import deque
from typing import Any

import torch
from lerobot.policies import PreTrainedPolicy
from torch import Tensor, nn

from mate_policies.plugin.compact.configuration_compact import NAME, MateCompactConfig, labels_key
from mate_policies.plugin.compact.encoder import Encoder, features, in_view, jittered
from mate_policies.tables import ACTION, ENVIRONMENT, STATE, Tables

_MOST_INPUT, _SMOOTH_BELOW = 8.0, 0.5
_FREE_KEYPOINTS, _CONTEXT = 16, 32


class MateCompactPolicy(PreTrainedPolicy):
    config_class = MateCompactConfig
    name = NAME

    def __init__(self, config: MateCompactConfig, dataset_meta: Any = None, **_: Any) -> None:
        super().__init__(config)
        config.validate_features()
        self._vectors = [key for key in (STATE, ENVIRONMENT) if key in config.input_features]
        seen = torch.ones(sum(config.input_features[key].shape[0] for key in self._vectors))
        weights = torch.ones(config.action_feature.shape[0])
        seen[config.ignored_state], weights[: len(config.action_weights)] = (
            0,
            torch.tensor(config.action_weights),
        )
        self.register_buffer("seen", seen, persistent=False)
        self.register_buffer("weights", weights, persistent=False)
        self.encoders, width, inputs = (
            nn.ModuleList(),
            config.width,
            len(seen) * (1 + config.octaves),
        )
        for key, camera in config.image_features.items():
            keypoints, context = (
                (config.keypoints[key], 0)
                if key in config.keypoints
                else (_FREE_KEYPOINTS, _CONTEXT)
            )
            self.encoders.append(Encoder(camera.shape[0], config.channels, keypoints, context))
            inputs += 3 * keypoints + context
        self.entry = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
            )
            for _ in range(config.blocks)
        )
        self.head = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, config.chunk_size * len(weights))
        )
        self._labels = _labels(config, dataset_meta)
        self.reset()

    def reset(self) -> None:
        self._action_queue: deque[Tensor] = deque()

    def get_optim_params(self) -> Any:
        return self.parameters()

    def _practise(
        self, encoder: nn.Module, images: Tensor, labels: Tensor | None
    ) -> tuple[list[Tensor], Tensor | float]:
        """Only part of a batch goes through the encoder. The rest takes its labels instead, at a tenth of the cost."""
        config = self.config
        images = images if labels is None else images[: config.images_per_batch]
        images, moved = jittered(images, config.image_shift_px, config.image_gain)
        maps, context = encoder(images)
        points, seen = maps.points()
        if labels is None:
            return [features(points - moved, seen), *context], 0.0
        others = labels[len(images) :]
        others = others + config.keypoint_noise * torch.randn_like(others)
        points, seen = torch.cat([points - moved, others]), torch.cat([seen, in_view(others)])
        misalignment = config.keypoint_noise * torch.randn_like(points[:, :1])
        return [features(points + misalignment, seen)], maps.loss(labels[: len(images)] + moved)

    def _chunk(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor | float]:
        """With the keypoints' loss, in training."""
        config = self.config
        loss: Tensor | float = 0.0
        vector = torch.cat([batch[key] for key in self._vectors], 1).clamp(
            -_MOST_INPUT, _MOST_INPUT
        )
        vector = self.seen * (
            vector + config.state_noise * torch.randn_like(vector) if self.training else vector
        )
        inputs = [
            vector,
            *(torch.sin(vector * 2 ** (octave + 1)) for octave in range(config.octaves)),
        ]
        for key, encoder in zip(config.image_features, self.encoders, strict=True):
            if self.training:
                labels = (
                    self._labels[key][batch["index"].cpu()].to(vector.device)
                    if key in self._labels
                    else None
                )
                found, its_loss = self._practise(encoder, batch[key], labels)
                inputs, loss = inputs + found, loss + its_loss
            else:
                maps, context = encoder(batch[key])
                inputs += [features(*maps.points()), *context]
        hidden = self.entry(torch.cat(inputs, 1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.head(hidden).unflatten(1, (config.chunk_size, -1)), loss

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, float]]:
        """A plain L1 loss would let entries that are fitted already drown the others in its gradient.

        Past an episode's end, the label is its last action.
        """
        chunk, keypoint_loss = self._chunk(batch)
        errors = nn.functional.smooth_l1_loss(
            chunk, batch[ACTION], beta=_SMOOTH_BELOW, reduction="none"
        )
        loss = (errors * self.weights).mean()
        return loss + self.config.keypoint_weight * keypoint_loss, {"action_loss": loss.item()}

    @torch.no_grad()
    def predict_action_chunk(self, batch: dict[str, Tensor], **_: Any) -> Tensor:
        self.eval()
        return self._chunk(batch)[0]

    @torch.no_grad()
    def select_action(self, batch: dict[str, Tensor], **_: Any) -> Tensor:
        if not self._action_queue:
            self._action_queue.extend(
                self.predict_action_chunk(batch)[:, : self.config.n_action_steps].unbind(1)
            )
        return self._action_queue.popleft()


def _labels(config: MateCompactConfig, dataset_meta: Any) -> dict[str, Tensor]:
    """Every frame's keypoints, by camera. LeRobot keeps privileged columns out of a policy's batches."""
    columns = {
        key: labels_key(key)
        for key in config.keypoints
        if dataset_meta and labels_key(key) in dataset_meta.features
    }
    found = Tables(dataset_meta.root).arrays([*columns.values()]) if columns else {}
    return {
        key: torch.tensor(found[name]).unflatten(1, (config.keypoints[key], 2))
        for key, name in columns.items()
    }
