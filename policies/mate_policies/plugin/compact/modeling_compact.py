"""A policy whose small image encoder learns together with its actions."""

from collections.abc import Iterator

import torch
from lerobot.datasets.dataset_metadata import LeRobotDatasetMetadata
from torch import Tensor, nn
from typing_extensions import override

from mate_data.datasets.tables import Tables
from mate_policies.perception.heat_maps import in_view
from mate_policies.plugin.compact.configuration_compact import NAME, MateCompactConfig, labels_key
from mate_policies.plugin.compact.encoder import Encoder, jittered, keypoint_features
from mate_policies.plugin.regressor import Regressor

#: For a camera without labels: how many keypoints the encoder may find by itself, and how many
#: further numbers describe the whole image.
_FREE_KEYPOINTS = 16
_CONTEXT_SIZE = 32


class MateCompactPolicy(Regressor):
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
        encoders = nn.ModuleList()
        input_size = 0
        for key, camera in config.image_features.items():
            keypoints = config.keypoints.get(key, _FREE_KEYPOINTS)
            context = 0 if key in config.keypoints else _CONTEXT_SIZE
            encoders.append(Encoder(camera.shape[0], config.channels, keypoints, context))
            input_size += 3 * keypoints + context
        super().__init__(config, input_size)
        self.encoders = encoders
        self._labels = _read_labels(config, dataset_meta)

    @override
    def get_optim_params(self) -> Iterator[nn.Parameter]:
        """A stored run has its optimiser's state in this order."""
        for part in (self.encoders, self.entry, self.blocks, self.head):
            yield from part.parameters()

    @override
    def _camera_inputs(self, batch: dict[str, Tensor]) -> tuple[list[Tensor], Tensor | float]:
        inputs = []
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
        return inputs, self.config.keypoint_weight * keypoint_loss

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
