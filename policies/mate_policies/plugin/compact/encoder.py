"""A small convolutional network that finds keypoints.

It takes about 7 million multiplications at 128 by 96 pixels. A keypoint is an x and a y that go
from -1 (left, top) to 1.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from typing_extensions import override

from mate_policies.perception.heat_maps import HeatMaps

#: The height and the width of the grid from which the whole image is described.
_COARSE_GRID = (3, 4)
#: Multiplies the scores of the heat maps.
_SHARPNESS = 3.0
#: Makes a keypoint's coordinates about as large as normalised inputs.
_KEYPOINT_SCALE = 4.0


def jittered(images: Tensor, shift_px: int, gain: float) -> tuple[Tensor, Tensor]:
    """Shifts each image at random, and changes its brightness and colours.

    Args:
        images: Of shape (batch, colours, height, width).
        shift_px: The largest shift.
        gain: The standard deviation of the logarithm of the brightness. Each colour gets half as
            much again.

    Returns:
        The new images, and how far their keypoints have moved, of shape (batch, 1, 2).
    """
    count, colours, height, width = images.shape
    padded = functional.pad(images, [shift_px] * 4, mode="replicate")
    corners = torch.randint(2 * shift_px + 1, (count, 2))
    crops = [
        image[:, y : y + height, x : x + width]
        for image, (x, y) in zip(padded, corners.tolist(), strict=True)
    ]
    brightness = torch.randn(count, 1, 1, 1)
    tint = torch.randn(count, colours, 1, 1) / 2
    gains = (gain * (brightness + tint)).exp()
    moved = 2 * (shift_px - corners) / torch.tensor([width, height])
    return torch.stack(crops).mul_(gains.to(images.device)), moved[:, None].to(images.device)


def keypoint_features(points: Tensor, seen: Tensor) -> Tensor:
    """The policy's inputs for keypoints. Those that are out of view give zeros.

    Args:
        points: Of shape (batch, keypoints, 2).
        seen: The probability that each is in view, of shape (batch, keypoints, 1).

    Returns:
        Inputs of shape (batch, 3 * keypoints).
    """
    return torch.cat([_KEYPOINT_SCALE * points * seen, seen], -1).flatten(1)


class Encoder(nn.Module):
    """Takes images to heat maps with one cell for each 8 by 8 pixels.

    Args:
        colours: The channels of an image.
        channels: Those of the finer layers. The coarser layers have twice as many.
        keypoints: The number of heat maps.
        context: How many further numbers describe the whole image. It may be 0.
    """

    def __init__(self, colours: int, channels: int, keypoints: int, context: int) -> None:
        super().__init__()
        half = channels // 2
        wide = channels * 2
        self.fine = nn.Sequential(
            _layer(colours, half, kernel=4, stride=4, padding=0),
            _layer(half, channels, stride=2),
        )
        self.coarse = nn.Sequential(
            _layer(channels, wide, stride=2),
            _layer(wide, wide, stride=2),
            _layer(wide, wide),
        )
        self.back = nn.Conv2d(wide, channels, 1)
        self.heat = nn.Sequential(_layer(channels, channels), nn.Conv2d(channels, keypoints, 1))
        self.absent = nn.Parameter(torch.full((keypoints, 1), 4.0))
        pooled_size = wide * _COARSE_GRID[0] * _COARSE_GRID[1]
        self.context = nn.Linear(pooled_size, context) if context else None

    @override
    def forward(self, images: Tensor) -> tuple[HeatMaps, list[Tensor]]:
        """Encodes images.

        Args:
            images: From 0 to 1, of shape (batch, colours, height, width).

        Returns:
            The heat maps, and a list with the context (batch, context) if there is any.
        """
        centred = (images - 0.5).contiguous(memory_format=torch.channels_last)
        fine = self.fine(centred)
        coarse = self.coarse(fine)
        upsampled = functional.interpolate(self.back(coarse), fine.shape[2:], mode="bilinear")
        maps = HeatMaps(_SHARPNESS * self.heat(fine + upsampled), self.absent)
        if self.context is None:
            return maps, []
        pooled = functional.adaptive_avg_pool2d(coarse, _COARSE_GRID)
        return maps, [self.context(pooled.flatten(1))]


def _layer(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, padding: int = 1
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
