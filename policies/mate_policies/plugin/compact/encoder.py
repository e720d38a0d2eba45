"""A small convolutional encoder: about 11 million multiplications for an image of 128 by 96 pixels."""

import torch
from torch import Tensor, nn

_KEYPOINTS, _GRID_CHANNELS, _GRID = 16, 12, (6, 8)
SIZE = 3 * _KEYPOINTS + _GRID_CHANNELS * _GRID[0] * _GRID[1]


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2 * (kernel % 2), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def jittered(images: Tensor, shift_px: int, gain: float) -> Tensor:
    """Each image shifted, with its edge repeated, and with other gains on its colours."""
    count, channels, height, width = images.shape
    padded = nn.functional.pad(images, [shift_px] * 4, mode="replicate")
    corners = torch.randint(2 * shift_px + 1, (count, 2)).tolist()
    shifted = torch.stack(
        [each[:, y : y + height, x : x + width] for each, (y, x) in zip(padded, corners, strict=True)]
    )
    spread = torch.randn(count, 1, 1, 1) + torch.randn(count, channels, 1, 1) / 3
    return shifted.mul_((gain * spread).exp().to(images.device))


class Encoder(nn.Module):
    """Keypoints say exactly where things are. A coarse grid says what there is, also where no keypoint applies."""

    def __init__(self, colours: int, channels: int) -> None:
        super().__init__()
        middle, wide = channels * 3 // 2, channels * 2
        self.fine = nn.Sequential(
            _layer(colours, channels, 4, 4), _layer(channels, middle, 3, 2), _layer(middle, middle)
        )
        self.heat = nn.Conv2d(middle, _KEYPOINTS, 1)
        self.coarse = nn.Sequential(_layer(middle, wide, 3, 2), _layer(wide, wide), _layer(wide, _GRID_CHANNELS, 1))

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine(images.contiguous(memory_format=torch.channels_last))
        heat = self.heat(fine).flatten(2)
        axes = (torch.linspace(-2, 2, side, device=heat.device) for side in fine.shape[2:])
        places = heat.softmax(-1) @ torch.cartesian_prod(*axes)
        grid = nn.functional.adaptive_avg_pool2d(self.coarse(fine), _GRID)
        return torch.cat([places.flatten(1), heat.amax(-1) / 4, grid.flatten(1)], 1)
