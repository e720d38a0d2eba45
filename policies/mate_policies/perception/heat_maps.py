"""Keypoints as probabilities on a grid.

A keypoint is an x and a y that go from -1 (left, top) to 1.
"""

from typing import NamedTuple

import torch
from torch import Tensor

#: A keypoint counts as found from this confidence on.
FOUND = 0.5
_PEAK_RADIUS_CELLS = 3


class Keypoints(NamedTuple):
    """What a detector has found.

    Attributes:
        points: Of shape (..., keypoints, 2).
        confidence: The probability that each is there, of shape (..., keypoints).
    """

    points: Tensor
    confidence: Tensor


def owner_of(name: str) -> str:
    """Returns the prop or the robot that has the keypoint `name`: `"bottle"` for `"bottle/top"`."""
    return name.partition("/")[0]


def in_view(points: Tensor) -> Tensor:
    """Returns 1 for each of `points` (..., 2) that is in the image, else 0, as shape (..., 1)."""
    return (points.abs() < 1).all(-1, keepdim=True).float()


class HeatMaps:
    """For each keypoint, the probability of each cell of a grid, and that of being out of view.

    Args:
        scores: The logits of the cells, of shape (batch, keypoints, height, width).
        absent: The logit of being out of view, of shape (keypoints, 1).
    """

    def __init__(self, scores: Tensor, absent: Tensor) -> None:
        count, _, height, width = scores.shape
        self._ys = _cell_centres(height, scores.device)
        self._xs = _cell_centres(width, scores.device)
        logits = torch.cat([scores.flatten(2), absent.expand(count, -1, 1)], 2)
        self._log_probabilities = logits.float().log_softmax(2)

    def points(self) -> tuple[Tensor, Tensor]:
        """Reads the keypoints off the maps.

        Returns:
            Each keypoint's expected x and y, of shape (batch, keypoints, 2), and the probability
            that it is in view, of shape (batch, keypoints, 1).
        """
        probabilities = self._log_probabilities[..., :-1].exp()
        seen = probabilities.sum(-1, keepdim=True)
        cell_xy = torch.cartesian_prod(self._ys, self._xs).flip(1)
        return probabilities @ cell_xy / (seen + 1e-6), seen

    def peaks(self) -> Keypoints:
        """Reads each keypoint off the surroundings of its most likely cell.

        Unlike `points`, this never gives the middle between two things that look alike.

        Returns:
            The keypoints. Their confidence is the probability of those surroundings.
        """
        height = len(self._ys)
        width = len(self._xs)
        cells = self._log_probabilities[..., :-1]
        best = cells.argmax(-1, keepdim=True)
        rows = torch.arange(height, device=cells.device)
        columns = torch.arange(width, device=cells.device)
        is_near_row = (rows - best // width).abs() <= _PEAK_RADIUS_CELLS
        is_near_column = (columns - best % width).abs() <= _PEAK_RADIUS_CELLS

        probabilities = cells.exp().unflatten(-1, (height, width))
        near = probabilities * is_near_row[..., None] * is_near_column[..., None, :]
        confidence = near.sum((-2, -1))
        moments = torch.stack([near.sum(-2) @ self._xs, near.sum(-1) @ self._ys], -1)
        return Keypoints(moments / confidence[..., None].clamp(min=1e-30), confidence)

    def loss(self, points: Tensor) -> Tensor:
        """The cross-entropy with labelled keypoints.

        Each label is shared among its four nearest cells, so that its expectation is exact.

        Args:
            points: The labels, of shape (batch, keypoints, 2).

        Returns:
            The mean over the batch and the keypoints.
        """
        across = _linear_shares(points[..., 0], self._xs)
        down = _linear_shares(points[..., 1], self._ys)
        by_cell = (down[..., None] * across[..., None, :]).flatten(2)
        seen = in_view(points)
        target = torch.cat([by_cell * seen, 1 - seen], 2)
        return -(target * self._log_probabilities).sum(2).mean()


def _cell_centres(count: int, device: torch.device) -> Tensor:
    """Those of equal cells between -1 and 1."""
    return (2 * torch.arange(count, device=device) + 1) / count - 1


def _linear_shares(coordinates: Tensor, centres: Tensor) -> Tensor:
    """The weights with which linear interpolation between the centres gives each coordinate."""
    inside = coordinates[..., None].clamp(centres[0], centres[-1])
    distance_in_cells = (inside - centres).abs() * len(centres) / 2
    return (1 - distance_in_cells).relu()
