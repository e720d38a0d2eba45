"""Distorts training images in ways that rooms do not, so that a detector expects more than those.

Hues change only a little, since a task may tell its marks apart by their colours.
"""

import torch
from torch import Tensor
from torch.nn import functional

from mate_envs.robot import g1

_SHIFT = 0.08  # where an image is 2 wide and 2 high
_LOG_ZOOM = 0.08
_ROLL_RAD = 0.05
_LOG_BRIGHTNESS = 0.35
_LOG_TINT = 0.1
_LOG_GAMMA = 0.35
_SATURATION = (0.55, 1.3)
_HAZE = 0.15
_MOST_NOISE = 0.03
_BLURRED_SHARE = 0.25
_SHADED_SHARE = 0.5
_DARKEST_SHADE = 0.6
_PATTERNED_SHARE = 0.5
_STRONGEST_PATTERN = 0.35


def augmented(images: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Distort each image of a batch in a way of its own, with PyTorch's random numbers.

    Args:
        images: From 0 to 1, of shape (batch, 3, height, width).
        points: Their keypoints, of shape (batch, keypoints, 2).

    Returns:
        The new images, and their keypoints.
    """
    images, points = _moved(images, points)
    images = _blurred(images) * _shade(images) * _pattern(images)
    return _recoloured(images), points


def _uniform(images: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """A number for each image, or for each of its channels."""
    return images.new_empty(len(images), channels, 1, 1).uniform_(low, high)


def _chosen(images: Tensor, share: float) -> Tensor:
    return _uniform(images, 0, 1) < share


def _moved(images: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Half of the images are shifted, zoomed and rolled. The others stay sharp."""
    is_moved = _chosen(images, 0.5).flatten()
    zoom = (is_moved * _uniform(images, -_LOG_ZOOM, _LOG_ZOOM).flatten()).exp()
    roll = is_moved * _uniform(images, -_ROLL_RAD, _ROLL_RAD).flatten()
    shift = is_moved[:, None] * _uniform(images, -_SHIFT, _SHIFT, 2).flatten(1)
    new_to_old = similarity(zoom, roll)

    transform = torch.cat([new_to_old, shift[..., None]], 2)
    grid = functional.affine_grid(transform, list(images.shape), align_corners=False)
    moved = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    old_to_new = similarity(1 / zoom, -roll)
    return moved, (points - shift[:, None]) @ old_to_new.mT


def similarity(zoom: Tensor, roll_rad: Tensor) -> Tensor:
    """Returns matrices (batch, 2, 2) that `zoom` keypoints, and turn them by `roll_rad`."""
    cos = zoom * roll_rad.cos()
    sin = zoom * roll_rad.sin()
    entries = [cos, -sin / g1.CAMERA_ASPECT, sin * g1.CAMERA_ASPECT, cos]
    return torch.stack(entries, 1).unflatten(1, (2, 2))


def _blurred(images: Tensor) -> Tensor:
    blur = functional.avg_pool2d(images, 3, stride=1, padding=1, count_include_pad=False)
    return images.lerp(blur, _chosen(images, _BLURRED_SHARE) * _uniform(images, 0, 1))


def _shade(images: Tensor) -> Tensor:
    """Factors that cast blots of shadow, with hard or soft edges."""
    coarse = torch.randn(len(images), 1, 5, 7, device=images.device)
    field = functional.interpolate(coarse, images.shape[2:], mode="bilinear")
    hardness = _uniform(images, 0.5, 4).exp()
    depth = _chosen(images, _SHADED_SHARE) * _uniform(images, 0, _DARKEST_SHADE)
    return 1 - depth * torch.sigmoid(hardness * (field - 0.3))


def _pattern(images: Tensor) -> Tensor:
    """Factors that lay another image over each: grey, upside down, and repeated four times."""
    grey = images.roll(1, 0).mean(1, keepdim=True).flip(2)
    small = functional.avg_pool2d(grey, 2)
    centred = small - small.mean((2, 3), keepdim=True)
    pattern = (centred / (centred.std((2, 3), keepdim=True) + 0.02)).clamp(-2, 2) / 2
    strength = _chosen(images, _PATTERNED_SHARE) * _uniform(images, 0, _STRONGEST_PATTERN)
    return (1 + strength * pattern).repeat(1, 1, 2, 2)


def _recoloured(images: Tensor) -> Tensor:
    grey = images.mean(1, keepdim=True)
    images = grey.lerp(images, _uniform(images, *_SATURATION))
    brightness = _uniform(images, -_LOG_BRIGHTNESS, _LOG_BRIGHTNESS)
    gains = (brightness + _uniform(images, -_LOG_TINT, _LOG_TINT, 3)).exp()
    gamma = _uniform(images, -_LOG_GAMMA, _LOG_GAMMA).exp()
    images = (gains * images).clamp(1e-4, 1) ** gamma
    haze = _uniform(images, -_HAZE, _HAZE).relu()
    noise = _uniform(images, -_MOST_NOISE, _MOST_NOISE).relu() * torch.randn_like(grey)
    return (images * (1 - haze) + haze * 0.7 + noise).clamp(0, 1)
