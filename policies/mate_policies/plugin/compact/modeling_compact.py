"""A residual network that regresses a chunk of actions from the present observation."""

from collections import deque
from collections.abc import Iterator

import torch
from lerobot.datasets.dataset_metadata import LeRobotDatasetMetadata
from lerobot.policies import PreTrainedPolicy
from torch import Tensor, nn
from typing_extensions import override

from mate_policies.plugin.compact.configuration_compact import NAME, MateCompactConfig, labels_key
from mate_policies.plugin.compact.encoder import Encoder, in_view, jittered, keypoint_features
from mate_policies.tables import ACTION, ENVIRONMENT, STATE, Tables

#: Normalised inputs are clipped to this size.
_INPUT_LIMIT = 8.0
#: The loss is quadratic below this error. With plain L1, the entries that are fitted already
#: would drown the others in the gradient.
_SMOOTH_BELOW = 0.5
#: For a camera without labels: how many keypoints the encoder may find by itself, and how many
#: further numbers describe the whole image.
_FREE_KEYPOINTS = 16
_CONTEXT_SIZE = 32


class MateCompactPolicy(PreTrainedPolicy):
    """The policy `mate_compact`.

    Args:
        config: Its options. The sizes of its inputs and of the action come from the dataset.
        dataset_meta: In training, the dataset that has the labels of the keypoints.
        **_: What LeRobot passes for the sake of other policies.
    """

    config_class = MateCompactConfig
    name = NAME

    def __init__(
        self,
        config: MateCompactConfig,
        dataset_meta: LeRobotDatasetMetadata | None = None,
        **_: object,
    ) -> None:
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

        input_size = vector_size * (1 + config.octaves)
        self.encoders = nn.ModuleList()
        for key, camera in config.image_features.items():
            keypoints = config.keypoints.get(key, _FREE_KEYPOINTS)
            context = 0 if key in config.keypoints else _CONTEXT_SIZE
            self.encoders.append(Encoder(camera.shape[0], config.channels, keypoints, context))
            input_size += 3 * keypoints + context

        width = config.width
        self.entry = nn.Linear(input_size, width)
        self.blocks = nn.ModuleList(_block(width) for _ in range(config.blocks))
        self.head = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, config.chunk_size * action_size)
        )
        self._labels = _read_labels(config, dataset_meta)
        self.reset()

    @override
    def reset(self) -> None:
        self._action_queue: deque[Tensor] = deque()

    @override
    def get_optim_params(self) -> Iterator[nn.Parameter]:
        return self.parameters()

    @override
    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, float]]:
        chunk, keypoint_loss = self._predict(batch)
        # Padding is not masked: past an episode's end, the label is its last action.
        errors = nn.functional.smooth_l1_loss(
            chunk, batch[ACTION], beta=_SMOOTH_BELOW, reduction="none"
        )
        action_loss = (errors * self.loss_weights).mean()
        loss = action_loss + self.config.keypoint_weight * keypoint_loss
        return loss, {"action_loss": action_loss.item()}

    @override
    @torch.no_grad()
    def predict_action_chunk(self, batch: dict[str, Tensor], **_: object) -> Tensor:
        self.eval()
        chunk, _loss = self._predict(batch)
        return chunk

    @override
    @torch.no_grad()
    def select_action(self, batch: dict[str, Tensor], **_: object) -> Tensor:
        if not self._action_queue:
            chunk = self.predict_action_chunk(batch)
            self._action_queue.extend(chunk[:, : self.config.n_action_steps].unbind(1))
        return self._action_queue.popleft()

    def _predict(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor | float]:
        """The chunk (batch, chunk_size, entries), and in training the loss of the keypoints."""
        inputs = self._vector_inputs(batch)
        keypoint_loss: Tensor | float = 0.0
        for key, encoder in zip(self.config.image_features, self.encoders, strict=True):
            images = batch[key]
            if not self.training:
                maps, context = encoder(images)
                inputs += [keypoint_features(*maps.points()), *context]
            elif key in self._labels:
                labels = self._labels[key][batch["index"].cpu()].to(images.device)
                features, loss = self._encode_with_labels(encoder, images, labels)
                inputs.append(features)
                keypoint_loss = keypoint_loss + loss
            else:
                inputs += self._encode_without_labels(encoder, images)

        hidden = self.entry(torch.cat(inputs, 1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        chunk = self.head(hidden).unflatten(1, (self.config.chunk_size, -1))
        return chunk, keypoint_loss

    def _vector_inputs(self, batch: dict[str, Tensor]) -> list[Tensor]:
        """The state, and sines of it."""
        vector = torch.cat([batch[key] for key in self._vector_keys], 1)
        vector = vector.clamp(-_INPUT_LIMIT, _INPUT_LIMIT)
        if self.training:
            vector = vector + self.config.state_noise * torch.randn_like(vector)
        vector = self.state_mask * vector
        frequencies = [2 ** (octave + 1) for octave in range(self.config.octaves)]
        return [vector, *(torch.sin(vector * frequency) for frequency in frequencies)]

    def _encode_without_labels(self, encoder: nn.Module, images: Tensor) -> list[Tensor]:
        """A camera's inputs in training."""
        images, moved = jittered(images, self.config.image_shift_px, self.config.image_gain)
        maps, context = encoder(images)
        points, seen = maps.points()
        return [keypoint_features(points - moved, seen), *context]

    def _encode_with_labels(
        self, encoder: nn.Module, images: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """A camera's inputs in training, and the loss of its keypoints.

        Only the first images of a batch go through the encoder. The other samples take their
        labels as keypoints, at a tenth of the cost.
        """
        config = self.config
        count = config.images_per_batch
        images, moved = jittered(images[:count], config.image_shift_px, config.image_gain)
        maps, _ = encoder(images)
        found, found_seen = maps.points()

        given = labels[count:]
        given = given + config.keypoint_noise * torch.randn_like(given)
        points = torch.cat([found - moved, given])
        seen = torch.cat([found_seen, in_view(given)])
        camera_misalignment = config.keypoint_noise * torch.randn_like(points[:, :1])
        features = keypoint_features(points + camera_misalignment, seen)
        return features, maps.loss(labels[:count] + moved)


def _block(width: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
    )


def _read_labels(
    config: MateCompactConfig, dataset_meta: LeRobotDatasetMetadata | None
) -> dict[str, Tensor]:
    """By camera, every frame's keypoints. LeRobot keeps such columns out of a policy's batches."""
    labels = {}
    for key, count in config.keypoints.items():
        column = labels_key(key)
        if dataset_meta is not None and column in dataset_meta.features:
            values = Tables(dataset_meta.root).arrays([column])[column]
            labels[key] = torch.tensor(values).unflatten(1, (count, 2))
    return labels
