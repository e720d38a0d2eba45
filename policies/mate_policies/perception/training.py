"""Trains a detector on labelled images."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from mate_envs.base.files import replacing
from mate_envs.base.options import usable_cores
from mate_policies.perception.augmentation import augmented
from mate_policies.perception.detector import Detector, as_input, best_device, fast_precision
from mate_policies.perception.heat_maps import FOUND, in_view, owner_of
from mate_policies.perception.images import LabelledImages
from mate_policies.perception.settings import DetectorSettings

#: A keypoint is found in the right place if its error is within this share of the image's width.
TOLERANCE = 0.025

_WARMUP_SHARE = 0.03
_WEIGHT_DECAY = 0.05
_MAX_GRADIENT_NORM = 2.0
_SAVE_EVERY_STEPS = 200
_CORES_PER_DECODER = 4


def _learning_rate(step: int, settings: DetectorSettings) -> float:
    warmup = min(1, (step + 1) / (_WARMUP_SHARE * settings.steps))
    decay = (1 + math.cos(math.pi * step / settings.steps)) / 2
    return settings.learning_rate * warmup * decay


def _batches(image_count: int, settings: DetectorSettings, seed: int) -> list[list[int]]:
    """The numbers of each step's images. Each is used once before any is used again."""
    rng = np.random.default_rng(seed)
    epochs = math.ceil(settings.steps * settings.batch_size / image_count)
    order = np.concatenate([rng.permutation(image_count) for _ in range(epochs)])
    needed = order[: settings.steps * settings.batch_size]
    return list(needed.reshape(settings.steps, settings.batch_size).tolist())


def train_detector(
    detector: Detector,
    images: LabelledImages,
    settings: DetectorSettings,
    seed: int,
    state_file: Path,
    report: Callable[[int, float], None],
) -> None:
    """Train a detector in place, on the GPU if there is one.

    Args:
        detector: The network, with its first weights.
        images: What it trains on.
        settings: For how long, and how.
        seed: Decides the order of the images and their distortions.
        state_file: The state of the training is kept here. If the file exists, training resumes.
        report: Is called after each step, with the number of steps so far and the loss.
    """
    device = best_device()
    detector.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(detector.parameters(), weight_decay=_WEIGHT_DECAY)
    done = 0
    if state_file.exists():
        state = torch.load(state_file, device, weights_only=True)
        detector.load_state_dict(state["detector"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["step"]

    loader = DataLoader(
        cast(Dataset[tuple[Tensor, Tensor]], images),
        batch_size=None,
        sampler=_batches(len(images), settings, seed)[done:],
        num_workers=usable_cores() // _CORES_PER_DECODER if device.type == "cuda" else 0,
    )
    for step, (pixels, points) in enumerate(loader, start=done):
        torch.manual_seed(seed * settings.steps + step)  # so that a resumed run is the same
        batch = (as_input(pixels, device), points.to(device))
        inputs, labels = augmented(*batch) if settings.augment else batch
        with fast_precision(device):
            maps = detector(inputs)
        loss = maps.loss(labels)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(detector.parameters(), _MAX_GRADIENT_NORM)
        optimizer.param_groups[0]["lr"] = _learning_rate(step, settings)
        optimizer.step()
        if (step + 1) % _SAVE_EVERY_STEPS == 0:
            _save_state(state_file, detector, optimizer, step + 1)
        report(step + 1, loss.item())


def _save_state(
    path: Path, detector: Detector, optimizer: torch.optim.Optimizer, step: int
) -> None:
    state = {"detector": detector.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
    with replacing(path) as file:
        torch.save(state, file)


class Accuracy(NamedTuple):
    """How well a detector finds the keypoints of one prop or robot that are in view.

    Attributes:
        found_share: The share that it finds, within the `TOLERANCE`.
        median_error_px: The median distance from their true places.
    """

    found_share: float
    median_error_px: float


def accuracy(detector: Detector, images: LabelledImages) -> dict[str, Accuracy]:
    """Returns the `detector`'s accuracy on the `images`, for each prop and robot that they show."""
    device = detector.absent.device
    errors_px = []
    confidences = []
    are_in_view = []
    for numbers in np.array_split(np.arange(len(images)), math.ceil(len(images) / 64)):
        pixels, points = images[numbers.tolist()]
        _, height, width, _ = pixels.shape
        found = detector.find(as_input(pixels, device))
        offsets_px = (found.points.cpu().numpy() - points) * (width / 2, height / 2)
        errors_px.append(np.linalg.norm(offsets_px, axis=-1))
        confidences.append(found.confidence.cpu().numpy())
        are_in_view.append(in_view(torch.from_numpy(points))[..., 0].numpy() > 0)

    error_px = np.concatenate(errors_px)
    is_in_view = np.concatenate(are_in_view)
    is_found = (np.concatenate(confidences) >= FOUND) & (error_px <= TOLERANCE * width)
    owners = np.array([owner_of(name) for name in images.names])
    by_owner = {}
    for owner in dict.fromkeys(owners.tolist()):
        counts = is_in_view & (owners == owner)
        if counts.any():
            found_share = float(is_found[counts].mean())
            by_owner[owner] = Accuracy(found_share, float(np.median(error_px[counts])))
    return by_owner
