"""A small convolutional network that finds keypoints: about 7 million multiplications at 128 by 96 pixels."""

import torch
from torch import Tensor, nn

_STRIDE, _COARSE_GRID, _SHARPNESS = 8, (3, 4), 3.0
_SPREAD = 4.0  # makes a keypoint's coordinates about as large as normalised inputs


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(
        inputs, outputs, kernel, stride, padding=kernel // 2 * (kernel % 2), bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def jittered(images: Tensor, shift_px: int, gain: float) -> tuple[Tensor, Tensor]:
    """Each image shifted, and with other gains on its colours. Then by how much its keypoints have moved."""
    count, colours, height, width = images.shape
    padded = nn.functional.pad(images, [shift_px] * 4, mode="replicate")
    corners = torch.randint(2 * shift_px + 1, (count, 2))
    parts = [
        each[:, y : y + height, x : x + width]
        for each, (x, y) in zip(padded, corners.tolist(), strict=True)
    ]
    gains = (gain * (torch.randn(count, 1, 1, 1) + torch.randn(count, colours, 1, 1) / 2)).exp()
    moved = 2 * (shift_px - corners) / torch.tensor([width, height])
    return torch.stack(parts).mul_(gains.to(images.device)), moved[:, None].to(images.device)


def in_view(points: Tensor) -> Tensor:
    return (points.abs() < 1).all(-1, keepdim=True).float()


def features(points: Tensor, seen: Tensor) -> Tensor:
    """What the policy is told of keypoints: nothing of those that are out of view."""
    return torch.cat([_SPREAD * points * seen, seen], -1).flatten(1)


class HeatMaps:
    """For each keypoint, the log-probability of each cell of a grid, and last that of being out of view."""

    def __init__(self, scores: Tensor, absent: Tensor) -> None:
        self._ys, self._xs = (
            (2 * torch.arange(n, device=scores.device) + 1) / n - 1 for n in scores.shape[2:]
        )
        self._logs = (
            torch.cat([scores.flatten(2), absent.expand(len(scores), -1, 1)], 2)
            .float()
            .log_softmax(2)
        )

    def points(self) -> tuple[Tensor, Tensor]:
        """Each keypoint's expected x and y, from -1 to 1, and the chance that it is in view."""
        chances = self._logs[..., :-1].exp()
        seen = chances.sum(-1, keepdim=True)
        return chances @ torch.cartesian_prod(self._ys, self._xs).flip(1) / (seen + 1e-6), seen

    def loss(self, points: Tensor) -> Tensor:
        """Cross-entropy. A point is shared among its four nearest cells, so that its expectation is exact."""
        across, down = (
            (
                1 - (place[..., None].clamp(cells[0], cells[-1]) - cells).abs() * len(cells) / 2
            ).relu()
            for place, cells in zip(points.unbind(-1), (self._xs, self._ys), strict=True)
        )
        seen = in_view(points)
        wanted = torch.cat(
            [(down[..., None] * across[..., None, :]).flatten(2) * seen, 1 - seen], 2
        )
        return -(wanted * self._logs).sum(2).mean()


class Encoder(nn.Module):
    """Gives heat maps, and ``context`` further numbers that describe the whole image."""

    def __init__(self, colours: int, channels: int, keypoints: int, context: int) -> None:
        super().__init__()
        half, wide = channels // 2, channels * 2
        self.fine = nn.Sequential(
            _layer(colours, half, 4, _STRIDE // 2), _layer(half, channels, 3, 2)
        )
        self.coarse = nn.Sequential(
            _layer(channels, wide, 3, 2), _layer(wide, wide, 3, 2), _layer(wide, wide)
        )
        self.back = nn.Conv2d(wide, channels, 1)
        self.heat = nn.Sequential(_layer(channels, channels), nn.Conv2d(channels, keypoints, 1))
        self.absent = nn.Parameter(torch.full((keypoints, 1), 4.0))
        self.context = (
            nn.Linear(wide * _COARSE_GRID[0] * _COARSE_GRID[1], context) if context else None
        )

    def forward(self, images: Tensor) -> tuple[HeatMaps, list[Tensor]]:
        fine = self.fine((images - 0.5).contiguous(memory_format=torch.channels_last))
        coarse = self.coarse(fine)
        both = fine + nn.functional.interpolate(self.back(coarse), fine.shape[2:], mode="bilinear")
        maps = HeatMaps(_SHARPNESS * self.heat(both), self.absent)
        if self.context is None:
            return maps, []
        return maps, [
            self.context(nn.functional.adaptive_avg_pool2d(coarse, _COARSE_GRID).flatten(1))
        ]
